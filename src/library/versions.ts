// The only code that changes publications. Each change queues an update of R2's pointer.

import type { Visibility } from "../contract/mod.ts";
import type { Context } from "./context.ts";
import { addToOutbox } from "./r2-outbox.ts";

export interface VersionRow {
  /** `soul/name`. */
  path: string;
  version: number;
  asset: number;
  visibility: Visibility;
  actor: string;
  published_at: number;
}

export function currentVersion({ db }: Context, path: string): VersionRow | undefined {
  return db.first<VersionRow>("SELECT * FROM publications WHERE path = ? AND current", path);
}

/** The bounds, both left out, of the paths under a soul: "0" is the character after "/". */
export function pathsUnder(soul: string): [string, string] {
  return [`${soul}/`, `${soul}0`];
}

/** Ends a publication. Its history stays. */
export function withdraw(context: Context, path: string): void {
  const was = context.db.value<Visibility>(
    "UPDATE publications SET current = 0 WHERE path = ? AND current RETURNING visibility",
    path,
  );
  if (was === "public") addToOutbox(context, "point", path);
}

export function addVersion(
  context: Context,
  { path, asset, visibility, actor }: Omit<VersionRow, "version" | "published_at">,
): VersionRow {
  const { db, now } = context;
  withdraw(context, path);
  const version =
    1 +
    (db.value<number | null>("SELECT max(version) FROM publications WHERE path = ?", path) ?? 0);
  db.run(
    "INSERT INTO publications VALUES (?, ?, 1, ?, ?, ?, ?)",
    path,
    version,
    asset,
    visibility,
    actor,
    now,
  );
  if (visibility === "public") addToOutbox(context, "point", path);
  return { path, version, asset, visibility, actor, published_at: now };
}

/** Takes a publication off the public route, while copies of it can still be traced to it. */
export function makePrivate(context: Context, path: string): void {
  const current = currentVersion(context, path);
  if (current?.visibility === "public") addVersion(context, { ...current, visibility: "private" });
}
