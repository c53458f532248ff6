// The Gemini API: pictures from one synchronous call, clips from a background interaction.
// Neither can be listed, and a refusal of either may be a 200.

import * as z from "zod";
import { type Access, Api, PAID_SILENCE_MS } from "../api.ts";
import type { SettingsEnv } from "../env.ts";
import { wordsIn } from "../error-response.ts";
import { seedOf, withOptions } from "../input.ts";
import { GEMINI_MODELS } from "../models.ts";
import { finished, storeAnswer } from "../outputs.ts";
import type { JobStatus } from "../port.ts";
import type { InputSource, Provider, ProviderContext, Send } from "../provider.ts";
import { loadReferences, type Reference } from "../references.ts";
import { costOf } from "../shape.ts";
import { jobFailed, moderated, noOutput, paidCall } from "../submit.ts";

const ACCESS: Access = {
  title: "Gemini",
  keySetting: "GEMINI_API_KEY",
  urlSetting: "GEMINI_BASE_URL",
  defaultUrl: "https://generativelanguage.googleapis.com/v1beta",
  authorize: (key) => ({ "x-goog-api-key": key }),
  probe: ({ base }) => `${base}/models?pageSize=1`,
};

const INLINE = /"data"\s*:\s*"/;
const BLOCKED = /SAFETY|PROHIBITED|RECITATION|BLOCKLIST|SPII/;
const FAILED_STATES = ["failed", "incomplete", "budget_exceeded", "requires_action"];

const Count = z.number().min(0).default(0);
const Generated = z.object({
  promptFeedback: z.object({ blockReason: z.string().optional() }).optional(),
  candidates: z
    .array(
      z.object({
        finishReason: z.string().optional(),
        content: z
          .object({ parts: z.array(z.object({ text: z.string().optional() })).optional() })
          .optional(),
      }),
    )
    .optional(),
});
const Usage = z.object({
  usageMetadata: z.object({
    promptTokenCount: Count,
    candidatesTokenCount: Count,
    thoughtsTokenCount: Count,
    candidatesTokensDetails: z
      .array(z.object({ modality: z.string(), tokenCount: Count }))
      .optional(),
  }),
});
const Part = z.object({
  type: z.string(),
  uri: z.string().optional(),
  data: z.string().optional(),
});
const Step = z.object({
  type: z.string(),
  content: z.array(Part).optional(),
  error: z.unknown().optional(),
});
const Interaction = z.object({
  id: z.string().min(1),
  status: z.string(),
  steps: z.array(Step).optional(),
  errors: z.unknown().optional(),
});

const connect = (env: SettingsEnv) => new Api(env, ACCESS);
const urlOf = (api: Api, id: string) => `${api.base}/interactions/${encodeURIComponent(id)}`;

function reportedCost({ model }: ProviderContext, answer: unknown): number | undefined {
  const usage = Usage.safeParse(answer).data?.usageMetadata;
  if (!usage) return undefined;
  const { promptTokenCount: text_in, candidatesTokenCount: all, thoughtsTokenCount } = usage;
  const images = usage.candidatesTokensDetails?.find(({ modality }) => modality === "IMAGE");
  const image_out = images?.tokenCount ?? all;
  const text_out = Math.max(0, all - image_out) + thoughtsTokenCount;
  return costOf(model, { text_in, image_in: 0, text_out, image_out });
}

function refusalIn(api: Api, answer: unknown): JobStatus {
  const { promptFeedback, candidates } = Generated.safeParse(answer).data ?? {};
  const reason = promptFeedback?.blockReason ?? candidates?.[0]?.finishReason;
  if (!reason) throw new Error("Gemini's answer is cut off or holds no picture");
  if (promptFeedback?.blockReason || BLOCKED.test(reason)) {
    return moderated(`Gemini blocked the picture (${api.quote(reason)})`, "possible");
  }
  const said = candidates?.[0]?.content?.parts?.flatMap(({ text }) => text ?? []) ?? [];
  return noOutput(api, "possible", [reason, ...said].join(": "));
}

