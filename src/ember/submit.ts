// The paid call, and what its failure proves. In doubt, a job may exist.

import type { Charge } from "../contract/mod.ts";
import { type Api, PAID_SILENCE_MS, type Sending } from "./api.ts";
import { type ErrorResponse, readErrorResponse, retryAfterMs } from "./error-response.ts";
import type { JobStatus, Submitted } from "./port.ts";
import type { Send } from "./provider.ts";

/** Whoever answers one of these has not passed the request on. */
const TURNED_AWAY = [401, 404, 405, 413, 429];
/** A gateway may answer these after the work was done, so they need the provider's own error. */
const REFUSED = [400, 402, 403, 422];

const MODERATION = /moderation_blocked|content_policy_violation|nsfw|safety system|as sensitive/i;
const BEFORE_GENERATION = /"moderation_stage"\s*:\s*"input"/;
/** Limits that a short wait will not lift: OpenAI's, Workers AI's and Gemini's. */
const SPENT_QUOTA = /insufficient_quota|billing_hard_limit|"code"\s*:\s*3036\b|PerDay|limit: 0\b/;

function failed(code: string, message: string, charge: Charge): JobStatus {
  return { type: "failed", failure: { code, message }, charge };
}

export function moderated(what: string, charge: Charge): JobStatus {
  return failed("moderation", `${what}. Change the prompt or the references.`, charge);
}

/** A job that the provider accepted, and then gave up on. */
export function jobFailed(api: Api, words: string, charge: Charge): JobStatus {
  const what = `The job failed at ${api.access.title}: ${api.quote(words) || "no reason given"}`;
  return MODERATION.test(words)
    ? moderated(what, charge)
    : failed("job_failed", `${what}.`, charge);
}

export function noOutput(api: Api, charge: Charge, words = ""): JobStatus {
  const why = words && ` (${api.quote(words)})`;
  const message = `${api.access.title} finished without a picture or clip${why}.`;
  return failed("no_output", `${message} Check the model, or reword the prompt.`, charge);
}

function remedy({ access }: Api, { status, text }: ErrorResponse): [code: string, advice: string] {
  if (status === 402 || SPENT_QUOTA.test(text)) {
    return ["provider_quota", `Add credit or quota to the account behind ${access.keySetting}`];
  }
  if (status === 401 || status === 403 || text.includes("API_KEY_INVALID")) {
    return ["provider_key", `Check ${access.keySetting}, and that it may use this model`];
  }
  if (status === 404 || status === 405) {
    return ["provider_refused", `Check the model's name, and ${access.urlSetting}`];
  }
  if (status === 413) return ["provider_refused", "Send fewer or smaller references"];
  return ["provider_refused", "Correct the request"];
}

function classify(api: Api, errorResponse: ErrorResponse): Submitted {
  const { status, json, text } = errorResponse;
  const what = api.describe(errorResponse);
  if (status === 429 && !SPENT_QUOTA.test(text)) {
    return { type: "throttled", reason: what, retryAfterMs: retryAfterMs(errorResponse) };
  }
  if (!TURNED_AWAY.includes(status) && !(json && REFUSED.includes(status))) {
    const hint = status < 400 ? `, a redirect. Correct ${api.access.urlSetting}` : "";
    return { type: "unknown", reason: what + hint };
  }
  if (REFUSED.includes(status) && MODERATION.test(text)) {
    return moderated(what, BEFORE_GENERATION.test(text) ? "none" : "possible");
  }
  const [code, advice] = remedy(api, errorResponse);
  return failed(code, `${what}. ${advice}.`, "none");
}

/** Sends once. `accept` reads a 2xx; if it throws, as when the call does, the outcome is unknown. */
export function paidCall(
  api: Api,
  path: string,
  sending: Sending,
  accept: (response: Response) => Promise<Submitted>,
): Send {
  return async () => {
    const response = await api.once(`${api.base}/${path}`, sending, PAID_SILENCE_MS);
    return response.ok ? accept(response) : classify(api, await readErrorResponse(response));
  };
}
