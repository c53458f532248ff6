// Picks the model and prices a request, refusing now whatever would fail or surprise later.

import { AvatarsError, counted, type Kind } from "../contract/mod.ts";
import { digest } from "../ids.ts";
import {
  choices,
  defaultEntry,
  type Entry,
  howToConfigure,
  isConfigured,
  lookUp,
} from "./catalogue.ts";
import { type SettingsEnv, urlSetting } from "./env.ts";
import type { InputComparer, QuoteRequest, Quoter } from "./port.ts";
import { priceOf, shapeOf } from "./shape.ts";
import type { ModelSpec } from "./spec.ts";

/** Options are matched in lower case and without `_` or `-`, since providers spell them apart. */
const plain = (name: string) => name.toLowerCase().replace(/[_-]/g, "");
const optionsNamed = (names: string) => new Set(names.split(/\s+/).map(plain));

const OURS = optionsNamed(`prompt seed model version stream partial_images sync_mode
  response_format response_modalities`);
const MULTIPLIERS = optionsNamed(`n num_outputs num_images num_videos num_samples max_images
  number_of_images number_of_videos num_images_per_prompt batch_size batch_count candidate_count
  sample_count image_count`);
const PRICED = optionsNamed(`duration duration_seconds seconds frames num_frames size image_size
  image_config width height quality resolution megapixels`);

function optionFault(model: ModelSpec, name: string, value: unknown, isPriced: boolean) {
  const option = plain(name);
  if (OURS.has(option) || name === model.reference_field) {
    return "is set by Avatars. Use the task's own prompt, seed and references, and name the model";
  }
  if (MULTIPLIERS.has(option) && value !== 1) {
    return "would buy several outputs for the price of one. Send one task for each";
  }
  if (isPriced && (PRICED.has(option) || Object.hasOwn(model.input ?? {}, name))) {
    return "would change the price. Use size, quality or duration_seconds, or AVATARS_MODELS";
  }
  return undefined;
}

function taskFault(env: SettingsEnv, entry: Entry, task: QuoteRequest["tasks"][number]) {
  const { provider, model } = entry;
  const references = task.references.length;
  if (references > model.max_references) {
    const most = model.max_references;
    const takes = most === 0 ? "no references" : `at most ${counted(most, "reference")}`;
    const has = `and a task has ${references}, counting its soul's`;
    return `${model.id} takes ${takes}, ${has}. ${choices(env, model.kind, references)}`;
  }
  if (model.kind === "image" && task.duration_seconds !== undefined) {
    return 'duration_seconds is for clips. Leave it out, or ask for kind "video".';
  }
  for (const [name, value] of Object.entries(task.options ?? {})) {
    const fault = optionFault(model, name, value, Boolean(priceOf(model, task)));
    if (fault) return `options.${name} ${fault}.`;
  }
  return provider.objection?.(model, references);
}

function modelFault(env: SettingsEnv, { provider, model }: Entry, kind: Kind) {
  if (model.kind !== kind) {
    return `${model.id} makes ${model.kind}s, not ${kind}s. ${choices(env, kind, 0)}`;
  }
  if (isConfigured(env, provider)) return undefined;
  return `${model.id} cannot run until the service's owner sets ${howToConfigure(provider)}.`;
}

/** Throws `invalid_request` unless the model can run these tasks with the present settings. */
export function checkRunnable(
  env: SettingsEnv,
  entry: Entry,
  request: Omit<QuoteRequest, "model">,
) {
  const fault =
    modelFault(env, entry, request.kind) ??
    request.tasks.map((task) => taskFault(env, entry, task)).find(Boolean);
  if (fault) throw new AvatarsError("invalid_request", fault);
  // Each of these throws for a malformed setting.
  entry.provider.connect?.(env);
  if (entry.provider.readWebhook) urlSetting(env, "AVATARS_PUBLIC_URL");
}

export function createQuoter(env: SettingsEnv): Quoter {
  return (request) => {
    const { kind, model: id, tasks } = request;
    const references = Math.max(0, ...tasks.map((task) => task.references.length));
    const entry = id ? lookUp(env, id, kind) : defaultEntry(env, kind, references);
    if (!entry) {
      const taking = references > 0 ? ` that takes ${counted(references, "reference")}` : "";
      const reason = `No model was named, and no configured provider has a default for ${kind}s`;
      const next = choices(env, kind, references);
      throw new AvatarsError("invalid_request", `${reason}${taking}. ${next}`);
    }
    checkRunnable(env, entry, request);
    return { model: entry.model.id, pricesUsd: tasks.map((task) => priceOf(entry.model, task)) };
  };
}

export function createInputComparer(env: SettingsEnv): InputComparer {
  return ({ id, kind }, { settings, references }) => {
    const { provider, model } = lookUp(env, id, kind);
    // Given references and no aspect, a model follows their shape rather than its default.
    const aspect = settings.aspect ?? (references.length === 0 ? model.default_aspect : undefined);
    const submission = { ...settings, aspect, prompt: "" };
    return digest(provider.inputOf({ model, submission, shape: shapeOf(model, submission) }));
  };
}
