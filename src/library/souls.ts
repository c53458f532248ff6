import {
  type Actor,
  AvatarsError,
  type Page,
  type PageQuery,
  type Soul,
  type SoulChange,
} from "../contract/mod.ts";
import { requireOwner } from "./actors.ts";
import { assetRow, referenceRow } from "./assets.ts";
import type { Context } from "./context.ts";
import { paged } from "./paging.ts";
import { propagateProtection, recomputeProtection } from "./protection.ts";
import { indexAsset } from "./search.ts";
import { makePrivate, pathsUnder } from "./versions.ts";

interface SoulRow {
  name: string;
  description: string;
  reference_ids: string;
  protected: number;
}

function toSoul({ name, description, reference_ids, ...row }: SoulRow): Soul {
  return {
    name,
    description,
    references: JSON.parse(reference_ids),
    protected: row.protected === 1,
  };
}

export function findSoul({ db }: Context, name: string): Soul | undefined {
  const row = db.first<SoulRow>("SELECT * FROM souls WHERE name = ?", name);
  return row && toSoul(row);
}

function unknownSoul(code: "not_found" | "invalid_request", name: string): never {
  throw new AvatarsError(
    code,
    `There is no soul "${name}". Check its spelling, or define it first.`,
  );
}

export function getSoul(context: Context, name: string): Soul {
  return findSoul(context, name) ?? unknownSoul("not_found", name);
}

/** A soul that a request names in passing. */
export function requireSoul(context: Context, name: string): Soul {
  return findSoul(context, name) ?? unknownSoul("invalid_request", name);
}

export function listSouls({ db }: Context, { cursor = "", limit }: PageQuery): Page<Soul> {
  const rows = db.all<SoulRow>(
    "SELECT * FROM souls WHERE name > ? ORDER BY name LIMIT ?",
    cursor,
    limit + 1,
  );
  return paged(
    rows,
    limit,
    ({ name }) => name,
    (shown) => shown.map(toSoul),
  );
}

export function tieToSoul(
  { db }: Context,
  soul: string,
  seq: number,
  tie: "own" | "reference",
): void {
  db.run(
    "INSERT INTO soul_assets VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET tie = 'own' WHERE excluded.tie = 'own'",
    soul,
    seq,
    tie,
  );
}

function changeReferences(context: Context, before: Soul, after: Soul): void {
  for (const id of after.references.filter((id) => !before.references.includes(id))) {
    const asset = referenceRow(context, id);
    tieToSoul(context, after.name, asset.seq, "reference");
    indexAsset(context, asset);
  }
  // Removing a reference from a protected soul must not lift its protection.
  if (after.protected) return;
  for (const id of before.references.filter((id) => !after.references.includes(id))) {
    const asset = assetRow(context, id);
    context.db.run(
      "DELETE FROM soul_assets WHERE soul = ? AND asset = ? AND tie = 'reference'",
      after.name,
      asset.seq,
    );
    if (asset.deleted_at === null) indexAsset(context, asset);
  }
}

function hashesOf({ db }: Context, soul: string): string[] {
  return db.column(
    "SELECT sha256 FROM soul_assets CROSS JOIN assets ON seq = asset WHERE soul_assets.soul = ?",
    soul,
  );
}

export function putSoul(context: Context, caller: Actor, name: string, change: SoulChange): Soul {
  const { db } = context;
  const before = findSoul(context, name) ?? {
    name,
    description: "",
    references: [],
    protected: false,
  };
  const soul = {
    name,
    description: change.description ?? before.description,
    references: [...new Set(change.references ?? before.references)],
    protected: change.protected ?? before.protected,
  };
  const isLifted = before.protected && !soul.protected;
  if (isLifted) requireOwner(caller, "lift a soul's protection");

  const references = JSON.stringify(soul.references);
  db.run(
    "INSERT OR REPLACE INTO souls VALUES (?, ?, ?, ?)",
    name,
    soul.description,
    references,
    Number(soul.protected),
  );
  if (isLifted) recomputeProtection(context, hashesOf(context, name));
  changeReferences(context, before, soul);
  if (soul.protected) {
    propagateProtection(context, hashesOf(context, name));
    const paths = db.column<string>(
      "SELECT path FROM publications WHERE current AND path > ? AND path < ?",
      ...pathsUnder(name),
    );
    for (const path of paths) makePrivate(context, path);
  }
  return soul;
}
