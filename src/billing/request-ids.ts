// The request-id record: which batch an id stands for, and the body that it came with.

import { AvatarsError, type CheckedRequest } from "../contract/mod.ts";
import { digest } from "../ids.ts";
import { batchRow } from "../library/batches.ts";
import type { Context } from "../library/context.ts";

type Fields = Record<string, string>;

const DIGEST_DIGITS = 16;

/** A digest of each field, by its path. `confirm` and `timeout_seconds` are not part of the body. */
function fieldsOf({
  request_id,
  confirm,
  timeout_seconds,
  tasks,
  ...batch
}: CheckedRequest): Fields {
  const entries = [
    ...Object.entries({ ...batch, "the number of tasks": tasks.length }),
    ...tasks.flatMap((task, index) =>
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

/** The `seq` of the batch that this id is bound to. Refuses the id if its body has changed. */
export function findBound(
  context: Context,
  key: string,
  request: CheckedRequest,
): number | undefined {
  const bound = context.db.first<{ batch_seq: number; fields: string }>(
    "SELECT * FROM requests WHERE id = ?",
    key,
  );
  if (!bound) return undefined;
  const before: Fields = JSON.parse(bound.fields);
  const after = fieldsOf(request);
  const differing = Object.keys({ ...before, ...after }).find(
    (path) => before[path] !== after[path],
  );
  if (differing === undefined) return bound.batch_seq;
  const batchId = batchRow(context, bound.batch_seq).header.id;
  throw new AvatarsError(
    "request_conflict",
    `This request id belongs to batch ${batchId}, and ${differing} differs from that request. ` +
      "Read that batch, or, only if you mean a different picture, use a new request id.",
    { batch_id: batchId },
  );
}

export function bind(
  { db }: Context,
  key: string,
  request: CheckedRequest,
  batchSeq: number,
): void {
  db.run("INSERT INTO requests VALUES (?, ?, ?)", key, batchSeq, JSON.stringify(fieldsOf(request)));
}
