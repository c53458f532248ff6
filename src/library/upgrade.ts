// Rewrites rows that an earlier format stored. A migration runs it, and so does an import.

import type { BatchHeader, Progress } from "../batch/records.ts";
import { isUnknown } from "../billing/attempts.ts";
import { fingerprintOf, guardsUntil } from "../billing/twins.ts";
import { UNSEEN_MS } from "../billing/unseen.ts";
import { isInProgress } from "../contract/states.ts";
import type { Db } from "./db.ts";

const ROWS_AT_A_TIME = 100;

type Row = Record<"seq" | "batch_seq" | "admitted_at", number> &
  Record<"header" | "spec" | "progress", string>;

function upgradeTask(db: Db, row: Row): void {
  const header: BatchHeader = JSON.parse(row.header);
  const progress: Progress = JSON.parse(row.progress);
  const { current } = progress;
  db.run(
    "UPDATE tasks SET fingerprint = ?, guards_until = iif(guards_until IS NULL, NULL, ?) WHERE seq = ?",
    fingerprintOf(header, JSON.parse(row.spec)),
    guardsUntil(progress, null),
    row.seq,
  );
  if (isUnknown(current) || isInProgress(current.state)) {
    const until = row.admitted_at + UNSEEN_MS;
    db.run("UPDATE batches SET unseen_until = ? WHERE seq = ?", until, row.batch_seq);
  }
}

/**
 * Format 2 put a task's settings, as they were spelled, into its fingerprint, and let a dismissed
 * task stop guarding. Tasks that succeeded over a day before the newest was admitted can never be
 * twins again, and are left as they are.
 */
export function upgradeFormat2Rows(db: Db): void {
  const newest = db.value<number | null>("SELECT max(admitted_at) FROM tasks") ?? 0;
  const rowsAfter = (seq: number) =>
    db.all<Row>(
      `SELECT tasks.seq, batch_seq, admitted_at, header, spec, progress
       FROM tasks CROSS JOIN batches ON batches.seq = batch_seq
       WHERE tasks.seq > ? AND (tasks.state <> 'succeeded' OR coalesce(guards_until > ?, TRUE))
       ORDER BY tasks.seq LIMIT ${ROWS_AT_A_TIME}`,
      seq,
      newest,
    );
  for (let rows = rowsAfter(0); rows.length > 0; rows = rowsAfter(rows.at(-1)?.seq ?? 0)) {
    for (const row of rows) upgradeTask(db, row);
  }
}
