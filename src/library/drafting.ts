// From a request to the batch that it would be: soul applied, references found, tasks priced.

import type { BatchHeader, TaskSpec } from "../batch/records.ts";
import { requestKey } from "../billing/request-ids.ts";
import {
  type AssetFile,
  AvatarsError,
  type CheckedRequest,
  DEFAULTS,
  finalPrompt,
  LIMITS,
  type Soul,
} from "../contract/mod.ts";
import { derivedId } from "../ids.ts";
import { fileOf, referenceRow } from "./assets.ts";
import type { Context } from "./context.ts";
import { requireSoul } from "./souls.ts";

export interface Draft {
  header: BatchHeader;
  specs: TaskSpec[];
}

export type FindReference = (context: Context, id: string) => AssetFile;

export const findReference: FindReference = (context, id) => fileOf(referenceRow(context, id));

function applySoul(soul: Soul | undefined, task: CheckedRequest["tasks"][number]) {
  const { prompt: own, label = null, references: given = [], output_key, ...settings } = task;
  const prompt = finalPrompt(own, soul);
  const ids = [...new Set([...(soul?.references ?? []), ...given])];
  const excess =
    (prompt.length > LIMITS.promptCharacters && `${LIMITS.promptCharacters} characters`) ||
    (ids.length > LIMITS.referencesPerTask && `${LIMITS.referencesPerTask} references`);
  if (excess) {
    throw new AvatarsError(
      "invalid_request",
      `With what the soul "${soul?.name}" adds, a task is over the limit of ${excess}. Cut one of the two.`,
    );
  }
  return { label, prompt, settings, references: ids };
}

export function draftBatch(
  context: Context,
  actor: string,
  request: CheckedRequest,
  find = findReference,
): Draft {
  const id = requestKey(actor, request.request_id);
  const { kind } = request;
  const soul = request.soul === undefined ? undefined : requireSoul(context, request.soul);
  const tasks = request.tasks
    .map((task) => applySoul(soul, task))
    .map((task) => ({ ...task, references: task.references.map((each) => find(context, each)) }));
  const { model, pricesUsd } = context.quote({
    kind,
    model: request.model,
    tasks: tasks.map(({ settings, prompt, references }) => ({ ...settings, prompt, references })),
  });

  return {
    header: {
      id,
      requestId: request.request_id,
      actor,
      kind,
      model,
      soul: soul?.name ?? null,
      package: request.package ?? id,
      createdAt: context.now,
      timeoutSeconds: request.timeout_seconds ?? DEFAULTS.timeoutSeconds,
    },
    specs: tasks.map((task, index) => ({
      id: derivedId("tsk", id, index),
      ...task,
      priceUsd: pricesUsd[index] ?? null,
    })),
  };
}
