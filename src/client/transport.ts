// Every call to the service, downloads included, goes through here.

import { AvatarsError, ERRORS, messageOf } from "../contract/errors.ts";
import { DEFAULTS } from "../contract/limits.ts";
import type { Refusal } from "../contract/mod.ts";
import { SECOND, systemClock } from "../time.ts";

/** As little of a `Response` as the client needs. */
export interface Answer {
  status: number;
  arrayBuffer(): Promise<ArrayBuffer>;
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
}

/** Enough for a dropped connection, and short enough to say promptly that the service is down. */
const PATIENCE_MS = 3 * SECOND;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = SECOND;

/** How long an answer may take beyond the wait that was asked for. */
const ANSWER_MS = 60 * SECOND;
const TRANSFER_MS = DEFAULTS.timeoutSeconds * SECOND;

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

export class Transport {
  readonly url: string;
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

  json<Value>(method: string, route: string, call: RequestOptions = {}): Promise<Value> {
    const limitMs = call.bytes ? TRANSFER_MS : Number(call.query?.wait ?? 0) * SECOND + ANSWER_MS;
    return this.#send(method, route, call, jsonIn<Value>, limitMs);
  }

  /** A download that `verify` throws on is made again. */
  download(
    route: string,
    call: RequestOptions = {},
    verify?: (bytes: Bytes) => Promise<void>,
  ): Promise<Bytes> {
    const read = async (bytes: Bytes) => {
      await verify?.(bytes);
      return bytes;
    };
    return this.#send("GET", route, call, read, TRANSFER_MS);
  }

  /**
   * Sends again if the connection drops or the service is unavailable. That is safe because every
   * route can be repeated: a batch by its request id.
   */
  async #send<Value>(
    method: string,
    route: string,
    call: RequestOptions,
    read: (body: Bytes) => Value | Promise<Value>,
    limitMs: number,
  ): Promise<Value> {
    let giveUpAt: number | undefined;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      call.signal?.throwIfAborted();
      // Read again below, which keeps Node 20 from collecting it before it fires.
      const silence = AbortSignal.timeout(limitMs);
      const signal = call.signal ? AbortSignal.any([silence, call.signal]) : silence;
      try {
        const answer = await this.#request(method, route, call, signal);
        const body = new Uint8Array(await answer.arrayBuffer());
        if (answer.status < 200 || answer.status >= 300) throw refusalIn(answer.status, body);
        return await read(body);
      } catch (thrown) {
        call.signal?.throwIfAborted();
        const cause = silence.aborted
          ? `it gave no answer in ${limitMs / SECOND} s`
          : causeIn(thrown);
        const error = thrown instanceof AvatarsError ? thrown : this.unreachable(cause);
        giveUpAt ??= Date.now() + (call.patienceMs ?? PATIENCE_MS);
        // A silence has already lasted far longer than our patience.
        const isSilent = silence.aborted || (thrown as Error).name === "TimeoutError";
        if (!error.retryable || isSilent || Date.now() + pauseMs > giveUpAt) throw error;
        await systemClock.sleep(pauseMs, call.signal);
      }
    }
  }

  unreachable(cause: string): AvatarsError {
    return new AvatarsError("unavailable", `Avatars cannot be reached at ${this.url}: ${cause}.`);
  }

  #request(
    method: string,
    route: string,
    { query = {}, json, bytes }: RequestOptions,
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
      },
      body: (bytes as Bytes | undefined) ?? JSON.stringify(json),
      // The token goes to this service and nowhere else.
      redirect: "manual",
      signal,
    });
  }
}
