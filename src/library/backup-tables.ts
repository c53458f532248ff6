import type { Db, SqlValue } from "./db.ts";

/**
 * The tables that a backup holds, in the order of loading: an asset is indexed for search as it
 * arrives, under the souls and packages that came before it.
 */
export const BACKED_UP = [
  "actors",
  "batches",
  "requests",
  "tasks",
  "task_references",
  "outputs",
  "plan_requests",
  "package_tasks",
  "ledger",
  "spend",
  "souls",
  "soul_assets",
  "assets",
  "lineage",
  "protected_bytes",
  "packages",
  "publications",
] as const;

export type TableName = (typeof BACKED_UP)[number];

export type Row = Record<string, SqlValue>;

export function shapeOf(db: Db, table: TableName): { columns: string[]; key: string[] } {
  const all = db.all<{ name: string; pk: number }>(`PRAGMA table_info(${table})`);
  const key = all.filter(({ pk }) => pk > 0).sort((a, b) => a.pk - b.pk);
  return { columns: all.map(({ name }) => name), key: key.map(({ name }) => name) };
}
