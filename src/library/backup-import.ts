// Loading a backup into an empty Library, a page at a time. Every step can be repeated.

import {
  AvatarsError,
  type ImportPlan,
  type ImportProgress,
  messageOf,
  type RowsQuery,
} from "../contract/mod.ts";
import { assetRow } from "./assets.ts";
import { haltTasks } from "./backup-halt.ts";
import { BACKED_UP, type Row, shapeOf, type TableName } from "./backup-tables.ts";
import type { Context } from "./context.ts";
import type { Db, SqlValue } from "./db.ts";
import { LIBRARY_FORMAT } from "./migrations.ts";
import { addToOutbox } from "./r2-outbox.ts";
import { indexAsset } from "./search.ts";
import { upgradeFormat2Rows } from "./upgrade.ts";

interface Import extends ImportProgress {
  id: string;
  plan: ImportPlan;
  /** The agents that this import has added. */
  newcomers: string[];
}

/** The tables that must be empty. Not `actors`: starting a service, or logging in, adds an agent. */
const WORK = BACKED_UP.filter((table) => table !== "actors");

function findImport(db: Db): Import | undefined {
  const record = db.value<string>("SELECT record FROM import");
  return record === undefined ? undefined : JSON.parse(record);
}

function save(db: Db, record: Import): ImportProgress {
  db.run("INSERT OR REPLACE INTO import VALUES (1, ?, ?)", +record.done, JSON.stringify(record));
  return progressOf(record);
}

const progressOf = ({ id, plan, newcomers, ...progress }: Import): ImportProgress => progress;

const unfit = (cause: string) =>
  new AvatarsError("invalid_request", `This backup cannot be imported: ${cause}.`);

export const isImporting = (db: Db) => db.has("import WHERE NOT done");

/** Refuses work during an import, since a half-loaded library would miss twins and protection. */
export function requireNoImport({ db }: Context): void {
  if (!isImporting(db)) return;
  throw new AvatarsError(
    "unavailable",
    "An import into this service is half done. It takes no work until the owner has finished it with `avatars import`.",
  );
}

export function requireImport({ db }: Context, id: string): Import {
  const record = findImport(db);
  if (record?.id === id && !record.done) return record;
  throw new AvatarsError("not_found", "No import of this backup is under way. Begin it again.");
}

/** Names from a backup reach SQL only through here. */
function ourTable(db: Db, { tables }: ImportPlan, name: string) {
  const table = BACKED_UP.find((ours) => ours === name);
  const columns = tables.find((listed) => listed.name === name)?.columns;
  if (!table || !columns) throw unfit(`Avatars has no table ${JSON.stringify(name)}`);
  const known = shapeOf(db, table).columns;
  const stranger = columns.find((column) => !known.includes(column));
  if (stranger === undefined) return { table, columns };
  throw unfit(`the table ${table} has no column ${JSON.stringify(stranger)}`);
}

/** Clears away a half-done import of an earlier backup. */
function startOver(db: Db, { newcomers }: Import): void {
  for (const table of WORK) db.run(`DELETE FROM ${table}`);
  db.run("INSERT INTO asset_words (asset_words) VALUES ('delete-all')");
  db.run(
    "DELETE FROM actors WHERE name IN (SELECT value FROM json_each(?))",
    JSON.stringify(newcomers),
  );
}

export function beginImport({ db }: Context, id: string, plan: ImportPlan): ImportProgress {
  const earlier = findImport(db);
  if (earlier?.id === id) return progressOf(earlier);
  if (plan.library_format > LIBRARY_FORMAT) {
    throw unfit(`a newer Avatars wrote it (format ${plan.library_format}). Upgrade the service`);
  }
  for (const { name } of plan.tables) ourTable(db, plan, name);
  const isHalfDone = earlier?.done === false;
  if (isHalfDone && earlier.plan.installation === plan.installation) startOver(db, earlier);
  else if (isHalfDone || WORK.some((table) => db.has(table))) {
    throw new AvatarsError(
      "request_conflict",
      `This service holds ${isHalfDone ? "half of another installation's backup" : "other work"}, and an import never merges. ` +
        "Import into a new deployment, or into `avatars serve` with a new --state.",
    );
  }
  const progress = { pages_loaded: 0, done: false, kept_tokens: [], halted_tasks: 0 };
  return save(db, { id, plan, newcomers: [], ...progress });
}

/** An agent that is here already keeps its token, and takes its budget and rights from the backup. */
function mergeAgent(db: Db, record: Import, row: Row): Row {
  const name = String(row.name);
  const here = db.first<Row>(
    "DELETE FROM actors WHERE name = ? RETURNING token_hash, revoked_at",
    name,
  );
  if (!here) record.newcomers.push(name);
  else if (here.token_hash !== row.token_hash) record.kept_tokens.push(name);
  return { ...row, ...here };
}

function insert(context: Context, record: Import, table: TableName, given: Row): void {
  const { db } = context;
  const row = table === "actors" ? mergeAgent(db, record, given) : given;
  // Otherwise the alarm would hand the batch to a Batch object before its tasks are halted.
  if (table === "batches") row.offered_at = null;
  const columns = Object.keys(row);
  const marks = columns.map(() => "?");
  db.run(`INSERT INTO ${table} (${columns}) VALUES (${marks})`, ...Object.values(row));
  if (table === "assets" && row.deleted_at === null) {
    indexAsset(context, assetRow(context, String(row.id)));
  }
}

export function importRows(
  context: Context,
  id: string,
  { number, table: name }: RowsQuery,
  rows: SqlValue[][],
): ImportProgress {
  const record = requireImport(context, id);
  if (number < record.pages_loaded) return progressOf(record);
  if (number > record.pages_loaded) throw unfit(`page ${record.pages_loaded} must come next`);
  const { table, columns } = ourTable(context.db, record.plan, name);
  try {
    for (const values of rows) {
      if (values.length !== columns.length) throw unfit(`a row of ${table} is of another length`);
      const row = columns.map((column, index) => [column, values[index]]);
      insert(context, record, table, Object.fromEntries(row));
    }
  } catch (error) {
    if (!messageOf(error).includes("SQLITE_CONSTRAINT")) throw error;
    throw unfit(`a row does not fit the table ${table} (${messageOf(error)})`);
  }
  return save(context.db, { ...record, pages_loaded: number + 1 });
}

export function finishImport(context: Context, id: string): ImportProgress {
  const { db } = context;
  const earlier = findImport(db);
  if (earlier?.id === id && earlier.done) return progressOf(earlier);
  const record = requireImport(context, id);
  const { page_count, taken_at } = record.plan;
  if (record.pages_loaded !== page_count) {
    throw unfit(`${record.pages_loaded} of its ${page_count} pages have arrived`);
  }
  const paths = "SELECT path FROM publications WHERE current AND visibility = 'public'";
  for (const path of db.column<string>(paths)) addToOutbox(context, "point", path);
  // An import that was started over may have brought bytes that have since been deleted.
  const deleted = "SELECT id FROM assets WHERE deleted_at IS NOT NULL";
  for (const assetId of db.column<string>(deleted)) addToOutbox(context, "erase", assetId);
  if (record.plan.library_format < 3) upgradeFormat2Rows(db);
  const halted_tasks = haltTasks(context, Date.parse(taken_at));
  return save(db, { ...record, done: true, halted_tasks });
}
