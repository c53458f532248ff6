// Small JSON files that only their user may read: tokens, kept requests and receipts.

import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { parseJson, readTextIfThere } from "./text-file.ts";

export async function readPrivate<Value>(path: string): Promise<Value | undefined> {
  const text = await readTextIfThere(path);
  return text === undefined ? undefined : (parseJson(text, path) as Value);
}

export async function writePrivate(path: string, value: unknown): Promise<void> {
  const { default: writeAtomically } = await import("write-file-atomic");
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeAtomically(path, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
}
