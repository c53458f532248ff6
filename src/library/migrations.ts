import type { Db } from "./db.ts";
import { upgradeFormat2Rows } from "./upgrade.ts";

/**
 * The Library's schema, one entry a version. A released entry never changes: add another.
 * Times are milliseconds since 1970, and `seq` is the order of arrival.
 */
const MIGRATIONS = [
  `
  CREATE TABLE actors (
    name TEXT PRIMARY KEY,
    token_hash TEXT UNIQUE,
    daily_budget_usd REAL,
    may_publish INTEGER NOT NULL,
    revoked_at INTEGER,
    CHECK ((token_hash IS NULL) = (revoked_at IS NOT NULL))
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE batches (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    actor TEXT NOT NULL,
    header TEXT NOT NULL,
    state TEXT NOT NULL,
    pending INTEGER NOT NULL,
    confirmed INTEGER NOT NULL,
    deadline_at INTEGER NOT NULL,
    -- Set until the Batch object is known to have taken the batch, or its confirmation, over.
    offered_at INTEGER
  ) STRICT;
  CREATE INDEX batches_by_actor ON batches (actor);
  CREATE INDEX batches_by_state ON batches (state) WHERE state <> 'succeeded';

  -- Binds a request id, for good, to a batch and to a digest of each field that it came with.
  CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    batch_seq INTEGER NOT NULL,
    fields TEXT NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE tasks (
    seq INTEGER PRIMARY KEY,
    batch_seq INTEGER NOT NULL,
    id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    admitted_at INTEGER NOT NULL,
    -- Null while the task is open.
    guards_until INTEGER,
    state TEXT NOT NULL,
    pending INTEGER NOT NULL,
    progress TEXT NOT NULL,
    spec TEXT NOT NULL,
    UNIQUE (batch_seq, id)
  ) STRICT;
  CREATE INDEX tasks_by_fingerprint ON tasks (fingerprint);

  CREATE TABLE task_references (
    asset_id TEXT NOT NULL,
    task_seq INTEGER NOT NULL,
    PRIMARY KEY (asset_id, task_seq)
  ) STRICT, WITHOUT ROWID;

  -- One row an attempt, in billionths of a dollar, on the day that it was admitted.
  CREATE TABLE ledger (
    task_seq INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    day TEXT NOT NULL,
    reserved INTEGER NOT NULL,
    spent INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    PRIMARY KEY (task_seq, attempt)
  ) STRICT, WITHOUT ROWID;

  -- The ledger's sums, so that a budget check reads a few rows.
  CREATE TABLE spend (
    day TEXT NOT NULL,
    actor TEXT NOT NULL,
    model TEXT NOT NULL,
    reserved INTEGER NOT NULL,
    spent INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    PRIMARY KEY (day, actor, model)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE assets (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    sha256 TEXT NOT NULL,
    marked INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    deleted_at INTEGER,
    media_type TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    width INTEGER,
    height INTEGER,
    duration_seconds REAL,
    actor TEXT NOT NULL,
    soul TEXT,
    package TEXT,
    label TEXT,
    -- Of a label's assets, the one with the highest take is the package's.
    take INTEGER,
    model TEXT,
    seed INTEGER,
    cost_usd REAL,
    batch_id TEXT,
    task_id TEXT,
    prompt TEXT
  ) STRICT;
  CREATE INDEX assets_by_bytes ON assets (sha256);
  CREATE INDEX assets_by_package ON assets (package) WHERE package IS NOT NULL;

  CREATE VIRTUAL TABLE asset_words USING fts5 (
    words, tags, content = '', contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* M* N* S*'"
  );

  CREATE TABLE lineage (
    parent INTEGER NOT NULL,
    child INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (parent, child)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX lineage_by_child ON lineage (child, position);

  -- Protection belongs to bytes, so every asset that has them shares it. It is derived from
  -- marks, souls and lineage.
  CREATE TABLE protected_bytes (sha256 TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

  CREATE TABLE souls (
    name TEXT PRIMARY KEY,
    description TEXT NOT NULL,
    reference_ids TEXT NOT NULL,
    protected INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE soul_assets (
    soul TEXT NOT NULL,
    asset INTEGER NOT NULL,
    -- 'own', or 'reference' for one that is here only as a present or past reference.
    tie TEXT NOT NULL,
    PRIMARY KEY (soul, asset)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX soul_assets_by_asset ON soul_assets (asset);

  -- Only packages that were given a name. The others are named as their batch.
  CREATE TABLE packages (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

  CREATE TABLE publications (
    path TEXT NOT NULL,
    version INTEGER NOT NULL,
    current INTEGER NOT NULL,
    asset INTEGER NOT NULL,
    visibility TEXT NOT NULL,
    actor TEXT NOT NULL,
    published_at INTEGER NOT NULL,
    PRIMARY KEY (path, version)
  ) STRICT, WITHOUT ROWID;
  CREATE UNIQUE INDEX publications_current ON publications (path) WHERE current;
  CREATE INDEX publications_by_asset ON publications (asset) WHERE current;

  -- What R2 has yet to be told.
  CREATE TABLE chores (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    UNIQUE (kind, subject)
  ) STRICT;
  `,
  `
  -- Made by the first export, so that a backup is never overwritten with another installation's.
  CREATE TABLE installation (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

  -- The copy of the Library that an export is fetching.
  CREATE TABLE export_pages (sha256 TEXT PRIMARY KEY, text TEXT NOT NULL) STRICT;

  CREATE TABLE import (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    done INTEGER NOT NULL,
    record TEXT NOT NULL
  ) STRICT;
  `,
  `
  ALTER TABLE actors ADD COLUMN confirmed_by TEXT NOT NULL DEFAULT 'user';

  CREATE INDEX batches_handed_over ON batches (offered_at) WHERE offered_at IS NOT NULL;

  -- Null once the batch's actor has been given its ending.
  ALTER TABLE batches ADD COLUMN unseen_until INTEGER;
  CREATE INDEX batches_unseen ON batches (actor, unseen_until) WHERE unseen_until IS NOT NULL;
  ALTER TABLE batches ADD COLUMN dialog_shown INTEGER NOT NULL DEFAULT 0;
  -- Of a plan that stands for several requests: their total, as JSON.
  ALTER TABLE batches ADD COLUMN joint_plan TEXT;
  -- Of each of those other requests: the batch of that plan.
  ALTER TABLE batches ADD COLUMN plan_seq INTEGER;

  -- Of a twin that listed the batch's tasks in another order: their places in the batch, as JSON.
  ALTER TABLE requests ADD COLUMN task_order TEXT;

  ALTER TABLE tasks ADD COLUMN saved INTEGER NOT NULL DEFAULT 0;
  -- When the owner accepted a new take in spite of this task's unknown outcome.
  ALTER TABLE tasks ADD COLUMN acknowledged_at INTEGER;

  -- The newest task for each output file, and whether it was saved to that very file.
  CREATE TABLE outputs (
    key TEXT PRIMARY KEY,
    task_seq INTEGER NOT NULL,
    saved INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  -- The requests of a joint plan that have yet to become batches.
  CREATE TABLE plan_requests (
    seq INTEGER PRIMARY KEY,
    plan_seq INTEGER NOT NULL,
    id TEXT NOT NULL,
    request TEXT NOT NULL
  ) STRICT;
  CREATE INDEX plan_requests_by_plan ON plan_requests (plan_seq);
  CREATE INDEX plan_requests_by_id ON plan_requests (id);

  -- Tasks that a twin asked for under another package or label.
  CREATE TABLE package_tasks (
    package TEXT NOT NULL,
    label TEXT NOT NULL,
    task_seq INTEGER NOT NULL,
    take INTEGER NOT NULL,
    PRIMARY KEY (package, label, task_seq)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX package_tasks_by_task ON package_tasks (task_seq);
  `,
];

export const LIBRARY_FORMAT = MIGRATIONS.length;

export function migrate(db: Db): void {
  db.run("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY) STRICT");
  const stored = db.value<number | null>("SELECT max(version) FROM migrations") ?? 0;
  if (stored > LIBRARY_FORMAT) {
    throw new Error(`This library was written by a newer Avatars (format ${stored}). Upgrade.`);
  }
  MIGRATIONS.slice(stored).forEach((migration, index) => {
    db.transaction(() => {
      db.run(migration.trim());
      const version = stored + index + 1;
      if (version === 3 && stored > 0) upgradeFormat2Rows(db);
      db.run("INSERT INTO migrations VALUES (?)", version);
    });
  });
}
