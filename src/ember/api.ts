// HTTP to one provider. All that carries a key passes through here.

import type * as z from "zod";
import { messageOf } from "../contract/errors.ts";
import { chunksOf, within } from "./body.ts";
import { quoted, type SettingsEnv, urlIn, urlSetting, wordSetting } from "./env.ts";
import {
  type ErrorResponse,
  isWebPage,
  readErrorResponse,
  retryAfterMs,
  wordsIn,
} from "./error-response.ts";
import { readJson } from "./inline.ts";
import type { SettingName } from "./settings.ts";

/** How long a free call may stay silent. */
export const FREE_SILENCE_MS = 30_000;
/** A synchronous provider says nothing, or only its headers, until its picture is done. */
export const PAID_SILENCE_MS = 600_000;
const PROBE_SILENCE_MS = 5_000;
/** An answer this recent makes a probe needless. */
const LATELY_MS = 1_000;
const REDIRECTS_FOLLOWED = 5;
const POLL_PAUSE_MS = { first: 1_000, longest: 30_000 };

/** Where a provider is, and how it is given its key. */
export interface Access {
  title: string;
  keySetting: SettingName;
  urlSetting: SettingName;
  defaultUrl?: string;
  /** Its other hosts that are given the key, unless the base URL has been changed. */
  hosts?: RegExp;
  authorize(key: string): Record<string, string>;
  /** A free path that needs the key. */
  probe(api: Api): string;
}

export interface Sending {
  method?: string;
  headers?: Record<string, string>;
  /** A form, or a value to send as JSON. */
  body?: FormData | object;
}

export const bearer = (key: string) => ({ authorization: `Bearer ${key}` });

// By base URL, and shared by every batch in the isolate.
const answeredAt = new Map<string, number>();
const pollPauses = new Map<string, { ms: number; until: number }>();

export class Api {
  readonly env: SettingsEnv;
  readonly access: Access;
  readonly base: string;
  readonly #key: string | undefined;

  /** Throws `invalid_request` for a malformed setting. */
  constructor(env: SettingsEnv, access: Access) {
    this.env = env;
    this.access = access;
    this.base = urlSetting(env, access.urlSetting) ?? access.defaultUrl ?? "";
    this.#key = wordSetting(env, access.keySetting);
  }

  get isDefault(): boolean {
    return this.base === this.access.defaultUrl;
  }

  /** Whether a URL is the provider's own, and so may be sent its key. */
  owns(link: string): boolean {
    const url = urlIn(link);
    if (url?.origin === new URL(this.base).origin) return true;
    return this.isDefault && url?.protocol === "https:" && !!this.access.hosts?.test(url.host);
  }

  /** Exactly one request, whatever its answer: a redirect is not followed. */
  async once(url: string, sending: Sending, silenceMs: number): Promise<Response> {
    const owned = this.owns(url);
    const headers = new Headers(sending.headers);
    const credentials = owned && this.#key ? this.access.authorize(this.#key) : {};
    for (const [name, value] of Object.entries(credentials)) headers.set(name, value);
    const body = sending.body instanceof FormData ? sending.body : JSON.stringify(sending.body);
    if (typeof body === "string") headers.set("content-type", "application/json");
    const method = sending.method ?? (body ? "POST" : "GET");
    const stop = new AbortController();
    try {
      const sent = fetch(url, { method, headers, body, redirect: "manual", signal: stop.signal });
      const response = await within(silenceMs, sent, () => stop.abort());
      if (owned) answeredAt.set(this.base, Date.now());
      return response;
    } catch (error) {
      if (owned) answeredAt.delete(this.base);
      throw new Error(`No answer came from ${this.access.title} (${this.quote(messageOf(error))})`);
    }
  }

  /** A free call. Redirects of a GET are followed here, as `fetch` would take the key along. */
  async free(link: string, sending: Sending = {}): Promise<Response> {
    let url = link;
    for (let hops = 0; hops <= REDIRECTS_FOLLOWED; hops++) {
      const response = await this.once(url, sending, FREE_SILENCE_MS);
      const isRedirect = response.status >= 300 && response.status < 400;
      const location = isRedirect && response.headers.get("location");
      if (!location || sending.method || sending.body) return response;
      await response.body?.cancel();
      url = new URL(location, url).href;
    }
    throw new Error(`${this.access.title} redirected more than ${REDIRECTS_FOLLOWED} times`);
  }

  /** A free call that must succeed, and whose answer is not needed. */
  async ask(url: string, sending: Sending): Promise<void> {
    const response = await this.free(url, sending);
    if (!response.ok) throw this.error(await readErrorResponse(response));
    await response.body?.cancel();
  }

  /** A free GET about a job. After a 429, all of them pause, each time for longer. */
  async poll(url: string): Promise<Response> {
    const pause = pollPauses.get(this.base);
    if (pause && Date.now() < pause.until) {
      throw new Error(`${this.access.title} is limiting polls, so they are paused`);
    }
    const response = await this.free(url);
    if (response.status !== 429) {
      if (pollPauses.get(this.base) === pause) pollPauses.delete(this.base);
      return response;
    }
    const errorResponse = await readErrorResponse(response);
    const doubled = pause ? 2 * pause.ms : POLL_PAUSE_MS.first;
    const ms = Math.min(Math.max(doubled, retryAfterMs(errorResponse) ?? 0), POLL_PAUSE_MS.longest);
    pollPauses.set(this.base, { ms, until: Date.now() + ms });
    throw this.error(errorResponse);
  }

  /** A job's record. Unset if the provider itself says that there is no such job. */
  async record<T>(url: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const response = await this.poll(url);
    if (response.status !== 404) return this.read(response, schema);
    const errorResponse = await readErrorResponse(response);
    if (isWebPage(errorResponse)) throw this.error(errorResponse);
    return undefined;
  }

  /** Throws for an error, and for an answer of another shape. */
  async read<T>(response: Response, schema: z.ZodType<T>, silenceMs = FREE_SILENCE_MS): Promise<T> {
    if (!response.ok) throw this.error(await readErrorResponse(response));
    const answer = schema.safeParse(await readJson(chunksOf(response, silenceMs)));
    if (answer.success) return answer.data;
    throw new Error(`${this.access.title} sent an answer that is cut off or cannot be read`);
  }

  /** Makes the free call that needs the key. Throws if nothing answers. */
  async probe(): Promise<ErrorResponse> {
    try {
      return await readErrorResponse(
        await this.once(this.access.probe(this), {}, PROBE_SILENCE_MS),
      );
    } catch (error) {
      throw new Error(`${messageOf(error)}. Check the network, and ${this.access.urlSetting}`);
    }
  }

  /** Checks that the provider answers. A paid call that cannot connect would count as maybe billed. */
  async reach(): Promise<void> {
    if (Date.now() - (answeredAt.get(this.base) ?? 0) > LATELY_MS) await this.probe();
  }

  quote(words: string): string {
    return quoted(this.env, words);
  }

  /** What the provider answered, as a sentence without its full stop. */
  describe(errorResponse: ErrorResponse): string {
    const { status, json, text } = errorResponse;
    const words = isWebPage(errorResponse) ? "a web page" : this.quote(wordsIn(json) || text);
    return `${this.access.title} answered ${status}${words && ` (${words})`}`;
  }

  error(errorResponse: ErrorResponse): Error {
    const remedy = errorResponse.status === 401 ? `. Check ${this.access.keySetting}` : "";
    return new Error(this.describe(errorResponse) + remedy);
  }
}
