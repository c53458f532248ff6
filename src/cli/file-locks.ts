// Commands that run at the same time lock the files that they share.

import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { lock } from "proper-lockfile";
import { SECOND } from "../time.ts";

/** The wait, some 25 s, outlasts the lock of a command that was killed. */
const LOCKING = {
  realpath: false,
  stale: 3 * SECOND,
  update: SECOND,
  retries: { retries: 500, minTimeout: 5, maxTimeout: 50, randomize: true },
  // A command that stalled and lost its lock must still see its paid request through.
  onCompromised() {},
};

/** Holds `{path}.lock` for each path while `work` runs. */
export async function withLocks<T>(paths: string[], work: () => Promise<T>): Promise<T> {
  const releases: (() => Promise<void>)[] = [];
  try {
    // One order for all, so that no two wait for each other.
    for (const path of new Set(paths.toSorted())) {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      releases.push(await lock(path, LOCKING));
    }
    return await work();
  } finally {
    await Promise.allSettled(releases.map((release) => release()));
  }
}
