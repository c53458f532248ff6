import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { LOCAL_AGENT, OWNER } from "../../contract/names.ts";
import { clientFor } from "../connection.ts";
import { homePath, moveLocalService, useService } from "../home.ts";
import { allKept, forget, keep } from "../orders/kept.ts";
import { note, print } from "../print.ts";
import { claimPort, lockFolder } from "../serve/lock.ts";
import { startRuntime } from "../serve/runtime.ts";
import { localTokens, readServiceSettings } from "../serve/settings.ts";
import { watchForHang } from "../serve/watchdog.ts";

const HOST = "127.0.0.1";

/** This code runs from dist/cli. */
const ROOT = resolve(fileURLToPath(new URL("../..", import.meta.url)));

/** The name `avatars` on npm is not ours, so npx is offered only where it finds this package. */
function howToRunUs(): string {
  const here = process.cwd();
  const isAtHand = ROOT === here || ROOT === join(here, "node_modules", "avatars-edge");
  return isAtHand ? "npx avatars" : `node "${join(ROOT, "dist", "cli", "main.js")}"`;
}

function welcome(url: string, state: string, signIn: string): string {
  return `Avatars is running at ${url}
  State:  ${state}
  Studio: ${url}/studio${signIn}

Next, in another terminal in this folder:
  ${howToRunUs()} generate --model sketch/portrait --prompt "a smiling girl with red hair" --image out.png

For a real model, set OPENAI_API_KEY or REPLICATE_API_TOKEN, start again, and leave out --model.`;
}

export async function serve(options: { port: number; state?: string }): Promise<void> {
  const settings = await readServiceSettings();
  const state = resolve(options.state ?? homePath("state"));
  await mkdir(state, { recursive: true, mode: 0o700 }).catch((error) => {
    throw new Error(`The state cannot be kept in ${state} (${error.code}). Pass another --state.`);
  });
  const port = await claimPort(HOST, options.port);
  await lockFolder(state, "Stop the service that has this state, or pass another --state.");

  const url = `http://${HOST}:${port}`;
  const tokens = await localTokens(state);
  const ownerToken = settings.AVATARS_OWNER_TOKEN ?? tokens.owner;
  for (const oldUrl of await moveLocalService(url, tokens.cli)) {
    for (const kept of await allKept(oldUrl)) {
      if (await keep({ ...kept, service: url })) await forget(kept);
    }
  }
  await useService(url, { [OWNER]: ownerToken, [LOCAL_AGENT]: tokens.cli });
  const bindings = { ...settings, AVATARS_OWNER_TOKEN: ownerToken, AVATARS_CLI_TOKEN: tokens.cli };
  const runtime = await startRuntime({ root: ROOT, host: HOST, port, state, bindings });

  // A token that the user chose may be in use elsewhere, so only one that we made is printed.
  print(welcome(url, state, settings.AVATARS_OWNER_TOKEN ? "" : `#token=${ownerToken}`));
  // This also wakes the Library, so that the first picture does not wait for it.
  void clientFor(url, tokens.cli)
    .me()
    .catch((error) =>
      note(`The CLI's own token does not work: ${error.reason} Use \`avatars login\`.`),
    );

  const how = await Promise.race([runtime.ended, watchForHang(url)]);
  note(
    `Error: The Workers runtime ${how}. Start Avatars again: open batches resume, and none is billed twice.`,
  );
  process.exit(1);
}
