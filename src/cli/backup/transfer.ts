// Moving originals between a service and a folder, a part at a time.

import { appendFile, mkdir, open, rename, rm, stat, truncate } from "node:fs/promises";
import { dirname } from "node:path";
import pLimit from "p-limit";
import type { Avatars } from "../../client/mod.ts";
import { AvatarsError, type Original, PART_BYTES, type PartQuery } from "../../contract/mod.ts";
import { type BackupFolder, hashOfFile, type Subfolder } from "./folder.ts";

const FILES_AT_ONCE = 4;

/** Starts nothing after a failure, and throws it only once all that was started has ended. */
export async function fewAtOnce<Item>(
  items: Item[],
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  const failures: unknown[] = [];
  await pLimit(FILES_AT_ONCE).map(items, async (item) => {
    if (failures.length === 0) await work(item).catch((error) => failures.push(error));
  });
  if (failures.length > 0) throw failures[0];
}

/** Goes on from the last whole part in the file. Says whether the result has the right hash. */
async function fetchInto(partial: string, { backup }: Avatars, original: Original) {
  await appendFile(partial, "");
  const { size } = await stat(partial);
  let offset = size - (size % PART_BYTES);
  await truncate(partial, offset);
  for (; offset < original.bytes; offset += PART_BYTES) {
    await appendFile(partial, await backup.part(original.id, offset), { flush: true });
  }
  const isIntact = (await hashOfFile(partial)) === original.sha256;
  if (!isIntact) await rm(partial);
  return isIntact;
}

/** Says whether it had to be fetched. */
export async function download(
  avatars: Avatars,
  folder: BackupFolder,
  subfolder: Subfolder,
  original: Original,
): Promise<boolean> {
  const path = folder.pathOf(subfolder, original);
  if ((await hashOfFile(path)) === original.sha256) return false;
  const partial = folder.pathOf("partial", original);
  for (const file of [path, partial]) await mkdir(dirname(file), { recursive: true });
  const fetch = () => fetchInto(partial, avatars, original);
  // The first try may have built on damaged parts.
  if (!(await fetch()) && !(await fetch())) {
    throw new AvatarsError(
      "invalid_request",
      `The service's bytes of ${original.id} do not match their hash. Delete that asset, and export again.`,
    );
  }
  await rename(partial, path);
  return true;
}

export async function upload(
  path: string,
  original: Original,
  putPart: (query: PartQuery, bytes: Uint8Array) => Promise<unknown>,
): Promise<void> {
  const file = await open(path);
  const buffer = Buffer.allocUnsafe(Math.min(PART_BYTES, original.bytes));
  try {
    for (let offset = 0; offset < original.bytes; offset += PART_BYTES) {
      const { bytesRead } = await file.read(buffer, 0, buffer.length, offset);
      await putPart({ ...original, offset }, buffer.subarray(0, bytesRead));
    }
  } finally {
    await file.close();
  }
}
