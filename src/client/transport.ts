// Every call to the service, downloads included, goes through here.

import { createParser } from "eventsource-parser";
import { AvatarsError, ERRORS, messageOf } from "../contract/errors.ts";
import { DEFAULTS, LIMITS } from "../contract/limits.ts";
import type { Refusal } from "../contract/mod.ts";
import { SECOND, systemClock } from "../time.ts";

/** As little of a `Response` as the client needs. */
export interface Answer {
  status: number;
  arrayBuffer(): Promise<ArrayBuffer>;
  /** The bytes as they arrive. Without it, a wait shows no progress. */
  body?: unknown;
}

export interface Outgoing {
  method: string;
  headers: Record<string, string>;
  body: string | Uint8Array<ArrayBuffer> | undefined;
  redirect: "manual";
  signal: AbortSignal;
}

export type Fetch = (url: string, request: Outgoing) => Promise<Answer>;

export interface Connection {
  /** The service's address, such as `http://127.0.0.1:8787`. */
  url: string;
  token: string;
  /** Another `fetch` than the global one, such as a service binding's. */
  fetch?: Fetch;
}

export interface AbortOption {
  signal?: AbortSignal;
}

export type Bytes = Uint8Array<ArrayBuffer>;

export type Query = Record<string, string | number | boolean | undefined>;

export interface RequestOptions extends AbortOption {
  query?: Query;
  json?: unknown;
  bytes?: Uint8Array;
  /** How long to keep trying once the service has stopped answering. */
  patienceMs?: number;
  headers?: Record<string, string>;
}

/** A server-sent event. A heartbeat has neither name nor data. */
export interface ServerEvent {
  name?: string;
  data?: unknown;
}

/** Enough for a dropped connection, and short enough to say promptly that the service is down. */
const PATIENCE_MS = 3 * SECOND;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = SECOND;

/** How long an answer may take beyond the wait that was asked for. */
const ANSWER_MS = 60 * SECOND;
const TRANSFER_MS = DEFAULTS.timeoutSeconds * SECOND;
const STREAM_MS = LIMITS.timeoutSeconds * SECOND + ANSWER_MS;

/** No user name, password, query or fragment: the address is quoted in errors. */
const SERVICE_URL = /^https?:\/\/[^\s@?#/][^\s@?#]*$/i;

/** Builds a path in which each value stays one part, whatever it holds. */
export function path(fixed: TemplateStringsArray, ...values: string[]): string {
  // A URL would read these as a step to another route, however they are escaped.
  if (values.some((value) => /^\.{0,2}$/.test(value))) {
    throw new AvatarsError(
      "invalid_request",
      "A name or id is empty, or only dots. Give a real one.",
    );
  }
  return String.raw({ raw: fixed }, ...values.map(encodeURIComponent));
}

export const idempotencyKey = () => ({ "Idempotency-Key": crypto.randomUUID() });

function jsonIn<Value>(body: Bytes): Value {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    throw new Error("what answered there did not speak JSON, or was cut off");
  }
}

/** Anything but our own refusal comes from a proxy, or from another program. */
function refusalIn(status: number, body: Bytes): Error {
  try {
    const { error } = jsonIn<{ error: Refusal }>(body);
    if (error.reason && error.code in ERRORS) return AvatarsError.from(error);
  } catch {
    // Told below.
  }
  return new Error(`something else answered there, with HTTP ${status}`);
}

function causeIn(error: unknown): string {
  // Node hides the reason for "fetch failed" in its cause.
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  return messageOf(cause) || String((cause as { code?: string }).code);
}

async function bytesOf(answer: Answer): Promise<Bytes> {
  return new Uint8Array(await answer.arrayBuffer());
}

/** Calls `onBytes` for each chunk. An `error` event is thrown. */
async function* eventsIn(answer: Answer, onBytes: () => void): AsyncGenerator<ServerEvent> {
  const events: ServerEvent[] = [];
  const parser = createParser({
    onEvent: ({ event, data }) => events.push({ name: event, data: JSON.parse(data) }),
    onComment: () => events.push({}),
  });
  const decoder = new TextDecoder();
  for await (const chunk of (answer.body as AsyncIterable<Bytes>) ?? [await bytesOf(answer)]) {
    onBytes();
    parser.feed(decoder.decode(chunk, { stream: true }));
    for (const event of events.splice(0)) {
      if (event.name === "error") throw AvatarsError.from((event.data as { error: Refusal }).error);
      yield event;
    }
  }
}

export class Transport {
  readonly url: string;
  /** By the id of a batch or of one of its assets: the ticket that the wait for it ended with. */
  readonly tickets = new Map<string, string>();
  readonly #token: string;
  readonly #fetch: Connection["fetch"];

  constructor({ url, token, fetch }: Connection) {
    if (!SERVICE_URL.test(url)) {
      throw new AvatarsError(
        "invalid_request",
        "The service's address must be such as https://avatars.example.",
      );
    }
    // Checked here because fetch would quote a malformed header, token and all, in its error.
    if (!/^[ -~]*$/.test(token.trim())) {
      throw new AvatarsError(
        "invalid_request",
        "The token holds a character that no token has. Copy it again.",
      );
    }
    this.url = url.replace(/\/+$/, "");
    this.#token = token.trim();
    this.#fetch = fetch;
  }

