// A wait as server-sent events. It needs no second request however long it lasts, and a write to it
// is the only way to learn that its caller has been killed.

import type { Batch } from "../contract/mod.ts";
import type { Waiting } from "./batch-service.ts";
import { refusalOf } from "./failures.ts";

const MEDIA_TYPE = "text/event-stream";

const encoder = new TextEncoder();

export const HEARTBEAT = encoder.encode(":\n\n");

export const acceptsEvents = (request: Request) => request.headers.get("Accept") === MEDIA_TYPE;

export const isEventStream = (response: Response) =>
  response.headers.get("Content-Type")?.startsWith(MEDIA_TYPE) === true;

export interface Ending {
  batch: Batch;
  ticket?: string;
}

/**
 * Answers with `progress` events and heartbeats, and then `result` or `error`. The answer begins with
 * the first of those, so an error that comes before any has its own status.
 */
export function streamWait(
  status: number,
  wait: (onProgress: Waiting["onProgress"]) => Promise<Ending>,
): Promise<Response> {
  const { readable, writable } = new IdentityTransformStream();
  const writer = writable.getWriter();
  const answer = Promise.withResolvers<Response>();
  let hasBegun = false;

  function write(bytes: Uint8Array): Promise<void> {
    if (!hasBegun) {
      // The second header keeps nginx from holding events back.
      const headers = { "Content-Type": MEDIA_TYPE, "X-Accel-Buffering": "no" };
      answer.resolve(new Response(readable, { status, headers }));
    }
    hasBegun = true;
    return writer.write(bytes);
  }
  const send = (event: string, data: unknown) =>
    write(encoder.encode(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`));

  wait((batch) => (batch ? send("progress", { batch }) : write(HEARTBEAT)))
    .then(
      (ending) => send("result", ending),
      (error) => (hasBegun ? send("error", { error: refusalOf(error) }) : answer.reject(error)),
    )
    .then(() => writer.close())
    // The caller has gone.
    .catch(() => {});
  return answer.promise;
}
