import { mkdir } from "node:fs/promises";
import type { Avatars } from "../../client/mod.ts";
import { AvatarsError, counted, type LibraryCopy, type Page } from "../../contract/mod.ts";
import { BackupFolder, pagesIn, SUBFOLDERS } from "../backup/folder.ts";
import { download, fewAtOnce } from "../backup/transfer.ts";
import { connect, type Identity } from "../connection.ts";
import { type Printing, show } from "../print.ts";
import { lockFolder } from "../serve/lock.ts";

/** An export starts over if an asset is deleted during it. What it has fetched is not fetched again. */
const ROUNDS = 5;

async function savePages({ backup }: Avatars, folder: BackupFolder, copy: LibraryCopy) {
  await fewAtOnce(pagesIn({ ...copy, unfiled: [], fingerprints: [] }), async (sha256) => {
    if (await folder.hasPage(sha256)) return;
    if ((await folder.writePage(await backup.page(sha256))) === sha256) return;
    throw new AvatarsError("unavailable", "A page of the export was damaged on its way.");
  });
}

async function saveList(
  folder: BackupFolder,
  list: (cursor?: string) => Promise<Page<unknown>>,
): Promise<string[]> {
  const pages: string[] = [];
  let cursor: string | undefined;
  do {
    const { items, cursor: next } = await list(cursor);
    if (items.length > 0) pages.push(await folder.writePage(Buffer.from(JSON.stringify(items))));
    cursor = next ?? undefined;
  } while (cursor);
  return pages;
}

async function exportRound(avatars: Avatars, folder: BackupFolder, added: { count: number }) {
  const { backup } = avatars;
  const copy = await backup.beginExport();
  try {
    await folder.claimFor(copy.installation);
    await savePages(avatars, folder, copy);
  } finally {
    await backup.endExport();
  }
  const { asset_count } = copy;
  const contents = {
    ...copy,
    unfiled: await saveList(folder, (cursor) => backup.unfiled({ asset_count, cursor })),
    fingerprints: await saveList(folder, (cursor) => backup.fingerprints({ cursor })),
  };
  let originals = 0;
  for (const subfolder of SUBFOLDERS) {
    for await (const listed of folder.originalsIn(contents[subfolder])) {
      originals += listed.length;
      await fewAtOnce(listed, async (original) => {
        if (await download(avatars, folder, subfolder, original)) added.count++;
      });
    }
  }
  const { taken_at } = await folder.commit(contents);
  return { folder: folder.path, taken_at, originals, added: added.count };
}

async function exportWhole(avatars: Avatars, folder: BackupFolder) {
  const added = { count: 0 };
  for (let round = 1; ; round++) {
    try {
      return await exportRound(avatars, folder, added);
    } catch (error) {
      if (!(error instanceof AvatarsError) || error.code !== "not_found") throw error;
      if (round < ROUNDS) continue;
      throw new AvatarsError(
        "unavailable",
        `No consistent backup could be taken in ${ROUNDS} tries, so the folder's last one stands. ` +
          `The service last said: "${error.reason}" If it names an asset that is still listed, delete that.`,
      );
    }
  }
}

export async function exportBackup(location: string, options: Identity & Printing): Promise<void> {
  const avatars = await connect(options);
  const folder = new BackupFolder(location);
  await mkdir(folder.path, { recursive: true, mode: 0o700 });
  await lockFolder(folder.path, "Wait for that to end, or use another folder.");
  show(
    options,
    await exportWhole(avatars, folder),
    ({ taken_at, originals, added }) =>
      `${folder.path} holds ${avatars.url} as of ${taken_at}: ${counted(originals, "original")}, ${added} new.`,
  );
}
