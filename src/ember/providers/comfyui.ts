// ComfyUI. A model is a workflow with placeholders, and the job's id is our own.

import { LRUCache } from "lru-cache";
import * as z from "zod";
import { counted } from "../../contract/mod.ts";
import { type Access, Api, bearer } from "../api.ts";
import type { SettingsEnv } from "../env.ts";
import { withOptions } from "../input.ts";
import { COMFYUI_MODELS } from "../models.ts";
import { finished } from "../outputs.ts";
import type { JobStatus } from "../port.ts";
import type { InputSource, Provider, ProviderContext } from "../provider.ts";
import { asFile, formOf, loadReferences } from "../references.ts";
import { jobFailed, noOutput, paidCall } from "../submit.ts";

const ACCESS: Access = {
  title: "ComfyUI",
  keySetting: "COMFYUI_TOKEN",
  urlSetting: "COMFYUI_URL",
  authorize: bearer,
  probe: ({ base }) => `${base}/system_stats`,
};

const node = (class_type: string, inputs: object) => ({ class_type, inputs });

/** Text to picture, with the checkpoint that the model's name gives. */
const CHECKPOINT_WORKFLOW = {
  load: node("CheckpointLoaderSimple", { ckpt_name: "{{model}}" }),
  wanted: node("CLIPTextEncode", { clip: ["load", 1], text: "{{prompt}}" }),
  unwanted: node("CLIPTextEncode", { clip: ["load", 1], text: "" }),
  canvas: node("EmptyLatentImage", { width: "{{width}}", height: "{{height}}", batch_size: 1 }),
  sample: node("KSampler", {
    model: ["load", 0],
    positive: ["wanted", 0],
    negative: ["unwanted", 0],
    latent_image: ["canvas", 0],
    seed: "{{seed}}",
    steps: 25,
    cfg: 7,
    sampler_name: "euler",
    scheduler: "normal",
    denoise: 1,
  }),
  decode: node("VAEDecode", { samples: ["sample", 0], vae: ["load", 2] }),
  save: node("SaveImage", { images: ["decode", 0], filename_prefix: "avatars" }),
};

const PLACEHOLDER = /\{\{(\w+)\}\}/g;

const Queued = z.object({ prompt_id: z.string().min(1) });
const Entries = z.array(z.tuple([z.unknown(), z.string()], z.unknown()));
const Queue = z.object({ queue_running: Entries, queue_pending: Entries });
const Upload = z.object({ name: z.string(), subfolder: z.string().optional() });
const SavedFile = z.object({
  filename: z.string(),
  subfolder: z.string(),
  type: z.literal("output"),
});
const Event = z.tuple([z.string(), z.object({ exception_message: z.string().optional() })]);
const Run = z.object({
  status: z.object({ status_str: z.string(), messages: z.array(Event).default([]) }),
  outputs: z.record(z.string(), z.record(z.string(), z.unknown())).default({}),
});
const History = z.record(z.string(), Run);

/** ComfyUI keeps no trace of a job that is taken out of its queue, so we remember doing it. */
const dequeued = new LRUCache<string, true>({ max: 1000 });

const connect = (env: SettingsEnv) => new Api(env, ACCESS);

/** A string that is only a placeholder takes the value's type. Values are never scanned again. */
function filled(template: unknown, values: Map<string, unknown>): unknown {
  return JSON.parse(JSON.stringify(template), (_, value: unknown) => {
    if (typeof value !== "string") return value;
    const whole = /^\{\{(\w+)\}\}$/.exec(value)?.[1];
    if (whole) return values.get(whole) ?? value;
    return value.replace(PLACEHOLDER, (text, name: string) => String(values.get(name) ?? text));
  });
}

function workflowOf(source: InputSource, references: [string, string][] = []): unknown {
  const { model, submission, shape } = source;
  const fields = withOptions(source, {
    model: model.name,
    prompt: submission.prompt,
    seed: submission.seed,
    duration: shape.seconds,
    ...shape.size,
  });
  const values = new Map([...Object.entries(fields), ...references]);
  return filled(model.workflow ?? CHECKPOINT_WORKFLOW, values);
}