function pictureConfig(source: InputSource) {
  const { aspect, resolution } = source.shape;
  const generationConfig = withOptions(source, {
    responseModalities: ["IMAGE"],
    seed: seedOf(source),
    imageConfig: { aspectRatio: aspect, imageSize: resolution },
  });
  return { generationConfig };
}

function clipConfig(source: InputSource) {
  const { aspect, resolution, seconds } = source.shape;
  return {
    generation_config: withOptions(source, { seed: seedOf(source) }),
    response_format: {
      type: "video",
      delivery: "uri",
      aspect_ratio: aspect,
      resolution,
      duration: seconds ? `${seconds}s` : undefined,
    },
  };
}

function pictureCall(api: Api, context: ProviderContext, references: Reference[]): Send {
  const { submission, model } = context;
  const images = references.map(({ bytes, media_type }) => ({
    inlineData: { mimeType: media_type, data: bytes.toBase64() },
  }));
  const body = {
    contents: [{ role: "user", parts: [...images, { text: submission.prompt }] }],
    ...pictureConfig(context),
  };
  const path = `models/${encodeURIComponent(model.name)}:generateContent`;
  return paidCall(api, path, { body }, async (response) => {
    const { files, json } = await storeAnswer(context, response, INLINE);
    if (files.length === 0) return refusalIn(api, json);
    return { type: "stored", files, costUsd: reportedCost(context, json) };
  });
}

function clipCall(api: Api, context: ProviderContext, references: Reference[]): Send {
  const { submission, model } = context;
  const images = references.map(({ bytes, media_type }) => ({
    type: "image",
    mime_type: media_type,
    data: bytes.toBase64(),
  }));
  const body = {
    model: model.name,
    input: [...images, { type: "text", text: submission.prompt }],
    background: true,
    ...clipConfig(context),
  };
  return paidCall(api, "interactions", { body }, async (response) =>
    statusOf(api, await api.read(response, Interaction, PAID_SILENCE_MS)),
  );
}

/** A file's own address describes it, and gives its bytes only when asked. */
function downloadLink(api: Api, uri: string): string {
  const url = new URL(uri);
  if (api.owns(uri)) url.searchParams.set("alt", "media");
  return url.href;
}

function statusOf(api: Api, interaction: z.infer<typeof Interaction>): JobStatus {
  const { id, status, steps = [], errors } = interaction;
  const made = steps.filter(({ type }) => type === "model_output");
  const words = wordsIn([errors, ...made.map(({ error }) => error)]);
  if (status === "cancelled") return { type: "cancelled", charge: "possible" };
  if (FAILED_STATES.includes(status)) return jobFailed(api, words || status, "possible");
  if (status !== "completed") return { type: "running", job: { id } };
  const outputs = made
    .flatMap(({ content = [] }) => content.filter(({ type }) => type === "video"))
    .flatMap(({ uri, data }) => (uri ? downloadLink(api, uri) : (data ?? [])));
  if (outputs.length === 0) return noOutput(api, "possible", words);
  return finished({ id }, outputs, urlOf(api, id));
}

export const gemini: Provider = {
  id: "gemini",
  needs: [["GEMINI_API_KEY"]],
  models: GEMINI_MODELS,
  inlineOutput: INLINE,
  connect,
  spell: (name) => name.toLowerCase(),

  inputOf: (source) => (source.model.kind === "video" ? clipConfig : pictureConfig)(source),

  async prepare(context) {
    const paidCallFor = context.submission.kind === "video" ? clipCall : pictureCall;
    return paidCallFor(connect(context.env), context, await loadReferences(context));
  },

  async poll({ env }, { id }) {
    const api = connect(env);
    const interaction = await api.record(urlOf(api, id), Interaction);
    return interaction ? statusOf(api, interaction) : { type: "denied" };
  },

  cancel({ env }, { id }) {
    const api = connect(env);
    return api.ask(`${urlOf(api, id)}/cancel`, { method: "POST" });
  },
};
