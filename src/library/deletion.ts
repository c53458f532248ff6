import { attemptsOf, type Progress, providerOf } from "../batch/records.ts";
import { type Deletion, isInProgress } from "../contract/mod.ts";
import { assetRow, relatives } from "./assets.ts";
import type { Context } from "./context.ts";
import { addToOutbox } from "./r2-outbox.ts";
import { unindexAssets } from "./search.ts";
import { withdraw } from "./versions.ts";

/** A task in progress counts too: the Library's copy of it may be a tick behind. */
function providersSent({ db }: Context, ids: string): string[] {
  const uses = db.all<{ model: string; progress: string }>(
    `SELECT header ->> 'model' AS model, progress FROM task_references
     CROSS JOIN tasks ON tasks.seq = task_seq CROSS JOIN batches ON batches.seq = batch_seq
     WHERE asset_id IN (SELECT value FROM json_each(?))`,
    ids,
  );
  const sent = uses.filter(({ progress }) =>
    attemptsOf(JSON.parse(progress) as Progress).some(
      ({ state, timeline }) =>
        isInProgress(state) || timeline.some((entry) => entry.state === "submitting"),
    ),
  );
  return [...new Set(sent.map(({ model }) => providerOf(model)))].sort();
}

/** Leaves tombstones, which keep the lineage and the protection. */
export function deleteAsset(context: Context, id: string, withDescendants: boolean): Deletion {
  const { db, now } = context;
  const { seq } = assetRow(context, id);
  const seqs = [seq, ...(withDescendants ? relatives(context, seq, "child") : [])];
  const family = "IN (SELECT value FROM json_each(?))";
  const assets = db.column<string>(
    `UPDATE assets SET deleted_at = coalesce(deleted_at, ?) WHERE seq ${family} RETURNING id`,
    now,
    JSON.stringify(seqs),
  );
  const publications = db.column<string>(
    `SELECT path FROM publications WHERE current AND asset ${family}`,
    JSON.stringify(seqs),
  );
  // Guard: deleting withdraws publications.
  for (const path of publications) withdraw(context, path);
  // Guard: deleting erases the bytes.
  for (const assetId of assets) addToOutbox(context, "erase", assetId);
  unindexAssets(context, seqs);
  db.run(
    `UPDATE souls SET reference_ids = (
       SELECT json_group_array(value) FROM json_each(reference_ids)
       CROSS JOIN assets ON assets.id = value WHERE deleted_at IS NULL)
     WHERE name IN (SELECT soul FROM soul_assets WHERE asset ${family})`,
    JSON.stringify(seqs),
  );
  return { assets, publications, providers: providersSent(context, JSON.stringify(assets)) };
}
