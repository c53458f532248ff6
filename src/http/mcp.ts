import { createMcpHandler, originValidationResponse } from "@modelcontextprotocol/server";
import { isConnected } from "../batch/mod.ts";
import { Avatars } from "../client/mod.ts";
import type { Actor } from "../contract/mod.ts";
import type { Env } from "../env.ts";
import { createToolServer, remoteEnvironment } from "../tools/mod.ts";
import { authenticate, bearerToken } from "./auth.ts";
import { HEARTBEAT, isEventStream } from "./streamed-wait.ts";

/** The connection to the MCP host. A heartbeat on it fails once the host has gone. */
function hostConnection() {
  const { readable, writable } = new IdentityTransformStream();
  const writer = writable.getWriter();
  let isOpen = false;
  return {
    heartbeat: async () => (isOpen ? writer.write(new TextEncoder().encode(HEARTBEAT)) : undefined),
    carry(response: Response): Response {
      if (!isEventStream(response)) return response;
      isOpen = true;
      const relay = new WritableStream({ write: (event) => writer.write(event) });
      response.body
        ?.pipeTo(relay)
        .then(() => writer.close())
        .catch(() => {});
      return new Response(readable, response);
    },
  };
}

/** The tools use the same client and routes as any program, but their calls never leave the Worker. */
export async function serveMcp(
  request: Request,
  env: Env,
  serveApi: (request: Request, env: Env, caller: Actor) => Promise<Response>,
): Promise<Response> {
  const { origin, hostname } = new URL(request.url);
  const foreign = originValidationResponse(request, [hostname]);
  if (foreign) return foreign;
  const caller = await authenticate(request, env);
  const host = hostConnection();

  const avatars = new Avatars({
    url: origin,
    token: bearerToken(request),
    async fetch(url, outgoing) {
      const response = await serveApi(new Request(url, outgoing), env, caller);
      if (!isEventStream(response)) return response;
      // The real waiter is the host, so whatever tests this stream must test its connection.
      const passingOn = new TransformStream({
        transform: (event, next) => host.heartbeat().then(() => next.enqueue(event)),
      });
      return new Response(response.body?.pipeThrough(passingOn), response);
    },
  });
  const isHostThere = () => isConnected(host.heartbeat);
  const createServer = () => createToolServer(remoteEnvironment(avatars, isHostThere));
  return host.carry(await createMcpHandler(createServer, { responseMode: "sse" }).fetch(request));
}
