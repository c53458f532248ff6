import { attemptsOf, resultFiles } from "../batch/records.ts";
import {
  type Actor,
  AvatarsError,
  foldName,
  nameFromLabel,
  type Package,
  type PackageSummary,
  type Page,
  type PageQuery,
  type Publication,
  type Visibility,
} from "../contract/mod.ts";
import { assetRow, assetsBy } from "./assets.ts";
import type { TaskRow } from "./batches.ts";
import type { Context } from "./context.ts";
import { outputLabel, takeNumber } from "./filing.ts";
import { paged } from "./paging.ts";
import { publish } from "./publications.ts";
import { indexAsset } from "./search.ts";

interface Take {
  seq: number;
  label: string;
  take: number;
}

/** Puts a task's results in a package besides its batch's own, as the newest take of `label`. */
export function addToPackage(context: Context, name: string, label: string, task: TaskRow): void {
  const { db } = context;
  const nextTask = 1 + (db.value<number>("SELECT max(seq) FROM tasks") ?? 0);
  const values = [name, label, task.seq, takeNumber(nextTask, 0)];
  db.run("INSERT OR REPLACE INTO package_tasks VALUES (?, ?, ?, ?)", ...values);
  db.run("INSERT OR IGNORE INTO packages VALUES (?)", name);
  for (const { id } of resultFiles(task.progress)) {
    const asset = assetRow(context, id);
    if (asset.deleted_at === null) indexAsset(context, asset);
  }
}

function addedTakes({ db }: Context, name: string): Take[] {
  const added = db.all<{ label: string; take: number; progress: string }>(
    `SELECT label, take, progress FROM package_tasks JOIN tasks ON seq = task_seq WHERE package = ?`,
    name,
  );
  return added.flatMap(({ label, take, progress }) =>
    attemptsOf(JSON.parse(progress)).flatMap(({ files = [] }) =>
      files.flatMap(({ id }, index) =>
        db
          .column<number>("SELECT seq FROM assets WHERE id = ? AND deleted_at IS NULL", id)
          .map((seq) => ({ seq, label: outputLabel(label, index), take })),
      ),
    ),
  );
}

/** Each label's newest take, in the order in which the labels first came. */
function newestTakes(context: Context, name: string): Take[] {
  const own = context.db.all<Take>(
    "SELECT seq, label, take FROM assets WHERE package = ? AND deleted_at IS NULL",
    name,
  );
  const takes = [...own, ...addedTakes(context, name)].sort(
    (a, b) => a.take - b.take || a.seq - b.seq,
  );
  return [...new Map(takes.map((take) => [foldName(take.label), take])).values()];
}

const assetsOf = (context: Context, takes: Take[]) =>
  assetsBy(
    context,
    "seq",
    takes.map(({ seq }) => seq),
  );

export function getPackage(context: Context, name: string): Package {
  const takes = newestTakes(context, name);
  const assets = assetsOf(context, takes);
  if (assets.length === 0) {
    throw new AvatarsError(
      "not_found",
      `There is no package "${name}" with anything in it. List the packages.`,
    );
  }
  return {
    name,
    items: assets.map((asset, index) => ({ label: takes[index]?.label ?? asset.id, asset })),
  };
}

export function listPackages(
  context: Context,
  { cursor = "", limit }: PageQuery,
): Page<PackageSummary> {
  const names = context.db.column<string>(
    "SELECT name FROM packages WHERE name > ? ORDER BY name LIMIT ?",
    cursor,
    limit + 1,
  );
  return paged(names, limit, String, (shown) =>
    shown.flatMap((name) => {
      const takes = newestTakes(context, name);
      return assetsOf(context, takes.slice(0, 1)).map((cover) => ({
        name,
        labels: takes.length,
        cover,
      }));
    }),
  );
}

/** Publishes every label, or none. */
export function publishPackage(
  context: Context,
  caller: Actor,
  packageName: string,
  { soul, visibility }: { soul?: string; visibility: Visibility },
): Page<Publication> {
  const labelAt = new Map<string, string>();
  const items = getPackage(context, packageName).items.map(({ label, asset }) => {
    const address = {
      soul: soul ?? asset.soul ?? packageName,
      name: nameFromLabel(label) || asset.id,
    };
    const path = `${address.soul}/${address.name}`;
    if (labelAt.has(path)) {
      throw new AvatarsError(
        "invalid_request",
        `The labels "${labelAt.get(path)}" and "${label}" would both be ${path}. Publish them one by one.`,
      );
    }
    labelAt.set(path, label);
    return publish(context, caller, address, { asset: asset.id, visibility });
  });
  return { items, cursor: null };
}
