// The one way to spend money. A request is judged and recorded in a single transaction, so no two
// callers can both be first.

import type { Report, Snapshot } from "../batch/records.ts";
import type { Actor, Batch, CheckedRequest } from "../contract/mod.ts";
import { type BatchRow, batchRow, snapshotOf, type TaskRow, taskRows } from "../library/batches.ts";
import type { Context } from "../library/context.ts";
import { type Draft, draftBatch, type FindReference } from "../library/drafting.ts";
import { addToPackage } from "../library/packages.ts";
import { applyReports } from "../library/reports.ts";
import { insertBatch, requireRoom, restartTimeout } from "../library/starting.ts";
import { isReserved, reserve } from "./ledger.ts";
import { holdOutputs, requireFreeOutputs, requireUndelivered } from "./outputs.ts";
import {
  confirmPlan,
  inheritDialog,
  needsPlan,
  startPlan,
  takeFromConfirmedPlan,
} from "./plans.ts";
import {
  fieldsOf,
  findRequest,
  indexRequest,
  inRequestOrder,
  type RequestRecord,
  requestKey,
  requireSameRequest,
} from "./request-ids.ts";
import { acknowledgeNewTake, findTwinBatch, requireKnownOutcome, requireNoRival } from "./twins.ts";
import { markUnseen, requireNoneUnseen, type Waits } from "./unseen.ts";

export interface Admission {
  record: RequestRecord;
  snapshot: Snapshot;
  isNew: boolean;
  replayed: Batch["replayed"];
}

type Repeat = { repeats: BatchRow; taskOrder: RequestRecord["taskOrder"] };

/** A request is either a new batch, or a repeat of one that exists. */
export type Judgement = { draft: Draft } | Repeat;

/** Says what a request amounts to, or refuses it. It changes nothing. */
export function judge(
  context: Context,
  caller: Actor,
  request: CheckedRequest,
  find?: FindReference,
): Judgement {
  const record = findRequest(context, requestKey(caller.name, request.request_id));
  if (record) {
    requireSameRequest(record, request);
    return judgeRepeat(context, request, batchRow(context, record.batchId), record.taskOrder);
  }
  const draft = draftBatch(context, caller.name, request, find);
  const twin = findTwinBatch(context, draft, request.again);
  if (twin) return judgeRepeat(context, request, twin.batch, twin.taskOrder);
  // Guard: a new take of an unknown outcome needs an acknowledgement.
  requireKnownOutcome(context, draft, request.again);
  // Guard: a file that another batch holds is not paid for again.
  requireFreeOutputs(context, request, { draft });
  return { draft };
}

function judgeRepeat(
  context: Context,
  request: CheckedRequest,
  repeats: BatchRow,
  taskOrder: Repeat["taskOrder"],
): Repeat {
  requireFreeOutputs(context, request, { repeats });
  requireUndelivered(
    context,
    request,
    repeats,
    inRequestOrder(taskRows(context, repeats), taskOrder),
  );
  return { repeats, taskOrder };
}

/** Admits a request whose id is new to its Batch object. */
export function admit(
  context: Context,
  caller: Actor,
  request: CheckedRequest,
  waits: Waits,
): Admission {
  acknowledgeNewTake(context, caller, request);
  const judgement = judge(context, caller, request);
  if ("repeats" in judgement) return joinBatch(context, caller, request, judgement);
  // Guard: a model looks at an unseen batch before it asks for another.
  requireNoneUnseen(context, caller, request, waits);
  const { header, specs } = judgement.draft;
  return createBatch(context, request, judgement.draft, needsPlan([header.kind], specs));
}

/** Answers a request whose Batch object holds its record, and has found the two to agree. */
export function repeat(
  context: Context,
  caller: Actor,
  request: CheckedRequest,
  record: RequestRecord,
): Admission {
  const batch = batchRow(context, record.batchId, caller);
  return joinBatch(
    context,
    caller,
    request,
    judgeRepeat(context, request, batch, record.taskOrder),
  );
}

