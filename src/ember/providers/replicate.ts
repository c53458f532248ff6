// Replicate: predictions, which are listed by time and erased an hour after they end.

import * as z from "zod";
import { type AssetFile, AvatarsError } from "../../contract/mod.ts";
import { type Access, Api, bearer } from "../api.ts";
import { jsonIn } from "../body.ts";
import type { SettingsEnv } from "../env.ts";
import { wordsIn } from "../error-response.ts";
import { hasRandomSeed, isOurInput, searchHistory, UNMARKED, windowAround } from "../history.ts";
import { durationOf, seedOf, withOptions } from "../input.ts";
import { REPLICATE_MODELS } from "../models.ts";
import { finished, linksIn } from "../outputs.ts";
import type { JobStatus } from "../port.ts";
import type { InputSource, Provider, ProviderContext } from "../provider.ts";
import { asFile, dataUrl, formOf, loadReference, referenceInput } from "../references.ts";
import { checkSignature } from "../signatures.ts";
import { jobFailed, noOutput, paidCall } from "../submit.ts";

const ACCESS: Access = {
  title: "Replicate",
  keySetting: "REPLICATE_API_TOKEN",
  urlSetting: "REPLICATE_BASE_URL",
  defaultUrl: "https://api.replicate.com/v1",
  hosts: /(^|\.)replicate\.delivery$/,
  authorize: bearer,
  probe: ({ base }) => `${base}/account`,
};

/** Replicate advises data URLs only up to this size. */
const INLINE_BYTES = 256 * 1024;

const Prediction = z.object({
  id: z.string().min(1),
  status: z.string().optional(),
  model: z.string().nullish(),
  input: z.record(z.string(), z.unknown()).nullish(),
  output: z.unknown().optional(),
  error: z.unknown().optional(),
  data_removed: z.boolean().nullish(),
  webhook: z.string().nullish(),
  created_at: z.string().nullish(),
});
type Prediction = z.infer<typeof Prediction>;
const Page = z.object({ results: z.array(Prediction), next: z.string().nullish() });
const Upload = z.object({ urls: z.object({ get: z.string() }) });
const Secret = z.object({ key: z.string() });

const connect = (env: SettingsEnv) => new Api(env, ACCESS);
const urlOf = (api: Api, id: string) => `${api.base}/predictions/${encodeURIComponent(id)}`;

function inputOf(source: InputSource) {
  const { submission, shape } = source;
  return withOptions(source, {
    prompt: submission.prompt,
    seed: seedOf(source),
    aspect_ratio: shape.aspect,
    width: shape.size?.width,
    height: shape.size?.height,
    quality: shape.quality,
    resolution: shape.resolution,
    duration: durationOf(source),
  });
}

async function referenceUrl(api: Api, context: ProviderContext, file: AssetFile): Promise<string> {
  const reference = await loadReference(context, file);
  if (reference.bytes.length <= INLINE_BYTES) return dataUrl(reference);
  const body = formOf({}, [["content", asFile(reference)]]);
  try {
    return (await api.read(await api.free(`${api.base}/files`, { body }), Upload)).urls.get;
  } catch {
    return dataUrl(await loadReference(context, file, { maxBytes: INLINE_BYTES }));
  }
}

function statusOf(api: Api, prediction: Prediction, model = prediction.model ?? ""): JobStatus {
  const { id, status, output, error } = prediction;
  // A public model's failures are free. Any other may be private, and those are billed.
  const failureCharge = Object.hasOwn(REPLICATE_MODELS.listed, model) ? "none" : "possible";
  if (status === "failed") return jobFailed(api, wordsIn(error), failureCharge);
  if (status === "aborted") return jobFailed(api, "it did not start before its deadline", "none");
  if (status === "canceled") return { type: "cancelled", charge: "possible" };
  if (status !== "succeeded") return { type: "running", job: { id } };
  if (prediction.data_removed || output === null || output === undefined) return { type: "erased" };
  const outputs = linksIn(output);
  return outputs.length > 0 ? finished({ id }, outputs, urlOf(api, id)) : noOutput(api, "certain");
}

/** Only the job's own record can say that its output is missing: any other report may be abridged. */
function reportedStatus(api: Api, prediction: Prediction, model?: string): JobStatus {
  const isAbridged =
    prediction.status === "succeeded" &&
    !prediction.data_removed &&
    linksIn(prediction.output).length === 0;
  return statusOf(api, isAbridged ? { ...prediction, status: "processing" } : prediction, model);
}

