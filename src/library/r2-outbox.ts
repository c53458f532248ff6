// The Library and R2 fail separately. So what R2 must be told is written to the table `chores` in the
// transaction that makes the change, and is sent afterwards, as often as it takes.

import pLimit from "p-limit";
import type { AssetFile } from "../contract/mod.ts";
import type { Pointer } from "../publishing/pointers.ts";
import { fileOf } from "./assets.ts";
import type { Context } from "./context.ts";
import type { Db } from "./db.ts";

export interface PublicStore {
  /** Never replaces a pointer of a higher sequence, so these may overlap and come late. */
  point(path: string, pointer: Pointer): Promise<void>;
  erase(assetId: string): Promise<void>;
}

type Kind = "point" | "erase";

interface Entry {
  seq: number;
  kind: Kind;
  subject: string;
}

/** The runtime lets six connections await headers at once. */
const CALLS_AT_ONCE = 6;

/** A caller waits for this many erasures, which keeps within one request's calls to R2. */
const ERASURES_AT_A_TIME = 200;

export function addToOutbox(context: Context, kind: Kind, subject: string): void {
  context.db.run("INSERT OR REPLACE INTO chores (kind, subject) VALUES (?, ?)", kind, subject);
  context.scheduleAlarm();
}

function publicFile(db: Db, path: string): AssetFile | null {
  const asset = db.first<AssetFile>(
    `SELECT assets.* FROM publications JOIN assets ON seq = asset
     WHERE path = ? AND current AND visibility = 'public'`,
    path,
  );
  return asset ? fileOf(asset) : null;
}

export class R2Outbox {
  readonly #db: Db;
  readonly #publicStore: PublicStore;
  readonly #limit = pLimit(CALLS_AT_ONCE);
  readonly #underWay = new Map<number, Promise<void>>();

  constructor(db: Db, publicStore: PublicStore) {
    this.#db = db;
    this.#publicStore = publicStore;
  }

  /** Tries every entry, pointers first, and then throws if any failed. */
  async flush(): Promise<void> {
    const list = (kind: Kind, most: number) =>
      this.#db.all<Entry>("SELECT * FROM chores WHERE kind = ? ORDER BY seq LIMIT ?", kind, most);
    const entries = [...list("point", -1), ...list("erase", ERASURES_AT_A_TIME)];
    const outcomes = await Promise.allSettled(
      entries.map((entry) => this.#underWay.get(entry.seq) ?? this.#start(entry)),
    );
    const failed = outcomes.find((outcome) => outcome.status === "rejected");
    if (failed) throw failed.reason;
  }

  #start({ seq, kind, subject }: Entry): Promise<void> {
    // Read before any await, so that a sequence always stands for one state.
    const pointer = kind === "point" && { sequence: seq, file: publicFile(this.#db, subject) };
    const work = this.#limit(() =>
      pointer ? this.#publicStore.point(subject, pointer) : this.#publicStore.erase(subject),
    )
      .then(() => this.#db.run("DELETE FROM chores WHERE seq = ?", seq))
      .finally(() => this.#underWay.delete(seq));
    this.#underWay.set(seq, work);
    return work;
  }
}