export function createBatch(
  context: Context,
  request: CheckedRequest,
  draft: Draft,
  isPlan: boolean,
): Admission {
  requireRoom(context);
  const planSeq = takeFromConfirmedPlan(context, draft.header.actor, request);
  const mustWait = isPlan && planSeq === null;
  const batch = insertBatch(context, draft, mustWait ? "planned" : "queued", planSeq);
  const tasks = taskRows(context, batch);
  if (mustWait) {
    inheritDialog(context, batch, [draft]);
  } else {
    reserve(context, batch.header, tasks, 1);
    markUnseen(context, batch.seq);
  }
  holdOutputs(context, request, tasks);
  const record = { batchId: batch.header.id, fields: fieldsOf(request), taskOrder: null };
  indexRequest(context, batch.header.id, record);
  return { record, snapshot: snapshotOf(context, batch), isNew: true, replayed: null };
}

/** Makes nothing new, but gives the earlier batch the repeat's files, package and confirmation. */
export function joinBatch(
  context: Context,
  caller: Actor,
  request: CheckedRequest,
  { repeats: batch, taskOrder }: Repeat,
): Admission {
  const { id, requestId } = batch.header;
  const tasks = inRequestOrder(taskRows(context, batch), taskOrder);
  holdOutputs(context, request, tasks);

  const key = requestKey(caller.name, request.request_id);
  const record = { batchId: id, fields: fieldsOf(request), taskOrder };
  if (!findRequest(context, key)) {
    indexRequest(context, key, record);
    fileUnderPackage(context, request, batch, tasks);
  }

  const planSeq = takeFromConfirmedPlan(context, caller.name, request);
  if (planSeq !== null) startPlan(context, batch, planSeq);
  else if (request.confirm === id) confirmPlan(context, caller, batch, false);
  const snapshot = snapshotOf(context, batchRow(context, batch.seq));
  const isOwn = requestId === request.request_id;
  // These two do get something new: the confirmation that starts a plan, and a request of a joint
  // plan that comes for the batch which the plan has started on its behalf.
  const isStarted = snapshot.confirmed && !batch.confirmed;
  const isCollected = isOwn && (batch.joint_plan ?? batch.plan_seq) !== null && !tasks[0]?.saved;
  const replayed = isOwn ? "request_id" : "twin";
  return { record, snapshot, isNew: false, replayed: isStarted || isCollected ? null : replayed };
}

/** A twin may name another package, or other labels, than the batch that it repeats. */
function fileUnderPackage(
  context: Context,
  request: CheckedRequest,
  batch: BatchRow,
  tasks: TaskRow[],
): void {
  if (!request.package) return;
  for (const [index, task] of tasks.entries()) {
    const label = request.tasks[index]?.label ?? task.spec.label;
    const isFiled = request.package === batch.header.package && label === task.spec.label;
    if (!isFiled) addToPackage(context, request.package, label ?? task.spec.id, task);
  }
}

/** The twin check and the reservation for a task's next attempt. Its Batch object then starts it. */
export function admitRetry(context: Context, batchId: string, report: Report): void {
  applyReports(context, batchId, [report]);
  const batch = batchRow(context, batchId);
  const [task] = taskRows(context, batch, report.taskId);
  // Guard: the task may have moved on since it asked, and would then not act on this answer.
  if (task?.progress.revision !== report.progress.revision) return;
  const attempt = task.progress.current.number + 1;
  // Guard: a retry passes the twin check.
  requireNoRival(context, batch, task);
  // Guard: a retry reserves its money, once.
  if (!isReserved(context, task, attempt)) reserve(context, batch.header, [task], attempt);
  // Guard: an admitted retry guards against twins at once.
  context.db.run(
    "UPDATE tasks SET guards_until = NULL, acknowledged_at = NULL, admitted_at = ? WHERE seq = ?",
    context.now,
    task.seq,
  );
  markUnseen(context, batch.seq);
  restartTimeout(context, batch);
}