  json<Value>(method: string, route: string, options: RequestOptions = {}): Promise<Value> {
    const limitMs = options.bytes
      ? TRANSFER_MS
      : Number(options.query?.wait ?? 0) * SECOND + ANSWER_MS;
    return this.#send(
      method,
      route,
      options,
      async (answer) => jsonIn(await bytesOf(answer)),
      limitMs,
    );
  }

  /** For a write that would answer differently the second time. Its key gets a repeat the first answer. */
  once<Value>(method: string, route: string, options: RequestOptions = {}): Promise<Value> {
    return this.json(method, route, {
      ...options,
      headers: idempotencyKey(),
    });
  }

  /** A download that `verify` throws on is made again. */
  download(
    route: string,
    options: RequestOptions = {},
    verify?: (bytes: Bytes) => Promise<void>,
  ): Promise<Bytes> {
    const read = async (answer: Answer) => {
      const bytes = await bytesOf(answer);
      await verify?.(bytes);
      return bytes;
    };
    return this.#send("GET", route, options, read, TRANSFER_MS);
  }

  /** Is tried again only until the first event with a name. If the stream breaks later, it just ends. */
  async *events(
    method: string,
    route: string,
    options: RequestOptions,
  ): AsyncGenerator<ServerEvent> {
    const hangUp = new AbortController();
    const signal = options.signal
      ? AbortSignal.any([options.signal, hangUp.signal])
      : hangUp.signal;
    let isComplete = false;
    let cancelSilence = () => {};
    const restartSilence = () => {
      cancelSilence();
      const error = this.unreachable(`it gave no answer in ${ANSWER_MS / SECOND} s`);
      const timer = setTimeout(() => hangUp.abort(error), ANSWER_MS);
      cancelSilence = () => clearTimeout(timer);
    };
    const begin = async (answer: Answer) => {
      const rest = eventsIn(answer, restartSilence);
      for (let next = await rest.next(); !next.done; next = await rest.next()) {
        if (next.value.name) return { first: next.value, rest };
      }
      throw new Error("what answered there did not speak JSON, or was cut off");
    };
    try {
      restartSilence();
      const streamed = { ...options, signal, headers: { Accept: "text/event-stream" } };
      const { first, rest } = await this.#send(method, route, streamed, begin, STREAM_MS);
      yield first;
      try {
        yield* rest;
        isComplete = true;
      } catch {
        options.signal?.throwIfAborted();
      }
    } finally {
      cancelSilence();
      if (!isComplete) hangUp.abort();
    }
  }

  /** The header that spares the service a check of the token, if there is a ticket for this id. */
  ticketFor(id: string): Pick<RequestOptions, "headers"> {
    const ticket = this.tickets.get(id);
    return ticket ? { headers: { "Avatars-Ticket": ticket } } : {};
  }

  /**
   * Sends again if the connection drops or the service is unavailable. That is safe because a batch
   * has its request id, `once` has its key, and every other route does the same when repeated.
   */
  async #send<Value>(
    method: string,
    route: string,
    options: RequestOptions,
    read: (answer: Answer) => Promise<Value>,
    limitMs: number,
  ): Promise<Value> {
    let giveUpAt: number | undefined;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      options.signal?.throwIfAborted();
      // Read again below, which keeps Node 20 from collecting it before it fires.
      const silence = AbortSignal.timeout(limitMs);
      const signal = options.signal ? AbortSignal.any([silence, options.signal]) : silence;
      try {
        const answer = await this.#request(method, route, options, signal);
        if (answer.status >= 200 && answer.status < 300) return await read(answer);
        throw refusalIn(answer.status, await bytesOf(answer));
      } catch (thrown) {
        options.signal?.throwIfAborted();
        const cause = silence.aborted
          ? `it gave no answer in ${limitMs / SECOND} s`
          : causeIn(thrown);
        const error = thrown instanceof AvatarsError ? thrown : this.unreachable(cause);
        // The service keeps a first answer only in memory, so a restart loses it.
        if (!error.retryable && giveUpAt && options.headers?.["Idempotency-Key"]) {
          const lost =
            "The answer to a first try was lost, and that try may have been carried out.";
          throw new AvatarsError(error.code, `${lost} The second was told: ${error.reason}`);
        }
        giveUpAt ??= Date.now() + (options.patienceMs ?? PATIENCE_MS);
        // A timeout is not tried again: it has already taken longer than all the retries may.
        const isSilent = silence.aborted || (thrown as Error).name === "TimeoutError";
        if (!error.retryable || isSilent || Date.now() + pauseMs > giveUpAt) throw error;
        await systemClock.sleep(pauseMs, options.signal);
      }
    }
  }

  unreachable(cause: string): AvatarsError {
    return new AvatarsError("unavailable", `Avatars cannot be reached at ${this.url}: ${cause}.`);
  }

  #request(
    method: string,
    route: string,
    { query = {}, json, bytes, headers }: RequestOptions,
    signal: AbortSignal,
  ): Promise<Answer> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(
      given.map(([key, value]): [string, string] => [key, String(value)]),
    );
    const send = this.#fetch ?? fetch;
    return send(`${this.url}${route}${given.length > 0 ? `?${search}` : ""}`, {
      method,
      headers: {
        Authorization: `Bearer ${this.#token}`,
        "Content-Type": bytes ? "application/octet-stream" : "application/json",
        ...headers,
      },
      body: (bytes as Bytes | undefined) ?? JSON.stringify(json),
      // The token goes to this service and nowhere else.
      redirect: "manual",
      signal,
    });
  }
}
