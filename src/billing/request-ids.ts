// An actor's request id stands for one batch, for good. The Batch object named by the two holds that
// record. The Library's table `requests` has a copy, for an object that has lost or never had its own.

import { AvatarsError, type CheckedRequest } from "../contract/mod.ts";
import { derivedId, digest } from "../ids.ts";
import type { Context } from "../library/context.ts";

export interface RequestRecord {
  /** A new batch's id is the request's key. A twin's is that of the batch that it repeats. */
  batchId: string;
  /** A digest of each field of the request, by its path. */
  fields: Record<string, string>;
  /** For each task of a twin, its place in the batch. Null if the order is the batch's own. */
  taskOrder: number[] | null;
}

const DIGEST_DIGITS = 16;

/** Names the request's Batch object. */
export function requestKey(actor: string, requestId: string): string {
  return derivedId("bat", actor, requestId);
}

/** Only the fields that say what to make. The others may change between two tries of one request. */
export function fieldsOf(request: CheckedRequest): RequestRecord["fields"] {
  const {
    request_id,
    confirm,
    timeout_seconds,
    acknowledge,
    besides,
    look_first,
    tasks,
    ...batch
  } = request;
  const entries = [
    ...Object.entries({ ...batch, "the number of tasks": tasks.length }),
    ...tasks.flatMap(({ output_key, ...task }, index) =>
      Object.entries(task).map(([field, value]) => [`tasks[${index}].${field}`, value] as const),
    ),
  ];
  const given = entries.filter(
    ([, value]) => value !== undefined && JSON.stringify(value) !== "[]",
  );
  return Object.fromEntries(
    given.map(([path, value]) => [path, digest(value).slice(0, DIGEST_DIGITS)]),
  );
}

export function requireSameRequest(
  { batchId, fields }: RequestRecord,
  request: CheckedRequest,
): void {
  const given = fieldsOf(request);
  const differing = Object.keys({ ...fields, ...given }).find(
    (path) => fields[path] !== given[path],
  );
  if (differing === undefined) return;
  throw new AvatarsError(
    "request_conflict",
    `This request id belongs to batch ${batchId}, and ${differing} differs from that request. ` +
      "Read that batch, or, only if you mean a different picture, use a new request id.",
    { batch_id: batchId },
  );
}

export function findRequest({ db }: Context, key: string): RequestRecord | undefined {
  const row = db.first<{ id: string; fields: string; task_order: string | null }>(
    `SELECT batches.id, fields, task_order FROM requests JOIN batches ON seq = batch_seq
     WHERE requests.id = ?`,
    key,
  );
  if (!row) return undefined;
  const taskOrder = JSON.parse(row.task_order ?? "null");
  return { batchId: row.id, fields: JSON.parse(row.fields), taskOrder };
}

export function indexRequest({ db }: Context, key: string, record: RequestRecord): void {
  db.run(
    "INSERT INTO requests SELECT ?, seq, ?, ? FROM batches WHERE id = ?",
    key,
    JSON.stringify(record.fields),
    record.taskOrder && JSON.stringify(record.taskOrder),
    record.batchId,
  );
}

/** A batch's tasks in the order in which a request listed them. */
export function inRequestOrder<Task>(tasks: Task[], order: RequestRecord["taskOrder"]): Task[] {
  return order?.flatMap((place) => tasks[place] ?? []) ?? tasks;
}