async function uploadReferences(api: Api, context: ProviderContext): Promise<[string, string][]> {
  const placeholders: [string, string][] = [];
  for (const [index, reference] of (await loadReferences(context)).entries()) {
    const file = asFile(reference, `avatars-${context.submission.id}-${index}`);
    const body = formOf({ overwrite: true }, [["image", file]]);
    const { name, subfolder } = await api.read(
      await api.free(`${api.base}/upload/image`, { body }),
      Upload,
    );
    placeholders.push([`reference_${index + 1}`, subfolder ? `${subfolder}/${name}` : name]);
  }
  return placeholders;
}

async function placeInQueue(api: Api, id: string): Promise<"running" | "pending" | undefined> {
  const queue = await api.read(await api.poll(`${api.base}/queue`), Queue);
  if (queue.queue_running.some((entry) => entry[1] === id)) return "running";
  return queue.queue_pending.some((entry) => entry[1] === id) ? "pending" : undefined;
}

function statusOf(api: Api, id: string, { status, outputs }: z.infer<typeof Run>): JobStatus {
  if (status.messages.some(([name]) => name === "execution_interrupted")) {
    return { type: "cancelled", charge: "none" };
  }
  if (status.status_str !== "success") {
    const words = status.messages.flatMap(([, event]) => event.exception_message ?? []);
    return jobFailed(api, words.join("; "), "none");
  }
  const links = Object.values(outputs)
    .flatMap((lists) => Object.values(lists).flat())
    .flatMap((item) => SavedFile.safeParse(item).data ?? [])
    .map((file) => `${api.base}/view?${new URLSearchParams(file)}`);
  return links.length > 0
    ? finished({ id }, links, "")
    : noOutput(api, "none", "no node saved a file");
}

/** The queue is read first: the other way round would miss a job that ends in between. */
async function find(api: Api, id: string): Promise<JobStatus | undefined> {
  if (await placeInQueue(api, id)) return { type: "running", job: { id } };
  const url = `${api.base}/history/${encodeURIComponent(id)}`;
  const run = (await api.read(await api.poll(url), History))[id];
  if (run) return statusOf(api, id, run);
  return dequeued.has(id) ? { type: "cancelled", charge: "none" } : undefined;
}

export const comfyui: Provider = {
  id: "comfyui",
  needs: [["COMFYUI_URL"]],
  models: COMFYUI_MODELS,
  connect,

  objection({ id, kind, workflow }, references) {
    if (!workflow && kind === "video") return `${id} needs a workflow in AVATARS_MODELS.`;
    const text = JSON.stringify(workflow ?? CHECKPOINT_WORKFLOW);
    if (!text.includes("{{prompt}}")) {
      return `The workflow of ${id} needs a {{prompt}} placeholder.`;
    }
    const taken = new Set(text.match(/\{\{reference_\d+\}\}/g)).size;
    const slots = Array.from({ length: references }, (_, index) => `{{reference_${index + 1}}}`);
    if (taken === references && slots.every((slot) => text.includes(slot))) return undefined;
    return (
      `The workflow of ${id} has ${counted(taken, "reference placeholder")}, and a task has ` +
      `${counted(references, "reference")}. Name a model whose workflow in AVATARS_MODELS has ` +
      "one for each: {{reference_1}}, {{reference_2}} and so on."
    );
  },

  inputOf: workflowOf,

  async prepare(context) {
    const { env, submission } = context;
    const api = connect(env);
    const prompt = workflowOf(context, await uploadReferences(api, context));
    return paidCall(
      api,
      "prompt",
      { body: { prompt, prompt_id: submission.id } },
      async (response) => {
        const { prompt_id: id } = await api.read(response, Queued);
        return { type: "running", job: { id } };
      },
    );
  },

  async poll({ env }, { id }) {
    return (await find(connect(env), id)) ?? { type: "denied" };
  },

  async cancel({ env }, { id }) {
    const api = connect(env);
    const place = await placeInQueue(api, id);
    // An old ComfyUI interrupts whichever job is running, so we ask only when that is ours.
    if (place === "running") await api.ask(`${api.base}/interrupt`, { body: { prompt_id: id } });
    if (place !== "pending") return;
    await api.ask(`${api.base}/queue`, { body: { delete: [id] } });
    dequeued.set(id, true);
  },

  async search({ env, submission }) {
    const status = await find(connect(env), submission.id);
    if (status) return { type: "match", status, detail: `ComfyUI has job ${submission.id}.` };
    const detail = `Job ${submission.id} is not in ComfyUI's queue or history, which a restart empties.`;
    return { type: "no_match", detail };
  },
};
