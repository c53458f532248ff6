// `protected_bytes` is kept equal to all that can be reached, through children and through equal
// bytes, from a marked asset or from an asset of a protected soul.

import { type Actor, type Asset, AvatarsError, type ProtectionCause } from "../contract/mod.ts";
import { requireOwner } from "./actors.ts";
import { assetRow, getAsset } from "./assets.ts";
import type { Context } from "./context.ts";
import { makePrivate } from "./versions.ts";

/** The hashes in `?1` and all below them, going no further where a hash fails `where`. */
// Guard: protection reaches descendants.
const reach = (where: string) => `
  WITH RECURSIVE reach (sha256) AS (
    SELECT value FROM json_each(?1) WHERE value ${where}
    UNION
    SELECT below.sha256 FROM reach
    CROSS JOIN assets above ON above.sha256 = reach.sha256
    CROSS JOIN lineage ON parent = above.seq
    CROSS JOIN assets below ON below.seq = child
    WHERE below.sha256 ${where})`;

/** Whether asset `a` is protected on its own account, or by a parent. */
const HAS_CAUSE = `(
  a.marked
  OR EXISTS (SELECT 1 FROM soul_assets JOIN souls ON name = soul WHERE asset = a.seq AND protected)
  OR EXISTS (SELECT 1 FROM lineage JOIN assets p ON p.seq = parent
             WHERE child = a.seq AND p.sha256 IN protected_bytes))`;

export function isProtected({ db }: Context, sha256: string): boolean {
  return db.has("protected_bytes WHERE sha256 = ?", sha256);
}

/** Protects these bytes and all that descends from them, and withdraws their public copies. */
export function propagateProtection(context: Context, hashes: string[]): void {
  if (hashes.length === 0) return;
  const { db } = context;
  const reached = db.column<string>(
    `${reach("NOT IN protected_bytes")}
     INSERT INTO protected_bytes SELECT sha256 FROM reach RETURNING sha256`,
    JSON.stringify(hashes),
  );
  const exposed = db.column<string>(
    `SELECT publications.path FROM json_each(?) hash CROSS JOIN assets ON sha256 = hash.value
     CROSS JOIN publications ON asset = seq WHERE current AND visibility = 'public'`,
    JSON.stringify(reached),
  );
  // Guard: protecting withdraws public copies.
  for (const path of exposed) makePrivate(context, path);
}

/** After a cause has gone: frees these bytes and all below, then protects what still has a cause. */
export function recomputeProtection(context: Context, hashes: string[]): void {
  const { db } = context;
  const freed = db.column<string>(
    `${reach("IN protected_bytes")}
     DELETE FROM protected_bytes WHERE sha256 IN reach RETURNING sha256`,
    JSON.stringify(hashes),
  );
  const stillCaused = db.column<string>(
    `SELECT DISTINCT sha256 FROM json_each(?) CROSS JOIN assets a ON sha256 = value WHERE ${HAS_CAUSE}`,
    JSON.stringify(freed),
  );
  // Guard: lifting spares what is protected for another cause.
  propagateProtection(context, stillCaused);
}

/** To be called when an asset has gained a mark, a parent or a soul. */
export function inheritProtection(context: Context, seq: number): void {
  const query = `SELECT sha256 FROM assets a WHERE seq = ? AND ${HAS_CAUSE}`;
  propagateProtection(context, context.db.column<string>(query, seq));
}

export function mark(context: Context, seq: number): void {
  context.db.run("UPDATE assets SET marked = 1 WHERE seq = ?", seq);
  inheritProtection(context, seq);
}

const CAUSES: Record<ProtectionCause["cause"], string> = {
  marked: "the mark on",
  soul: "the soul",
  ancestor: "its parent",
  same_bytes: "having the bytes of",
};

export function whyProtected({ protected_by }: Asset): string {
  return protected_by.map(({ cause, source }) => `${CAUSES[cause]} ${source}`).join(" and ");
}

function lift(context: Context, id: string): Asset {
  const { db } = context;
  const { seq, sha256 } = assetRow(context, id);
  const unmarked = db.column(
    "UPDATE assets SET marked = 0 WHERE sha256 = ? AND marked RETURNING seq",
    sha256,
  );
  // A soul goes on protecting a reference that was taken from it, until this is asked.
  const untied = db.column(
    `DELETE FROM soul_assets WHERE asset = ? AND tie = 'reference' AND NOT EXISTS (
       SELECT 1 FROM souls, json_each(reference_ids) WHERE name = soul AND value = ?) RETURNING soul`,
    seq,
    id,
  );
  recomputeProtection(context, [sha256]);
  const asset = getAsset(context, id);
  if (!asset.protected || unmarked.length + untied.length > 0) return asset;
  throw new AvatarsError(
    "protected",
    `Asset ${id} is protected through ${whyProtected(asset)}. Lift the protection there.`,
  );
}

export function setProtection(context: Context, caller: Actor, id: string, wanted: boolean): Asset {
  if (!wanted) {
    // Guard: only the owner lifts protection.
    requireOwner(caller, "lift protection");
    return lift(context, id);
  }
  mark(context, assetRow(context, id).seq);
  return getAsset(context, id);
}
