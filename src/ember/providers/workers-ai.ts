// Cloudflare Workers AI over REST, which also works away from Cloudflare. It is synchronous.

import { type Access, Api, bearer } from "../api.ts";
import { type SettingsEnv, wordSetting } from "../env.ts";
import { seedOf, withOptions } from "../input.ts";
import { WORKERS_AI_MODELS } from "../models.ts";
import { storeAnswer } from "../outputs.ts";
import type { InputSource, Provider, ProviderContext } from "../provider.ts";
import { asFile, formOf, loadReferences } from "../references.ts";
import { paidCall } from "../submit.ts";

const accountPath = (env: SettingsEnv) =>
  `accounts/${encodeURIComponent(wordSetting(env, "CLOUDFLARE_ACCOUNT_ID") ?? "")}/ai`;

const ACCESS: Access = {
  title: "Workers AI",
  keySetting: "WORKERS_AI_TOKEN",
  urlSetting: "WORKERS_AI_BASE_URL",
  defaultUrl: "https://api.cloudflare.com/client/v4",
  authorize: bearer,
  probe: ({ base, env }) => `${base}/${accountPath(env)}/models/search?per_page=1`,
};

/** The multipart models take only references under 512 pixels. */
const MULTIPART_EDGE = 511;
const INLINE = /"image"\s*:\s*"/;

const connect = (env: SettingsEnv) => new Api(env, ACCESS);

function inputOf(source: InputSource) {
  const { submission, shape } = source;
  return withOptions(source, { prompt: submission.prompt, seed: seedOf(source), ...shape.size });
}

async function bodyOf(context: ProviderContext): Promise<FormData | object> {
  const { model } = context;
  const references = await loadReferences(
    context,
    model.multipart ? { maxEdge: MULTIPART_EDGE } : {},
  );
  const image_b64 = model.multipart ? undefined : references[0]?.bytes.toBase64();
  const fields = { image_b64, ...inputOf(context) };
  if (!model.multipart) return fields;
  return formOf(
    fields,
    references.map((each, index) => [`input_image_${index}`, asFile(each)]),
  );
}

export const workersAi: Provider = {
  id: "workers-ai",
  needs: [["WORKERS_AI_TOKEN", "CLOUDFLARE_ACCOUNT_ID"]],
  models: WORKERS_AI_MODELS,
  connect,

  objection: (model, references) =>
    references > 1 && !model.multipart
      ? `${model.id} can be sent several references only if AVATARS_MODELS marks it multipart.`
      : undefined,

  inputOf,

  async prepare(context) {
    const path = `${accountPath(context.env)}/run/${context.model.name}`;
    return paidCall(
      connect(context.env),
      path,
      { body: await bodyOf(context) },
      async (response) => {
        const { files } = await storeAnswer(context, response, INLINE);
        if (files.length === 0) {
          throw new Error("Workers AI's answer is cut off or holds no picture");
        }
        return { type: "stored", files };
      },
    );
  },
};
