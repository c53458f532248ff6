// The one writer of avatar folders. It touches only files that it wrote and that nobody has changed.

import { lstat, readFile, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { type Copy, MANIFEST, type Manifest, readManifest } from "../../client/folders.ts";
import { type Avatars, everyItem, type Publication } from "../../client/mod.ts";
import { EXTENSIONS } from "../../contract/formats.ts";
import { foldName } from "../../contract/names.ts";
import { legalName, unused } from "../../file-names.ts";
import { connect, type Identity } from "../connection.ts";
import { disk } from "../disk.ts";
import { hashOf } from "../outputs/saving.ts";
import { note, type Printing, show } from "../print.ts";

const DOWNLOADS_AT_ONCE = 6;

type Outcome = "added" | "replaced" | "removed" | "unchanged" | "skipped";

/** A file's hash. A link, or a path that leads out of the folder, never matches one of ours. */
async function hashAt(folder: string, within: string): Promise<string | undefined> {
  const path = join(folder, within);
  if (within.split("/").includes("..") || (await disk.resolve(path)) !== path) return "elsewhere";
  const file = await lstat(path).catch(() => undefined);
  return file && (file.isFile() ? hashOf(await readFile(path)) : "no file");
}

class Folder {
  readonly #avatars: Avatars;
  readonly #path: string;
  readonly #copies: Manifest["files"];

  constructor(avatars: Avatars, path: string, manifest: Manifest | undefined) {
    this.#avatars = avatars;
    this.#path = path;
    this.#copies = manifest?.files ?? {};
  }

  get copies(): [string, Copy][] {
    return Object.entries(this.#copies);
  }

  async put(within: string, { soul, name, version, asset }: Publication): Promise<Outcome> {
    const was = this.#copies[within];
    const there = await hashAt(this.#path, within);
    const isOurs = there !== undefined && there === was?.sha256;
    if (isOurs && was?.asset === asset.id) {
      this.#copies[within] = { ...was, version };
      return "unchanged";
    }
    const bytes = await this.#avatars.assets.convert(asset.id);
    const sha256 = hashOf(bytes);
    // A file with just these bytes is one that an interrupted sync wrote but did not record.
    if (there !== undefined && !isOurs && there !== sha256) return "skipped";
    await disk.write(join(this.#path, within), bytes);
    this.#copies[within] = { soul, name, version, asset: asset.id, sha256 };
    return isOurs ? "replaced" : "added";
  }

  async remove(within: string, { sha256 }: Copy): Promise<Outcome> {
    const there = await hashAt(this.#path, within);
    delete this.#copies[within];
    if (there !== sha256) return there === undefined ? "removed" : "skipped";
    const path = join(this.#path, within);
    await rm(path);
    // This fails, rightly, while the soul's folder holds anything else.
    await rmdir(dirname(path)).catch(() => {});
    return "removed";
  }

  saveManifest(): Promise<void> {
    const files = Object.fromEntries(this.copies.sort(([a], [b]) => (a < b ? -1 : 1)));
    const manifest: Manifest = { format: 1, files };
    return disk.write(join(this.#path, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);
  }
}

/** Each publication by the path of its copy. */
function layOut(publications: Publication[]): Map<string, Publication> {
  const taken = new Set<string>();
  return new Map(
    publications.map((each) => {
      const stem = unused(`${legalName(each.soul)}/${legalName(each.name)}`, taken);
      return [`${stem}.${EXTENSIONS[each.asset.media_type]}`, each];
    }),
  );
}

export async function sync(
  location: string,
  options: Identity & Printing & { soul?: string; private?: boolean },
): Promise<void> {
  const avatars = await connect(options);
  const path = await disk.resolve(location);
  const folder = new Folder(avatars, path, await readManifest(disk, path));
  const soul = options.soul && foldName(options.soul);
  const published = await everyItem((page) => avatars.publications.list({ ...page, soul }));
  const wanted = layOut(
    published.filter(({ visibility }) => options.private || visibility === "public"),
  );
  const stale = folder.copies.filter(
    ([within, copy]) => !wanted.has(within) && (!soul || copy.soul === soul),
  );

  const report: Record<Outcome, string[]> = {
    added: [],
    replaced: [],
    removed: [],
    unchanged: [],
    skipped: [],
  };
  await folder.saveManifest();
  for (const [within, copy] of stale) report[await folder.remove(within, copy)].push(within);
  const limit = pLimit(DOWNLOADS_AT_ONCE);
  const puts = await Promise.allSettled(
    [...wanted].map(([within, publication]) =>
      limit(async () => report[await folder.put(within, publication)].push(within)),
    ),
  );
  await folder.saveManifest();
  for (const within of report.skipped) {
    note(`Left ${within} alone: it is not the file that sync wrote.`);
  }
  const failed = puts.find((put) => put.status === "rejected");
  if (failed) throw failed.reason;
  const counts = Object.entries(report).map(([outcome, files]) => `${files.length} ${outcome}`);
  show(options, { folder: path, ...report }, () => `${path}: ${counts.join(", ")}`);
}
