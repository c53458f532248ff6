// A model invents a new request id when it retries, so a request is also known by what it asks for.
// Two tasks of one actor are twins if the provider would be sent the same for both.

import { type BatchHeader, chargeOf, type Progress, type TaskSpec } from "../batch/records.ts";
import {
  type Actor,
  AvatarsError,
  type CheckedRequest,
  firstFew,
  hasEnded,
  LIMITS,
} from "../contract/mod.ts";
import { digest } from "../ids.ts";
import {
  type BatchRow,
  batchRow,
  findBatch,
  type TaskRow,
  taskRows,
  tasksWhere,
} from "../library/batches.ts";
import type { Context } from "../library/context.ts";
import type { Draft } from "../library/drafting.ts";
import { DAY } from "../time.ts";
import { requireAcknowledgement, requireOwnerToAcknowledge } from "./actions.ts";
import { emptyReconciliationId, isUnknown } from "./attempts.ts";

const GUARD_MS = DAY;

/** An earlier batch that a request repeats, and the place in it of each of the request's tasks. */
export interface TwinBatch {
  batch: BatchRow;
  taskOrder: number[];
}

function cleanPrompt(prompt: string): string {
  // Guard: spelling does not hide a twin.
  return prompt.replace(/\r\n?/g, "\n").normalize("NFC").trim();
}

/**
 * Finds possible twins in the index. It leaves the settings out: what they come to depends on the
 * catalogue, which a stored fingerprint must outlive.
 */
export function fingerprintOf({ actor, soul, model }: BatchHeader, spec: TaskSpec): string {
  const references = spec.references.map(({ id }) => id).sort();
  return digest([actor, soul, model, cleanPrompt(spec.prompt), references]);
}

/** What the provider would be sent, references apart, whoever asks. */
export function wordingOf(
  context: Context,
  { soul, model, kind }: BatchHeader,
  spec: TaskSpec,
): string {
  const input = context.providerInput({ id: model, kind }, spec);
  return digest([soul, model, cleanPrompt(spec.prompt), input]);
}

/** Until when a task guards against twins. Null while it is open, or its outcome is unknown. */
export function guardsUntil(progress: Progress, acknowledgedAt: number | null): number | null {
  const { current } = progress;
  if (isUnknown(current)) return acknowledgedAt === null ? null : acknowledgedAt + GUARD_MS;
  if (!hasEnded(current.state)) return null;
  // Guard: a task that may have been charged still guards after it ends.
  return chargeOf(progress) === "none" ? 0 : current.since + GUARD_MS;
}

export const isOpen = (task: TaskRow) => task.guards_until === null;

const twinKey = (context: Context, header: BatchHeader, spec: TaskSpec) =>
  fingerprintOf(header, spec) + wordingOf(context, header, spec);

/** The twins of these tasks that still guard, newest first. */
function twinsOf(context: Context, { header, specs }: Draft): TaskRow[] {
  const candidates = tasksWhere(
    context,
    `fingerprint IN (SELECT value FROM json_each(?)) AND coalesce(guards_until > ?, TRUE)
     ORDER BY admitted_at DESC, batch_seq DESC, seq`,
    JSON.stringify(specs.map((spec) => fingerprintOf(header, spec))),
    context.now,
  );
  if (candidates.length === 0) return [];
  const wanted = new Set(specs.map((spec) => twinKey(context, header, spec)));
  return candidates.filter(({ spec }) => wanted.has(twinKey(context, header, spec)));
}

/** Pairs each task of a draft with one of the batch's. Undefined unless none is left over. */
function matchTasks(context: Context, draft: Draft, batch: BatchRow): number[] | undefined {
  const unpaired = taskRows(context, batch).map(({ spec }, place) => ({
    place,
    label: spec.label,
    key: twinKey(context, batch.header, spec),
  }));
  if (unpaired.length !== draft.specs.length) return undefined;
  const order: number[] = [];
  for (const spec of draft.specs) {
    const key = twinKey(context, draft.header, spec);
    const twins = unpaired.filter((task) => task.key === key);
    const match = twins.find(({ label }) => label === spec.label) ?? twins[0];
    if (!match) return undefined;
    order.push(match.place);
    unpaired.splice(unpaired.indexOf(match), 1);
  }
  return order;
}

