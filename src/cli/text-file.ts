import { readFile } from "node:fs/promises";
import { sep } from "node:path";
import { AvatarsError, messageOf } from "../contract/errors.ts";

export function isMissing(error: unknown): boolean {
  return ["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");
}

export function unreadable(path: string, error: unknown): AvatarsError {
  const hint =
    sep === "/" && path.includes("\\") ? ", and here a backslash divides no folders" : "";
  const cause = isMissing(error) ? `there is no such file${hint}` : messageOf(error);
  return new AvatarsError("invalid_request", `Cannot read ${path}: ${cause}. Check the path.`);
}

/** UTF-8 without its BOM, with LF line ends. */
export function decodeText(bytes: Uint8Array, source: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new AvatarsError("invalid_request", `${source} is not UTF-8 text. Save it as UTF-8.`);
  }
}

export async function readText(path: string): Promise<string> {
  const bytes = await readFile(path).catch((error) => {
    throw unreadable(path, error);
  });
  return decodeText(bytes, path);
}

export async function readTextIfThere(path: string): Promise<string | undefined> {
  const bytes = await readFile(path).catch((error) => {
    if (!isMissing(error)) throw unreadable(path, error);
  });
  return bytes ? decodeText(bytes, path) : undefined;
}

export function parseJson(text: string, source: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's message quotes the text, which may hold a token.
    const cause = messageOf(error).replace(/, (\.\.\.)?".*/s, "");
    throw new AvatarsError("invalid_request", `${source} is not valid JSON: ${cause}. Correct it.`);
  }
}
