// The tools, as an MCP host reaches them: through either major of the official client.

import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { afterAll } from "vitest";
import { bareEnv, CLI } from "./cli.ts";
import { workspace } from "./world.ts";

const clients = [];
afterAll(() => Promise.all(clients.map((client) => client.close())));

const MAJORS = {
  1: {
    Client: ClientV1,
    Http: HttpV1,
    Stdio: StdioV1,
    elicitation: ElicitRequestSchema,
    options: {},
  },
  2: {
    Client: v2.Client,
    Http: v2.StreamableHTTPClientTransport,
    Stdio: StdioV2,
    elicitation: "elicitation/create",
    options: { versionNegotiation: { mode: "auto" } },
  },
};

/** `user` answers the host's dialogs. Without it the host can show none. */
export async function connectTools(service, major, over, { user = undefined, rights = {} } = {}) {
  const { Client, Http, Stdio, elicitation, options } = MAJORS[major];
  const { url } = service;
  const [agent, files] = await Promise.all([service.agent(rights), workspace(service)]);
  const client = new Client(
    { name: "test", version: "1" },
    { ...options, capabilities: user ? { elicitation: { form: {} } } : {} },
  );
  if (user) client.setRequestHandler(elicitation, user);
  const env = { ...bareEnv(files.folder), AVATARS_URL: url, AVATARS_TOKEN: agent.token };
  await client.connect(
    over === "stdio"
      ? new Stdio({ command: process.execPath, args: [CLI, "mcp"], env, cwd: files.folder })
      : new Http(new URL(`${url}/mcp`), {
          requestInit: { headers: { Authorization: `Bearer ${agent.token}` } },
        }),
  );
  clients.push(client);
  async function call(name, input, requestOptions = {}) {
    const request = { name, arguments: input };
    const result = await (major === "1"
      ? client.callTool(request, undefined, requestOptions)
      : client.callTool(request, requestOptions));
    const images = result.content.filter(({ type }) => type === "image");
    return {
      result,
      isError: !!result.isError,
      text: result.content[0].text,
      data: result.structuredContent,
      images,
    };
  }
  return { client, agent, call, ...files, image: (input, more?) => call("ImageGen", input, more) };
}
