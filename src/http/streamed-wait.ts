// Answers to a wait. They are streamed, because a failing write is the only way to learn that a caller
// has been killed, and an answer to such a caller must not count as seen.

import type { Batch } from "../contract/mod.ts";
import type { Waiting } from "./batch-service.ts";
import { refusalOf } from "./failures.ts";

const EVENTS = "text/event-stream";

/** A comment, which readers of server-sent events skip. */
export const HEARTBEAT = ":\n\n";

export const acceptsEvents = (request: Request) => request.headers.get("Accept") === EVENTS;

export const isEventStream = (response: Response) =>
  response.headers.get("Content-Type")?.startsWith(EVENTS) === true;

type Connection = Pick<Waiting, "onProgress" | "heartbeat">;

/** A response that begins with its first write, so that an error before then has its own status. */
function lateResponse(status: number, mediaType: string) {
  const { readable, writable } = new IdentityTransformStream();
  const writer = writable.getWriter();
  const { promise, resolve, reject } = Promise.withResolvers<Response>();
  // The second header keeps nginx from holding writes back.
  const headers = { "Content-Type": mediaType, "X-Accel-Buffering": "no" };
  let hasBegun = false;

  function write(text: string): Promise<void> {
    if (!hasBegun) resolve(new Response(readable, { status, headers }));
    hasBegun = true;
    return writer.write(new TextEncoder().encode(text));
  }

  /** Ends with the text that `last` gives. `fail` words an error that comes too late for a status. */
  function endWith(
    last: Promise<string>,
    fail: (error: unknown) => Promise<void>,
  ): Promise<Response> {
    last
      .then(
        (text) => (hasBegun ? write(text) : resolve(new Response(text, { status, headers }))),
        (error) => (hasBegun ? fail(error) : reject(error)),
      )
      .then(() => (hasBegun ? writer.close() : undefined))
      // The caller has gone.
      .catch(() => {});
    return promise;
  }
  return { write, endWith, abort: (error: unknown) => writer.abort(error) };
}

/** One JSON value. White space may come before it, which is how its connection is tested. */
export function answerInJson(
  status: number,
  wait: (connection: Connection) => Promise<Batch>,
): Promise<Response> {
  const { write, endWith, abort } = lateResponse(status, "application/json");
  return endWith(
    wait({ heartbeat: () => write(" ") }).then((batch) => JSON.stringify(batch)),
    abort,
  );
}

/** `progress` events and heartbeats, and then `result` or `error`. One such answer lasts any wait. */
export function answerInEvents(
  status: number,
  wait: (connection: Connection) => Promise<{ batch: Batch; ticket?: string }>,
): Promise<Response> {
  const { write, endWith } = lateResponse(status, EVENTS);
  const event = (name: string, data: unknown) =>
    `event: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
  const ending = wait({
    onProgress: (batch) => write(event("progress", { batch })),
    heartbeat: () => write(HEARTBEAT),
  });
  return endWith(
    ending.then((result) => event("result", result)),
    (error) => write(event("error", { error: refusalOf(error) })),
  );
}
