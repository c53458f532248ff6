// Reading the Library's copy of each batch.

import {
  type BatchHeader,
  type BatchRecord,
  resultFiles,
  type Snapshot,
  type TaskRecord,
} from "../batch/records.ts";
import { requestKey } from "../billing/request-ids.ts";
import {
  type Actor,
  AvatarsError,
  type BatchQuery,
  type BatchState,
  type Page,
} from "../contract/mod.ts";
import { assetsBy } from "./assets.ts";
import type { Context } from "./context.ts";
import type { SqlValue } from "./db.ts";
import { paged, seqBefore } from "./paging.ts";

export interface BatchRow {
  seq: number;
  header: BatchHeader;
  state: BatchState;
  confirmed: number;
  deadline_at: number;
  unseen_until: number | null;
  dialog_shown: number;
  /** A `JointPlan`, as JSON. */
  joint_plan: string | null;
  /** The batch of the joint plan that started it. */
  plan_seq: number | null;
}

export interface TaskRow extends TaskRecord {
  seq: number;
  fingerprint: string;
  batch_seq: number;
  admitted_at: number;
  /** Until when it guards against twins. Null while it is open. */
  guards_until: number | null;
  acknowledged_at: number | null;
  saved: number;
}

type Stored<Row, Json extends keyof Row> = Omit<Row, Json> & Record<Json, string>;

/** A page of batches ends early past this many tasks, so that its size is bounded. */
const TASKS_A_PAGE = 500;

/** The condition of the index on state, which SQLite uses only if a query repeats it. */
export const UNFINISHED = "state <> 'succeeded'";

export function findBatch({ db }: Context, key: string | number): BatchRow | undefined {
  const column = typeof key === "string" ? "id" : "seq";
  const row = db.first<Stored<BatchRow, "header">>(
    `SELECT * FROM batches WHERE ${column} = ?`,
    key,
  );
  return row && { ...row, header: JSON.parse(row.header) };
}

/** To anyone but its actor and the owner, a batch does not exist. */
export function batchRow(context: Context, key: string | number, caller?: Actor): BatchRow {
  const batch = findBatch(context, key);
  const isHidden = caller?.role === "agent" && caller.name !== batch?.header.actor;
  if (batch && !isHidden) return batch;
  throw new AvatarsError(
    "not_found",
    `There is no batch ${key} of yours. List your batches to find it.`,
  );
}

/** `condition` follows WHERE, and is ours, never a user's. */
export function tasksWhere({ db }: Context, condition: string, ...values: SqlValue[]): TaskRow[] {
  return db
    .all<Stored<TaskRow, "spec" | "progress">>(`SELECT * FROM tasks WHERE ${condition}`, ...values)
    .map((row) => ({ ...row, spec: JSON.parse(row.spec), progress: JSON.parse(row.progress) }));
}

export function taskRows(context: Context, batch: BatchRow, taskId?: string): TaskRow[] {
  return taskId === undefined
    ? tasksWhere(context, "batch_seq = ? ORDER BY seq", batch.seq)
    : tasksWhere(context, "batch_seq = ? AND id = ?", batch.seq, taskId);
}

export function countInProgress({ db }: Context): number {
  return (
    db.value<number>(
      `SELECT count(*) FROM batches WHERE ${UNFINISHED} AND state = 'in_progress'`,
    ) ?? 0
  );
}

function recordOf(context: Context, batch: BatchRow): BatchRecord {
  const tasks = taskRows(context, batch).map(({ spec, progress }) => ({ spec, progress }));
  return { header: batch.header, confirmed: batch.confirmed === 1, tasks };
}

export function batchRecord(context: Context, id: string, caller?: Actor): BatchRecord {
  return recordOf(context, batchRow(context, id, caller));
}

export function snapshotOf(context: Context, batch: BatchRow): Snapshot {
  const record = recordOf(context, batch);
  const files = record.tasks.flatMap(({ progress }) => resultFiles(progress));
  const assets = assetsBy(
    context,
    "id",
    files.map(({ id }) => id),
  );
  return {
    ...record,
    assets,
    pastDeadline: context.now >= batch.deadline_at,
    dialogShown: batch.dialog_shown === 1,
    jointPlan: batch.joint_plan === null ? null : JSON.parse(batch.joint_plan).plan,
  };
}

/** Newest first. The owner sees everyone's. */
export function listSnapshots(context: Context, caller: Actor, query: BatchQuery): Page<Snapshot> {
  const { state, pending, request_id, cursor } = query;
  const filters: [condition: string, ...values: SqlValue[]][] = [["seq < ?", seqBefore(cursor)]];
  if (caller.role === "agent") filters.push(["actor = ?", caller.name]);
  if (state) filters.push(["state = ?", state]);
  if (request_id) {
    const key = requestKey(caller.name, request_id);
    filters.push(["seq = (SELECT batch_seq FROM requests WHERE id = ?)", key]);
  }
  if (pending) filters.push(["pending"]);
  if (pending || (state && state !== "succeeded")) filters.push([UNFINISHED]);
  const rows = context.db.all<{ seq: number; tasks: number }>(
    `SELECT seq, (SELECT count(*) FROM tasks WHERE batch_seq = batches.seq) AS tasks FROM batches
     WHERE ${filters.map(([condition]) => condition).join(" AND ")} ORDER BY seq DESC LIMIT ?`,
    ...filters.flatMap(([, ...values]) => values),
    query.limit + 1,
  );
  let tasks = 0;
  const fitting = rows.filter((row) => {
    tasks += row.tasks;
    return tasks <= TASKS_A_PAGE;
  });
  const limit = Math.min(query.limit, fitting.length);
  return paged(
    rows,
    limit,
    ({ seq }) => seq,
    (shown) => shown.map(({ seq }) => snapshotOf(context, batchRow(context, seq))),
  );
}
