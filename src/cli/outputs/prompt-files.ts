import { mkdir, readdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Files } from "../../client/mod.ts";
import { AvatarsError, messageOf } from "../../contract/errors.ts";
import { promptFileName } from "../../skills/prompt-file.ts";
import { disk } from "../disk.ts";
import { withLocks } from "../file-locks.ts";

const unnumbered = (name: string) => name.replace(/^\d+/, "");

/** A command that is run again finds its file there, and adds none. */
async function record(folder: string, type: string, prompt: string): Promise<string | undefined> {
  const text = `${prompt.trimEnd()}\n`;
  const taken = await readdir(folder);
  const name = promptFileName({ taken, type, prompt });
  for (const other of taken.filter((each) => unnumbered(each) === unnumbered(name))) {
    if ((await readFile(join(folder, other), "utf8")) === text) return undefined;
  }
  await disk.write(join(folder, name), text);
  return join(folder, name);
}

/** Puts a picture's final prompt in `prompts/` beside it, and gives the file's path if it is new. */
export async function writePromptFile(
  files: Files,
  output: string,
  type: string,
  prompt: string,
): Promise<string | undefined> {
  const folder = dirname(await files.target(join(dirname(output), "prompts", "prompt.md")));
  try {
    await mkdir(folder, { recursive: true });
    return await withLocks([join(folder, ".numbering")], () => record(folder, type, prompt));
  } catch (error) {
    throw new AvatarsError(
      "invalid_request",
      `Nothing was sent, because the prompt file could not be written in ${folder}: ` +
        `${messageOf(error)}. Make that a writable folder.`,
    );
  }
}
