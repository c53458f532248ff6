// Writing results. Each file that Avatars writes gets a receipt, so that it can later be told from a
// file of the user's, which is never overwritten without a copy.

import { createHash } from "node:crypto";
import { constants, copyFile, readFile } from "node:fs/promises";
import { extname } from "node:path";
import { type Asset, type Avatars, Files } from "../../client/mod.ts";
import { digest } from "../../ids.ts";
import { disk } from "../disk.ts";
import { homePath } from "../home.ts";
import { readPrivate, writePrivate } from "../private-files.ts";
import { isMissing } from "../text-file.ts";

export interface FileReceipt {
  path: string;
  /** Of the file as written. */
  sha256: string;
  assetId?: string;
  batchId?: string | null;
  model?: string | null;
  /** Of the request that asked for it, if one did. */
  fingerprint?: string;
}

export const hashOf = (bytes: Uint8Array | string) =>
  createHash("sha256").update(bytes).digest("hex");

/** Each receipt is filed twice: under its asset id and under its path. */
const fileFor = (key: string) => homePath("receipts", `${digest(key).slice(0, 32)}.json`);

async function keepReceipt(receipt: FileReceipt): Promise<FileReceipt> {
  const keys = [receipt.path, receipt.assetId ?? []].flat();
  await Promise.all(keys.map((key) => writePrivate(fileFor(key), receipt)));
  return receipt;
}

export const receiptFor = (assetIdOrPath: string) =>
  readPrivate<FileReceipt>(fileFor(assetIdOrPath));

/** The receipt for a path, if the file there is still the one that was written. */
export async function inPlaceAt(path: string): Promise<FileReceipt | undefined> {
  const receipt = await receiptFor(path);
  const bytes = receipt && (await readFile(path).catch(() => undefined));
  return bytes && hashOf(bytes) === receipt.sha256 ? receipt : undefined;
}

/** Named as image skills name theirs: `cat-backup-20270102-154500.png`. */
async function backUp(path: string): Promise<string> {
  const stamp = new Date()
    .toISOString()
    .replace(/[-:]|\..*/g, "")
    .replace("T", "-");
  const stem = `${path.slice(0, path.length - extname(path).length)}-backup-${stamp}`;
  for (let count = 1; ; count++) {
    const copy = `${stem}${count > 1 ? `-${count}` : ""}${extname(path)}`;
    try {
      await copyFile(path, copy, constants.COPYFILE_EXCL);
      return copy;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
  }
}

type Tell = (note: string) => void;

async function overwrite(path: string, data: Uint8Array | string, tell: Tell): Promise<void> {
  const before = await readFile(path).then(hashOf, (error) => {
    if (!isMissing(error)) throw error;
  });
  if (before && before !== hashOf(data) && before !== (await receiptFor(path))?.sha256) {
    tell(`Avatars did not make the file at ${path}, so it kept a copy: ${await backUp(path)}`);
  }
  await disk.write(path, data);
}

export async function saveBytes(path: string, bytes: Uint8Array, tell: Tell): Promise<void> {
  await overwrite(path, bytes, tell);
  await keepReceipt({ path, sha256: hashOf(bytes) });
}

export async function saveAsset(
  avatars: Avatars,
  asset: Asset,
  { output, fingerprint }: { output: string; fingerprint?: string },
  tell: Tell,
): Promise<FileReceipt> {
  const files = new Files(avatars, { ...disk, write: (path, data) => overwrite(path, data, tell) });
  const { path, bytes } = await files.save(asset, output);
  const { id: assetId, batch_id: batchId, model } = asset;
  return keepReceipt({ path, sha256: hashOf(bytes), assetId, batchId, model, fingerprint });
}
