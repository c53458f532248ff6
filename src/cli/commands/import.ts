import type { Avatars } from "../../client/mod.ts";
import {
  type BackupManifest,
  counted,
  Fingerprints,
  type ImportProgress,
} from "../../contract/mod.ts";
import { BackupFolder, pagesIn, SUBFOLDERS } from "../backup/folder.ts";
import { fewAtOnce, upload } from "../backup/transfer.ts";
import { connect, type Identity } from "../connection.ts";
import { type Printing, show } from "../print.ts";

type Target = ReturnType<Avatars["backup"]["importOf"]>;

async function verify(folder: BackupFolder, manifest: BackupManifest): Promise<void> {
  await fewAtOnce(pagesIn(manifest), (page) => folder.requireIntact(folder.pagePath(page), page));
  for (const subfolder of SUBFOLDERS) {
    for await (const originals of folder.originalsIn(manifest[subfolder])) {
      await fewAtOnce(originals, (original) =>
        folder.requireIntact(folder.pathOf(subfolder, original), original.sha256),
      );
    }
  }
}

async function sendFiles(target: Target, folder: BackupFolder, manifest: BackupManifest) {
  for (const subfolder of SUBFOLDERS) {
    for await (const originals of folder.originalsIn(manifest[subfolder])) {
      const missing = new Set(await target.missing(originals.map(({ id }) => id)));
      await fewAtOnce(
        originals.filter(({ id }) => missing.has(id)),
        (original) => upload(folder.pathOf(subfolder, original), original, target.putPart),
      );
    }
  }
  for (const page of manifest.fingerprints) {
    await target.putFingerprints(await folder.readList(page, Fingerprints));
  }
}

/** Says whether anything was left to send. */
async function send(target: Target, folder: BackupFolder, manifest: BackupManifest) {
  const { installation, library_format, taken_at, tables } = manifest;
  const pages = tables.flatMap(({ name, pages }) => pages.map((sha256) => ({ name, sha256 })));
  const { done, pages_loaded } = await target.begin({
    installation,
    library_format,
    taken_at,
    tables: tables.map(({ name, columns }) => ({ name, columns })),
    page_count: pages.length,
  });
  if (done) return false;
  for (const [number, { name, sha256 }] of [...pages.entries()].slice(pages_loaded)) {
    await target.putRows({ number, table: name, sha256 }, await folder.readPage(sha256));
  }
  await sendFiles(target, folder, manifest);
  return true;
}

function remarks({ halted_tasks, kept_tokens }: ImportProgress): string[] {
  const halted = `${counted(halted_tasks, "task")} in progress at that time will not go on unasked: find them with \`avatars list --owner --state needs_attention\`, and reconcile them.`;
  const kept = `These agents keep the token that they had here, not the backup's: ${kept_tokens.join(", ")}.`;
  return [...(halted_tasks > 0 ? [halted] : []), ...(kept_tokens.length > 0 ? [kept] : [])];
}

export async function importBackup(location: string, options: Identity & Printing): Promise<void> {
  const avatars = await connect(options);
  const folder = new BackupFolder(location);
  const manifest = await folder.readManifest();
  await verify(folder, manifest);
  const target = avatars.backup.importOf(manifest.checksum);
  const changed = await send(target, folder, manifest);
  const progress = await target.finish();
  const { taken_at } = manifest;
  const { halted_tasks, kept_tokens } = progress;
  const headline = changed
    ? `${avatars.url} now holds the backup of ${taken_at}.`
    : `${avatars.url} has already imported the backup of ${taken_at}. Nothing was changed.`;
  show(options, { url: avatars.url, taken_at, changed, halted_tasks, kept_tokens }, () =>
    [headline, ...remarks(progress)].join("\n"),
  );
}