function isOurs(context: ProviderContext, row: Prediction, since: Date): boolean {
  if (row.webhook) return row.webhook.endsWith(context.submission.webhookPath);
  const [name] = context.model.name.split(":");
  const isOtherModel = Boolean(row.model) && row.model?.toLowerCase() !== name;
  const isOlder = Date.parse(row.created_at ?? "") < since.getTime();
  return !isOtherModel && !isOlder && isOurInput(context, inputOf(context), row.input ?? {});
}

/** Behind a proxy the link names another host or path, and then only its query is used. */
function pageUrl({ base }: Api, { href, search }: URL): string {
  return href.startsWith(`${base}/`) ? href : `${base}/predictions${search}`;
}

async function signingKeys(api: Api): Promise<CryptoKey[]> {
  const { key } = await api.read(await api.free(`${api.base}/webhooks/default/secret`), Secret);
  const secret = Uint8Array.fromBase64(key.replace(/^whsec_/, ""));
  const hmac = { name: "HMAC", hash: "SHA-256" };
  return [await crypto.subtle.importKey("raw", secret, hmac, false, ["verify"])];
}

export const replicate: Provider = {
  id: "replicate",
  needs: [["REPLICATE_API_TOKEN"]],
  models: REPLICATE_MODELS,
  rateLimit: { submits: 600, polls: 3000 },
  inlineOutput: /"output"\s*:\s*\[?\s*"(?=data:)/,
  connect,

  spell(name) {
    if (/^[\w.-]+\/[\w.-]+(:\w+)?$/.test(name)) return name.toLowerCase();
    const forms = "replicate/owner/name or replicate/owner/name:version";
    throw new AvatarsError("invalid_request", `A Replicate model is named ${forms}.`);
  },

  inputOf,

  async prepare(context) {
    const api = connect(context.env);
    const urls: string[] = [];
    for (const file of context.submission.references) {
      urls.push(await referenceUrl(api, context, file));
    }
    const [name, version] = context.model.name.split(":");
    const body = {
      version,
      input: { ...inputOf(context), ...referenceInput(context, urls) },
      webhook: context.webhook,
      // `start` reveals the id of a job whose submit was lost.
      webhook_events_filter: context.webhook ? ["start", "completed"] : undefined,
    };
    const path = version ? "predictions" : `models/${name}/predictions`;
    return paidCall(api, path, { body }, async (response) =>
      reportedStatus(api, await api.read(response, Prediction), name),
    );
  },

  async poll({ env, model }, { id }) {
    const api = connect(env);
    const prediction = await api.record(urlOf(api, id), Prediction);
    return prediction ? statusOf(api, prediction, model.name) : { type: "denied" };
  },

  cancel({ env }, { id }) {
    const api = connect(env);
    return api.ask(`${urlOf(api, id)}/cancel`, { method: "POST" });
  },

  async search(context, sentAt) {
    if (!hasRandomSeed(context) && !context.webhook) return UNMARKED;
    const api = connect(context.env);
    const { from, to } = windowAround(sentAt);
    const period = { created_after: from.toISOString(), created_before: to.toISOString() };
    return searchHistory<Prediction>(api, context, {
      firstPage: `${api.base}/predictions?${new URLSearchParams(period)}`,
      async page(url) {
        const { results, next } = await api.read(await api.poll(url), Page);
        return { rows: results, next: next ? pageUrl(api, new URL(next, url)) : undefined };
      },
      adopt: (row) =>
        isOurs(context, row, from)
          ? { id: row.id, status: reportedStatus(api, row, context.model.name) }
          : undefined,
    });
  },

  async readWebhook(env, headers, body) {
    const api = connect(env);
    const timestamp = headers.get("webhook-timestamp");
    const marks = headers.get("webhook-signature")?.match(/(?<=v1,)\S+/g) ?? [];
    const verdict = await checkSignature({
      signer: api.base,
      fetchKeys: () => signingKeys(api),
      timestamp,
      message: `${headers.get("webhook-id")}.${timestamp}.${body}`,
      signatures: () => marks.map((mark) => Uint8Array.fromBase64(mark)),
    });
    if (verdict !== "genuine") return { type: verdict };
    const prediction = Prediction.parse(jsonIn(body));
    return { type: "verified", jobId: prediction.id, status: reportedStatus(api, prediction) };
  },
};
