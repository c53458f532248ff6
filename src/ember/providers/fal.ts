// fal's queue. It has no failed state: every job ends COMPLETED, and only its result tells how.

import * as z from "zod";
import { type Access, Api } from "../api.ts";
import { jsonIn } from "../body.ts";
import type { SettingsEnv } from "../env.ts";
import { isWebPage, readErrorResponse, wordsIn } from "../error-response.ts";
import { hasRandomSeed, isOurInput, searchHistory, UNMARKED, windowAround } from "../history.ts";
import { durationOf, seedOf, withOptions } from "../input.ts";
import { FAL_MODELS } from "../models.ts";
import { finished, linksIn } from "../outputs.ts";
import type { Job, JobStatus } from "../port.ts";
import type { InputSource, Provider, ProviderContext } from "../provider.ts";
import { dataUrl, loadReferences, referenceInput } from "../references.ts";
import { checkSignature } from "../signatures.ts";
import { jobFailed, moderated, noOutput, paidCall } from "../submit.ts";

const hostOf = (api: Api, host: string) => (api.isDefault ? `https://${host}` : api.base);

const ACCESS: Access = {
  title: "fal",
  keySetting: "FAL_KEY",
  urlSetting: "FAL_BASE_URL",
  defaultUrl: "https://queue.fal.run",
  hosts: /^api\.fal\.ai$/,
  authorize: (key) => ({ authorization: `Key ${key}` }),
  probe: (api) => `${hostOf(api, "api.fal.ai")}/v1/models/pricing?endpoint_id=fal-ai/flux/schnell`,
};

const Id = z.object({ request_id: z.string().min(1) });
const Link = z.string().optional();
const Queued = Id.extend({ status_url: Link, response_url: Link, cancel_url: Link });
const Status = z.object({
  status: z.enum(["IN_QUEUE", "IN_PROGRESS", "COMPLETED"]),
  error: z.string().nullish(),
  error_type: z.string().nullish(),
});
const Result = z.looseObject({ has_nsfw_concepts: z.array(z.boolean()).nullish() });
const ModelError = z.object({ detail: z.array(z.unknown()) });
const Row = Id.extend({ json_input: z.record(z.string(), z.unknown()).nullish() });
const Page = z.object({ items: z.array(Row), next_cursor: z.string().nullish() });
const Report = Id.extend({ status: z.string(), payload: Result.nullish() });
const Jwks = z.object({ keys: z.array(z.object({ x: z.string() })) });

const connect = (env: SettingsEnv) => new Api(env, ACCESS);

function endpointOf({ model, submission }: ProviderContext): string {
  return (submission.references.length > 0 && model.reference_model) || model.name;
}

function inputOf(source: InputSource) {
  const { submission, shape } = source;
  return withOptions(source, {
    prompt: submission.prompt,
    seed: seedOf(source),
    image_size: shape.size,
    aspect_ratio: shape.aspect,
    resolution: shape.resolution,
    duration: durationOf(source),
  });
}

/** fal's own link where we have it. A job from a search or a webhook has only its id. */
function linkOf(
  api: Api,
  context: ProviderContext,
  job: Job,
  name: "status" | "response" | "cancel",
): string {
  const given = job.links?.[name];
  if (given && api.owns(given)) return given;
  const app = endpointOf(context).split("/").slice(0, 2).join("/");
  const request = `${api.base}/${app}/requests/${encodeURIComponent(job.id)}`;
  return name === "response" ? request : `${request}/${name}`;
}

/** Only `url` fields: a result also echoes the prompt, and that may be a link too. */
function filesIn(result: unknown): string[] {
  if (!result || typeof result !== "object") return [];
  return "url" in result ? linksIn(result.url) : Object.values(result).flatMap(filesIn);
}

function statusOf(api: Api, job: Job, result: z.infer<typeof Result>, source: string): JobStatus {
  if (result.has_nsfw_concepts?.[0]) {
    return moderated("fal's safety checker replaced the picture with a black one", "certain");
  }
  const outputs = filesIn(result);
  return outputs.length > 0 ? finished(job, outputs, source) : noOutput(api, "certain");
}

