// The one gate to spending money. The request id, the twins and the budget are judged in a single
// transaction, so no two callers can both be first.

import {
  type BatchHeader,
  type BatchRecord,
  newAttempt,
  PLAN_LIFE_MS,
  type Report,
} from "../batch/mod.ts";
import { type Actor, AvatarsError, type Batch, type CheckedRequest } from "../contract/mod.ts";
import {
  type BatchRow,
  batchRow,
  recordOf,
  requestKey,
  taskRows,
  UNFINISHED,
} from "../library/batches.ts";
import type { Context } from "../library/context.ts";
import { type Draft, draftBatch } from "../library/drafting.ts";
import { applyReports } from "../library/reports.ts";
import { SECOND } from "../time.ts";
import { isReserved, reserve } from "./ledger.ts";
import { bind, findBound } from "./request-ids.ts";
import { findTwinBatch, fingerprintOf, requireNoRival } from "./twins.ts";

export interface Admission {
  record: BatchRecord;
  isNew: boolean;
  replayed: Batch["replayed"];
}

const deadlineOf = (header: BatchHeader, now: number) =>
  Math.round(now + header.timeoutSeconds * SECOND);

/** Work that was accepted must not be starved by new work. */
function requireRoom({ db, activeBatchLimit }: Context): void {
  const active = db.value<number>(
    `SELECT count(*) FROM batches WHERE ${UNFINISHED} AND state = 'in_progress'`,
  );
  if ((active ?? 0) < activeBatchLimit) return;
  throw new AvatarsError(
    "unavailable",
    `Avatars is at its limit of ${activeBatchLimit} batches in progress, and has not taken this one. Wait a little.`,
  );
}

function create(
  context: Context,
  { header, specs, needsPlan }: Draft,
  fingerprints: string[],
): number {
  const { db, now } = context;
  requireRoom(context);
  const state = needsPlan ? "planned" : "queued";
  const pending = Number(needsPlan);
  const batchSeq = db.insert("batches", {
    id: header.id,
    actor: header.actor,
    header: JSON.stringify(header),
    state: needsPlan ? "planned" : "in_progress",
    pending,
    confirmed: 0,
    deadline_at: deadlineOf(header, now),
    offered_at: now,
  });
  const tasks = specs.map((spec, index) => {
    const progress = {
      revision: 0,
      earlier: [],
      current: newAttempt(1, state, context.newSecret(), now),
    };
    const seq = db.insert("tasks", {
      batch_seq: batchSeq,
      id: spec.id,
      fingerprint: fingerprints[index] ?? null,
      admitted_at: now,
      state,
      pending,
      progress: JSON.stringify(progress),
      spec: JSON.stringify(spec),
    });
    for (const { id } of spec.references) {
      db.run("INSERT INTO task_references VALUES (?, ?)", id, seq);
    }
    return { seq, spec };
  });
  if (!needsPlan) reserve(context, header, tasks, 1);
  context.scheduleAlarm();
  return batchSeq;
}

/** Reserves a plan's money. The Batch object then starts its tasks. A repeat changes nothing. */
function confirm(context: Context, batch: BatchRow): BatchRecord {
  const { db, now } = context;
  const { header } = batch;
  if (batch.state !== "planned" || batch.confirmed || now - header.createdAt >= PLAN_LIFE_MS) {
    return recordOf(context, batch);
  }
  requireRoom(context);
  const planned = taskRows(context, batch).filter(
    ({ progress }) => progress.current.state === "planned",
  );
  reserve(context, header, planned, 1);
  db.run(
    "UPDATE batches SET confirmed = 1, offered_at = ?, deadline_at = ? WHERE seq = ?",
    now,
    deadlineOf(header, now),
    batch.seq,
  );
  context.scheduleAlarm();
  return recordOf(context, { ...batch, confirmed: 1 });
}

export function confirmBatch(context: Context, caller: Actor, id: string): BatchRecord {
  return confirm(context, batchRow(context, id, caller));
}

function replay(context: Context, request: CheckedRequest, seq: number): Admission {
  const batch = batchRow(context, seq);
  const { id, requestId } = batch.header;
  const record = request.confirm === id ? confirm(context, batch) : recordOf(context, batch);
  // The confirmation that starts a plan does make something new, so it is no replay.
  if (record.confirmed && !batch.confirmed) return { record, isNew: false, replayed: null };
  return {
    record,
    isNew: false,
    replayed: requestId === request.request_id ? "request_id" : "twin",
  };
}

export function admit(context: Context, caller: Actor, request: CheckedRequest): Admission {
  const id = requestKey(caller, request.request_id);
  const bound = findBound(context, id, request);
  if (bound !== undefined) return replay(context, request, bound);

  const draft = draftBatch(context, id, caller.name, request);
  const fingerprints = draft.specs.map((spec) => fingerprintOf(draft.header, spec));
  const twin = findTwinBatch(context, fingerprints, request.again);
  const seq = twin ?? create(context, draft, fingerprints);
  bind(context, id, request, seq);
  if (twin !== undefined) return replay(context, request, twin);
  return { record: recordOf(context, batchRow(context, seq)), isNew: true, replayed: null };
}

/** The same two checks for a task's next attempt. The Batch object then starts it. */
export function admitRetry(context: Context, batchId: string, report: Report): void {
  const { db, now } = context;
  applyReports(context, batchId, [report]);
  const batch = batchRow(context, batchId);
  const [task] = taskRows(context, batch, report.taskId);
  // The task has moved on since it asked, so its Batch object will not act on this answer.
  if (task?.progress.revision !== report.progress.revision) return;
  const attempt = task.progress.current.number + 1;
  requireNoRival(context, batch.seq, task);
  if (!isReserved(context, task, attempt)) reserve(context, batch.header, [task], attempt);
  db.run("UPDATE tasks SET guards_until = NULL, admitted_at = ? WHERE seq = ?", now, task.seq);
  db.run(
    "UPDATE batches SET deadline_at = ? WHERE seq = ?",
    deadlineOf(batch.header, now),
    batch.seq,
  );
}
