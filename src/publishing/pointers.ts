// A pointer in R2 says what a public name shows now. The public route reads nothing else.

import { LRUCache } from "lru-cache";
import type { AssetFile } from "../contract/assets.ts";
import type { MediaType } from "../contract/formats.ts";

/** Well inside the 5 s within which every isolate must stop serving what was withdrawn. */
const TRUSTED_MS = 2_000;
const REMEMBERED_POINTERS = 5_000;
/** A round is lost only to another write that landed, and few are ever under way. */
const MAX_WRITE_ROUNDS = 10;

export interface Pointer {
  sequence: number;
  /** Null once withdrawn. The pointer stays, so that its sequence can turn away a late write. */
  file: AssetFile | null;
}

const remembered = new LRUCache<string, { file: AssetFile | null; readAt: number }>({
  max: REMEMBERED_POINTERS,
});
let writesEnded = 0;

const keyOf = (path: string) => `publications/${path}`;

/** Whether Avatars can remove the metadata of this type. */
export function canBePublic(mediaType: MediaType): boolean {
  return mediaType !== "video/webm";
}

/** Moves `soul/name` forward to `pointer`. It never moves back, however late a write lands. */
export async function writePointer(
  bucket: R2Bucket,
  path: string,
  pointer: Pointer,
): Promise<void> {
  try {
    for (let round = 0; round < MAX_WRITE_ROUNDS; round++) {
      const stored = await bucket.get(keyOf(path));
      // Guard: a pointer never moves back.
      if (stored && (await stored.json<Pointer>()).sequence >= pointer.sequence) return;
      const onlyIf = stored ? { etagMatches: stored.etag } : { etagDoesNotMatch: "*" };
      // Guard: a put that another has overtaken is turned away.
      if (await bucket.put(keyOf(path), JSON.stringify(pointer), { onlyIf })) return;
    }
    throw new Error(`A pointer changed under ${MAX_WRITE_ROUNDS} writes in a row.`);
  } finally {
    remembered.delete(path);
    writesEnded++;
  }
}

/** What is public at `soul/name`, or was at most TRUSTED_MS ago. */
export async function readPointer(bucket: R2Bucket, path: string): Promise<AssetFile | null> {
  const readAt = Date.now();
  const known = remembered.get(path);
  if (known && readAt - known.readAt < TRUSTED_MS) return known.file;

  const writesBefore = writesEnded;
  const stored = await bucket.get(keyOf(path));
  const file = stored && (await stored.json<Pointer>()).file;
  // A read that overlapped a write may hold what that write replaced.
  if (writesEnded === writesBefore) remembered.set(path, { file, readAt });
  return file;
}
