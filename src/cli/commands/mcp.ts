import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { createToolServer } from "../../tools/mod.ts";
import { type Identity, identify } from "../connection.ts";
import { localEnvironment } from "../local-tools.ts";

export async function mcp(options: Identity): Promise<void> {
  const hostGone = new AbortController();
  process.stdin.on("end", () => hostGone.abort());
  const environment = localEnvironment(await identify(options), hostGone.signal);
  serveStdio(() => createToolServer(environment));
}