function alreadyRequested(context: Context, twins: TaskRow[], step: string): AvatarsError {
  const ids = twins.map(({ batch_seq }) => batchRow(context, batch_seq).header.id);
  const named = twins.map(
    ({ spec, progress }, index) =>
      `Task ${spec.id} of batch ${ids[index]} is ${progress.current.state}.`,
  );
  return new AvatarsError(
    "already_requested",
    `Nothing new was made: this repeats work that was already requested. ${firstFew(named, LIMITS.tasksPerBatch)} ${step}`,
    { batch_id: ids[0] },
  );
}

/** The batch that a draft repeats exactly, if any. Refuses a draft that repeats one in part. */
export function findTwinBatch(
  context: Context,
  draft: Draft,
  again: string | undefined,
): TwinBatch | undefined {
  const twins = twinsOf(context, draft);
  // Guard: a twin makes no new batch.
  if (!twins[0]) return undefined;
  const newest = batchRow(context, twins[0].batch_seq);
  const isAnyOpen = twins.some(isOpen);
  // Guard: a new take names the newest twin, and waits for open ones.
  if (again === newest.header.id && !isAnyOpen) return undefined;

  const taskOrder = matchTasks(context, draft, newest);
  if (taskOrder) return { batch: newest, taskOrder };
  const take = `send this request with again: "${newest.header.id}" for a deliberate new take of them all`;
  const step = `Use those tasks and ask only for the rest, or${isAnyOpen ? ", once they have ended," : ""} ${take}.`;
  throw alreadyRequested(context, twins, step);
}

/** Those whose outcome is unknown, with no new take accepted by the owner. */
function unknownTasks(tasks: TaskRow[]): TaskRow[] {
  return tasks.filter((task) => isUnknown(task.progress.current) && task.acknowledged_at === null);
}

/** Records that the owner accepts a new take of these unknown outcomes, which then count as ended. */
export function acknowledgeNewTake(context: Context, caller: Actor, request: CheckedRequest): void {
  if (request.acknowledge === undefined) return;
  requireOwnerToAcknowledge(caller.role);
  const batch = request.again && findBatch(context, request.again);
  const given: (string | undefined)[] = [request.acknowledge].flat();
  for (const { seq, progress } of unknownTasks(batch ? taskRows(context, batch) : [])) {
    if (!given.includes(emptyReconciliationId(progress.current))) continue;
    const values = [context.now, guardsUntil(progress, context.now), seq];
    context.db.run(
      "UPDATE tasks SET acknowledged_at = ?, guards_until = ? WHERE seq = ?",
      ...values,
    );
  }
}

/** A new take in other words, or by another actor, is no twin, but may still buy a picture twice. */
export function requireKnownOutcome(
  context: Context,
  draft: Draft,
  again: string | undefined,
): void {
  const batch = again && findBatch(context, again);
  if (!batch) return;
  const tasks = taskRows(context, batch);
  const prompts = new Set(draft.specs.map(({ prompt }) => cleanPrompt(prompt)));
  const repeated = tasks.filter(({ spec }) => prompts.has(cleanPrompt(spec.prompt)));
  const retaken = repeated.length > 0 ? repeated : tasks;
  for (const task of unknownTasks(retaken)) {
    requireAcknowledgement(task, undefined, { batch_id: again });
  }
  const isOnlyPlan = batch.state === "planned" && !batch.confirmed;
  const unfinished = isOnlyPlan ? [] : retaken.filter(isOpen);
  if (unfinished.length > 0) {
    const step = "A new take must wait for that result: look at it first.";
    throw alreadyRequested(
      context,
      unfinished,
      `${step} For a different picture, leave out again.`,
    );
  }
}

/** A retry must not repeat what another batch has since been asked for, or is still doing. */
export function requireNoRival(context: Context, batch: BatchRow, task: TaskRow): void {
  const isNewer = ({ admitted_at, batch_seq }: TaskRow) =>
    admitted_at === task.admitted_at ? batch_seq > batch.seq : admitted_at > task.admitted_at;
  const rivals = twinsOf(context, { header: batch.header, specs: [task.spec] }).filter(
    (twin) => twin.batch_seq !== batch.seq && (isOpen(twin) || isNewer(twin)),
  );
  if (rivals.length > 0) {
    throw alreadyRequested(context, rivals, "Use that batch instead of retrying this task.");
  }
}
