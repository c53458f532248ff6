// Storing a batch that billing has admitted, and seeing that its Batch object gets it.

import { type BatchHeader, newAttempt } from "../batch/records.ts";
import { fingerprintOf } from "../billing/twins.ts";
import { AvatarsError } from "../contract/mod.ts";
import { SECOND } from "../time.ts";
import { type BatchRow, batchRow, countInProgress } from "./batches.ts";
import type { Context } from "./context.ts";
import type { Draft } from "./drafting.ts";

const deadlineOf = (header: BatchHeader, now: number) =>
  Math.round(now + header.timeoutSeconds * SECOND);

/** Work that was accepted must not be starved by new work. */
export function requireRoom(context: Context): void {
  const { activeBatchLimit } = context;
  if (countInProgress(context) < activeBatchLimit) return;
  throw new AvatarsError(
    "unavailable",
    `Avatars is at its limit of ${activeBatchLimit} batches in progress, and has not taken this one. Wait a little.`,
  );
}

export function insertBatch(
  context: Context,
  { header, specs }: Draft,
  state: "planned" | "queued",
  planSeq: number | null,
): BatchRow {
  const { db, now } = context;
  const pending = Number(state === "planned");
  const batchSeq = db.insert("batches", {
    id: header.id,
    actor: header.actor,
    header: JSON.stringify(header),
    state: state === "planned" ? state : "in_progress",
    pending,
    confirmed: 0,
    deadline_at: deadlineOf(header, now),
    offered_at: now,
    plan_seq: planSeq,
  });
  for (const spec of specs) {
    const current = newAttempt(1, state, context.newSecret(), now);
    const seq = db.insert("tasks", {
      batch_seq: batchSeq,
      id: spec.id,
      fingerprint: fingerprintOf(header, spec),
      admitted_at: now,
      state,
      pending,
      progress: JSON.stringify({ revision: 0, earlier: [], current }),
      spec: JSON.stringify(spec),
    });
    for (const { id } of spec.references) {
      db.run("INSERT INTO task_references VALUES (?, ?)", id, seq);
    }
  }
  context.scheduleAlarm();
  return batchRow(context, batchSeq);
}

/** `timeout_seconds` counts from the latest start: a confirmation or a retry. */
export function restartTimeout({ db, now }: Context, { header, seq }: BatchRow): void {
  db.run("UPDATE batches SET deadline_at = ? WHERE seq = ?", deadlineOf(header, now), seq);
}

/** Has the alarm bring a confirmed plan to its Batch object, should the caller fail to. */
export function handOver(context: Context, batch: BatchRow): void {
  context.db.run("UPDATE batches SET offered_at = ? WHERE seq = ?", context.now, batch.seq);
  restartTimeout(context, batch);
  context.scheduleAlarm();
}
