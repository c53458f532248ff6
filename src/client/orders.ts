import { AvatarsError } from "../contract/errors.ts";
import { LIMITS } from "../contract/limits.ts";
import type { BatchRequest, TaskRequest } from "../contract/mod.ts";

/** One prompt and what to make of it: how the CLI, the tools and the studio ask. */
export interface Order
  extends Omit<BatchRequest, "tasks">,
    Omit<TaskRequest, "label" | "output_key"> {
  /** One task for each. */
  labels?: string[];
  /** How many variations, of each label if there are any. */
  count?: number;
}

/** A model sees only the prompt, so a label replaces `{label}` in it, or else is added at its end. */
function labelled(task: TaskRequest, label: string): TaskRequest {
  const { prompt } = task;
  if (!prompt.trim()) return { ...task, label };
  const template = prompt.includes("{label}") ? prompt : `${prompt.trimEnd()}\n\n{label}`;
  return { ...task, label, prompt: template.replaceAll("{label}", () => label) };
}

export function requestFor({ labels = [], count = 1, ...order }: Order): BatchRequest {
  const { prompt, references, aspect, size, quality, seed, duration_seconds, options, ...batch } =
    order;
  if (Math.max(1, labels.length) * count > LIMITS.tasksPerBatch) {
    throw new AvatarsError(
      "invalid_request",
      `That is over the limit of ${LIMITS.tasksPerBatch} tasks. Ask for fewer.`,
    );
  }
  const task = { prompt, references, aspect, size, quality, seed, duration_seconds, options };
  const distinct = labels.length > 0 ? labels.map((label) => labelled(task, label)) : [task];
  // With one seed, variations would be the same picture bought several times.
  const vary = (each: TaskRequest, index: number) =>
    seed === undefined ? each : { ...each, seed: seed + index };
  const tasks = distinct.flatMap((each) =>
    Array.from({ length: count }, (_, index) => vary(each, index)),
  );
  return { ...batch, tasks };
}