/** Tells the job's own failure from a failure to fetch its result, for which it throws. */
async function endOf(api: Api, response: Response, state: z.infer<typeof Status>) {
  const errorResponse = await readErrorResponse(response);
  const { status, headers, json, text } = errorResponse;
  const cause = state.error_type ?? headers.get("x-fal-error-type") ?? state.error;
  if (status === 499 || /cancel/i.test(cause ?? (status === 400 ? text : ""))) {
    return { type: "cancelled", charge: "possible" } satisfies JobStatus;
  }
  if (cause || status === 422 || ModelError.safeParse(json).success) {
    const words = state.error ?? wordsIn(json);
    if (text.includes("content_policy_violation")) {
      return moderated(api.describe(errorResponse), "possible");
    }
    return jobFailed(api, words, cause && status >= 500 ? "none" : "possible");
  }
  if ((status !== 404 && status !== 410) || isWebPage(errorResponse)) {
    throw api.error(errorResponse);
  }
  return { type: "erased" } satisfies JobStatus;
}

async function signingKeys(api: Api): Promise<CryptoKey[]> {
  const url = `${hostOf(api, "rest.fal.ai")}/.well-known/jwks.json`;
  const { keys } = await api.read(await api.free(url), Jwks);
  const raw = keys.map(({ x }) => Uint8Array.fromBase64(x, { alphabet: "base64url" }));
  return Promise.all(
    raw.map((key) => crypto.subtle.importKey("raw", key, "Ed25519", false, ["verify"])),
  );
}

export const fal: Provider = {
  id: "fal",
  needs: [["FAL_KEY"]],
  models: FAL_MODELS,
  inlineOutput: /"url"\s*:\s*"(?=data:)/,
  connect,

  inputOf,

  async prepare(context) {
    const api = connect(context.env);
    const urls = (await loadReferences(context)).map(dataUrl);
    const query = context.webhook
      ? `?${new URLSearchParams({ fal_webhook: context.webhook })}`
      : "";
    const sending = {
      headers: { "x-app-fal-disable-fallback": "true" },
      body: { ...inputOf(context), ...referenceInput(context, urls) },
    };
    return paidCall(api, endpointOf(context) + query, sending, async (response) => {
      const queued = await api.read(response, Queued);
      const { status_url = "", response_url = "", cancel_url = "" } = queued;
      const links = { status: status_url, response: response_url, cancel: cancel_url };
      return { type: "running", job: { id: queued.request_id, links } };
    });
  },

  async poll(context, job) {
    const api = connect(context.env);
    const state = await api.record(linkOf(api, context, job, "status"), Status);
    if (!state) return { type: "denied" };
    if (state.status !== "COMPLETED") return { type: "running", job };
    const source = linkOf(api, context, job, "response");
    const response = await api.poll(source);
    if (!response.ok) return endOf(api, response, state);
    return statusOf(api, job, await api.read(response, Result), source);
  },

  cancel(context, job) {
    const api = connect(context.env);
    return api.ask(linkOf(api, context, job, "cancel"), { method: "PUT" });
  },

  async search(context, sentAt) {
    if (!hasRandomSeed(context)) return UNMARKED;
    const api = connect(context.env);
    // No end is given: the list goes by when a job ended, which may be long after its submit.
    const query = new URLSearchParams({
      endpoint_id: endpointOf(context),
      start: windowAround(sentAt).from.toISOString(),
      expand: "payloads",
      limit: "100",
    });
    const firstPage = `${hostOf(api, "api.fal.ai")}/v1/models/requests/by-endpoint?${query}`;
    return searchHistory<z.infer<typeof Row>>(api, context, {
      firstPage,
      async page(url) {
        const { items, next_cursor: cursor } = await api.read(await api.poll(url), Page);
        const next = cursor ? `${firstPage}&${new URLSearchParams({ cursor })}` : undefined;
        return { rows: items, next };
      },
      adopt: ({ request_id: id, json_input }) =>
        isOurInput(context, inputOf(context), json_input ?? {})
          ? { id, status: { type: "running", job: { id } } }
          : undefined,
    });
  },

  async readWebhook(env, headers, body) {
    const api = connect(env);
    const header = (name: string) => headers.get(`x-fal-webhook-${name}`);
    const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(body));
    const signed = ["request-id", "user-id", "timestamp"].map(header);
    const verdict = await checkSignature({
      signer: api.base,
      fetchKeys: () => signingKeys(api),
      timestamp: header("timestamp"),
      message: [...signed, new Uint8Array(hash).toHex()].join("\n"),
      signatures: () => [Uint8Array.fromHex(header("signature") ?? "")],
    });
    if (verdict !== "genuine") return { type: verdict };
    const { request_id: id, status, payload } = Report.parse(jsonIn(body));
    // Without links it still reveals the job, and a poll then tells how that ended.
    const isComplete = status === "OK" && payload && filesIn(payload).length > 0;
    const running: JobStatus = { type: "running", job: { id } };
    return {
      type: "verified",
      jobId: id,
      status: isComplete ? statusOf(api, { id }, payload, "") : running,
    };
  },
};
