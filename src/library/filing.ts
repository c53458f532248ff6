// Giving stored bytes their identity: a record, parents, a soul, and the protection that follows.

import type { Attempt, BatchHeader, TaskSpec } from "../batch/records.ts";
import { shownCostUsd } from "../billing/cost.ts";
import {
  type Actor,
  type Asset,
  type AssetFile,
  LIMITS,
  type UploadQuery,
} from "../contract/mod.ts";
import { type AssetRow, assetRow, fileOf, getAsset } from "./assets.ts";
import type { Context } from "./context.ts";
import { inheritProtection, mark } from "./protection.ts";
import { addToOutbox } from "./r2-outbox.ts";
import { indexAsset } from "./search.ts";
import { requireSoul, tieToSoul } from "./souls.ts";

/** An upload, and the assets that it is a preview or other copy of. */
export interface Upload extends UploadQuery {
  file: AssetFile;
  sources: string[];
}

function addParents({ db }: Context, child: number, parentIds: string[]): void {
  if (parentIds.length === 0) return;
  db.run(
    `INSERT OR IGNORE INTO lineage
     SELECT seq, ?, key FROM json_each(?) CROSS JOIN assets ON assets.id = value`,
    child,
    JSON.stringify(parentIds),
  );
}

/** Bytes that are known stay the asset that has them, and the new copy is erased. */
export function fileUpload(context: Context, caller: Actor, upload: Upload): Asset {
  const { db, now } = context;
  const { file } = upload;
  const soul = upload.soul === undefined ? null : requireSoul(context, upload.soul).name;
  const known = db.first<AssetRow>(
    "SELECT * FROM assets WHERE sha256 = ? AND deleted_at IS NULL ORDER BY seq LIMIT 1",
    file.sha256,
  );
  if (known && known.id !== file.id) addToOutbox(context, "erase", file.id);
  const seq =
    known?.seq ?? db.insert("assets", { ...fileOf(file), actor: caller.name, created_at: now });

  // A copy that came out byte for byte the same is no descendant.
  const sources = upload.sources.filter((id) =>
    db.has("assets WHERE id = ? AND sha256 <> ?", id, file.sha256),
  );
  addParents(context, seq, sources);
  if (soul) {
    db.run("UPDATE assets SET soul = ? WHERE seq = ? AND soul IS NULL", soul, seq);
    tieToSoul(context, soul, seq, "own");
  }
  indexAsset(context, assetRow(context, known?.id ?? file.id));
  if (upload.protected) mark(context, seq);
  inheritProtection(context, seq);
  return getAsset(context, seq);
}

/** A task's further outputs are numbered from the second. */
export const outputLabel = (label: string, index: number) =>
  index === 0 ? label : `${label}-${index + 1}`;

/** Orders the takes of one label: by task, and then by attempt. */
export const takeNumber = (taskSeq: number, attempt: number) =>
  taskSeq * LIMITS.attemptsPerTask + attempt;

/** Files what an attempt brought in. A repeat changes nothing, also after a deletion. */
export function fileOutputs(
  context: Context,
  header: BatchHeader,
  task: { seq: number; spec: TaskSpec },
  attempt: Attempt,
): void {
  const { db, now } = context;
  const { spec } = task;
  for (const [index, file] of (attempt.files ?? []).entries()) {
    if (db.has("assets WHERE id = ?", file.id)) continue;

    const row = {
      ...fileOf(file),
      created_at: now,
      actor: header.actor,
      soul: header.soul,
      package: header.package,
      label: outputLabel(spec.label ?? spec.id, index),
      take: takeNumber(task.seq, attempt.number),
      model: header.model,
      seed: attempt.seed ?? null,
      cost_usd: index === 0 ? shownCostUsd(spec, attempt) : 0,
      batch_id: header.id,
      task_id: spec.id,
      prompt: spec.prompt,
    };
    const seq = db.insert("assets", row);
    const parentIds = spec.references.map(({ id }) => id);
    addParents(context, seq, parentIds);
    if (header.soul) tieToSoul(context, header.soul, seq, "own");
    if (header.package !== header.id) {
      db.run("INSERT OR IGNORE INTO packages VALUES (?)", header.package);
    }
    indexAsset(context, { ...row, seq });
    // Guard: an output inherits protection.
    if (header.soul || parentIds.length > 0) inheritProtection(context, seq);
  }
}
