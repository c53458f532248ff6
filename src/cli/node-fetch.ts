// Node's own `fetch` takes longer to load, and to let the process exit, than most commands take.

import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Answer, Fetch } from "../client/transport.ts";

/** `silenceMs` is how long the connection may carry nothing. */
export function nodeFetch(silenceMs?: number): Fetch {
  return async (url, { method, headers, body, signal }): Promise<Answer> => {
    const { request } = await (url.startsWith("https:")
      ? import("node:https")
      : import("node:http"));
    signal?.throwIfAborted();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const outgoing = request(url, { method, headers }, resolve).on("error", reject);
      // Given the signal itself, Node may fail a socket that nothing listens to, and crash.
      const abort = () => {
        reject(signal.reason);
        outgoing.destroy();
      };
      signal?.addEventListener("abort", abort);
      outgoing.on("close", () => signal?.removeEventListener("abort", abort));
      const giveUp = () =>
        outgoing.destroy(new DOMException("it gave no answer in time", "TimeoutError"));
      if (silenceMs) outgoing.setTimeout(silenceMs, giveUp);
      outgoing.end(body);
    });
    return {
      status: response.statusCode ?? 0,
      body: response,
      arrayBuffer: async () => new Uint8Array(await buffer(response)).buffer,
    };
  };
}
