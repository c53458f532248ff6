// The Library is one object that every request shares, so a wait must cost it next to nothing.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, test } from "vitest";
import { Avatars } from "../../src/client/mod.ts";
import { asAvatars, call, startWorker } from "../bench/rigs.ts";
import { startOpenAI, startReplicate } from "../stand-ins/mod.ts";
import { bareEnv, CLI, runCli, scratchFolder } from "../support/cli.ts";
import { OPENAI, REPLICATE } from "../support/requests.ts";
import { OWNER_TOKEN, unique } from "../support/service.ts";

async function callTool(transport, input) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  return async () => {
    const { structuredContent } = await client.callTool({ name: "ImageGen", arguments: input });
    await client.close();
    return structuredContent.state;
  };
}

/** Each connects, and gives the call that is counted. */
const SURFACES = {
  cli:
    async (env, { model, prompt }) =>
    async () =>
      (
        await runCli(["generate", "-m", model, "-p", prompt, "--image", "a.png", "--json"], { env })
      ).json().state,
  async stdio(env, input) {
    const cwd = await scratchFolder();
    const server = {
      command: process.execPath,
      args: [CLI, "mcp"],
      env: { ...bareEnv(cwd), ...env },
      cwd,
    };
    return callTool(new StdioClientTransport(server), { ...input, output: "a.png" });
  },
  "/mcp"({ AVATARS_URL, AVATARS_TOKEN }, input) {
    const requestInit = { headers: { Authorization: `Bearer ${AVATARS_TOKEN}` } };
    return callTool(
      new StreamableHTTPClientTransport(new URL("/mcp", AVATARS_URL), { requestInit }),
      input,
    );
  },
};

test.concurrent.for([
  ["cli", 50, REPLICATE, startReplicate],
  ["stdio", 10, OPENAI, startOpenAI],
  ["/mcp", 10, REPLICATE, startReplicate],
])(
  "%s waits %i s for a picture of %s with six Library calls or fewer",
  async ([surface, seconds, model, start], { onTestFinished }) => {
    const provider = await start({ defaults: { finishAfterMs: seconds * 1000 } });
    const { url, stop } = await startWorker("counted.ts", asAvatars(provider.env));
    onTestFinished(() => Promise.all([stop(), provider.close()]));
    const { token } = await new Avatars({ url, token: OWNER_TOKEN }).actors.create({
      name: "agent",
    });
    const run = await SURFACES[surface](
      { AVATARS_URL: url, AVATARS_TOKEN: token },
      { model, prompt: unique() },
    );
    const libraryCalls = async () => (await call(`${url}/counts`)).json()["Library calls"];
    await libraryCalls();

    expect(await run()).toBe("succeeded");
    expect(await libraryCalls()).toBeLessThanOrEqual(6);
  },
);
