// OpenAI Images, and any server that imitates it. The picture exists only in the answer.

import * as z from "zod";
import { type Access, Api, bearer } from "../api.ts";
import type { SettingsEnv } from "../env.ts";
import { withOptions } from "../input.ts";
import { OPENAI_MODELS } from "../models.ts";
import { storeAnswer } from "../outputs.ts";
import type { Submitted } from "../port.ts";
import type { InputSource, Provider, ProviderContext } from "../provider.ts";
import { asFile, formOf, loadReferences } from "../references.ts";
import { costOf, nearestAspect } from "../shape.ts";
import { paidCall } from "../submit.ts";

const ACCESS: Access = {
  title: "OpenAI",
  keySetting: "OPENAI_API_KEY",
  urlSetting: "OPENAI_BASE_URL",
  defaultUrl: "https://api.openai.com/v1",
  authorize: bearer,
  probe: ({ base }) => `${base}/models`,
};

const STANDARD_SIZES = ["1024x1024", "1536x1024", "1024x1536"];
const INLINE = /"b64_json"\s*:\s*"(?=[^"])|"url"\s*:\s*"(?=data:)/;

const Links = z.object({ data: z.array(z.object({ url: z.string().nullish() })) });
const Usage = z.object({
  usage: z.object({
    input_tokens: z.number().min(0),
    output_tokens: z.number().min(0),
    input_tokens_details: z.object({ image_tokens: z.number().min(0) }).optional(),
  }),
});

const connect = (env: SettingsEnv) => new Api(env, ACCESS);

function sizeOf({ shape, submission }: InputSource): string | undefined {
  if (shape.size) return `${shape.size.width}x${shape.size.height}`;
  // Only the caller knows which sizes an unlisted model takes.
  return submission.size?.includes("x")
    ? submission.size
    : nearestAspect(STANDARD_SIZES, submission);
}

function qualityOf({ shape, submission }: InputSource) {
  const wanted = shape.quality ?? submission.quality;
  return (["low", "medium", "high"] as const).find((quality) => quality === wanted);
}

function inputOf(source: InputSource) {
  return withOptions(source, {
    model: source.model.name,
    prompt: source.submission.prompt,
    n: 1,
    size: sizeOf(source),
    quality: qualityOf(source),
  });
}

function reportedCost({ model }: ProviderContext, answer: unknown): number | undefined {
  const usage = Usage.safeParse(answer).data?.usage;
  if (!usage) return undefined;
  const image_in = usage.input_tokens_details?.image_tokens ?? 0;
  const text_in = Math.max(0, usage.input_tokens - image_in);
  return costOf(model, { text_in, image_in, text_out: 0, image_out: usage.output_tokens });
}

async function accept(api: Api, context: ProviderContext, response: Response): Promise<Submitted> {
  const { files, json } = await storeAnswer(context, response, INLINE);
  const costUsd = reportedCost(context, json);
  if (files.length > 0) return { type: "stored", files, costUsd };
  const links = Links.safeParse(json).data?.data.flatMap(({ url }) => url || []) ?? [];
  if (links.length === 0) throw new Error("OpenAI's answer is cut off or holds no picture");
  const outputs = links.map((link) => new URL(link, `${api.base}/`).href);
  return { type: "finished", job: { id: context.submission.id, outputs }, costUsd };
}

export const openai: Provider = {
  id: "openai",
  needs: [["OPENAI_API_KEY"], ["OPENAI_BASE_URL"]],
  models: OPENAI_MODELS,
  connect,

  inputOf,

  async prepare(context) {
    const api = connect(context.env);
    const fields = inputOf(context);
    const references = await loadReferences(context, { maxEdge: 4096 });
    const field = references.length > 1 ? "image[]" : "image";
    const files = references.map((each): [string, File] => [field, asFile(each)]);
    const [path, body] =
      files.length > 0 ? ["images/edits", formOf(fields, files)] : ["images/generations", fields];
    return paidCall(api, path, { body }, (response) => accept(api, context, response));
  },
};
