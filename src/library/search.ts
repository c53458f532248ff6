import type { Asset, AssetQuery, Page } from "../contract/mod.ts";
import { digest } from "../ids.ts";
import { DAY } from "../time.ts";
import { type AssetRow, assetsBy } from "./assets.ts";
import type { Context } from "./context.ts";
import { paged, seqBefore } from "./paging.ts";

const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"]
  .map((script) => String.raw`\p{Script_Extensions=${script}}`)
  .join("");

/**
 * In scripts that put no spaces between words each letter is a token, and a word is found as a
 * phrase. So is each emoji. Punctuation is dropped, which keeps FTS5's operators out of a query.
 */
const TOKEN = new RegExp(
  String.raw`(?=[\p{L}\p{M}\p{N}])[${UNSPACED}]|\p{So}|(?:(?![${UNSPACED}])[\p{L}\p{N}]\p{M}*)+`,
  "gu",
);

function tokens(text: string): string {
  return text.normalize("NFKC").toLowerCase().match(TOKEN)?.join(" ") ?? "";
}

/** Filters are indexed as words too, so that any mix of them is one intersection. */
function tag(kind: "soul" | "model", name: string): string {
  return `${digest([kind, name.toLowerCase()]).slice(0, 16)}0`;
}

type Indexed = Pick<
  AssetRow,
  "seq" | "prompt" | "label" | "package" | "model" | "batch_id" | "task_id"
>;

export function indexAsset(
  { db }: Context,
  { seq, prompt, label, model, ...asset }: Indexed,
): void {
  const souls = db.column<string>("SELECT soul FROM soul_assets WHERE asset = ?", seq);
  const addedNames = db.column<string>(
    `SELECT package || ' ' || label FROM batches CROSS JOIN tasks ON batch_seq = batches.seq
     CROSS JOIN package_tasks ON task_seq = tasks.seq WHERE batches.id = ? AND tasks.id = ?`,
    asset.batch_id,
    asset.task_id,
  );
  const tags = [...souls.map((soul) => tag("soul", soul)), model && tag("model", model)];
  db.run(
    "INSERT OR REPLACE INTO asset_words (rowid, words, tags) VALUES (?, ?, ?)",
    seq,
    tokens([prompt, label, asset.package, ...addedNames, ...souls].join(" ")),
    tags.join(" "),
  );
}

export function unindexAssets({ db }: Context, seqs: number[]): void {
  for (const seq of seqs) db.run("DELETE FROM asset_words WHERE rowid = ?", seq);
}

/** Assets are numbered in order of time, so a moment is found by bisection, with no index. */
function firstSeqFrom({ db }: Context, moment: number): number {
  let low = 1;
  let high = (db.value<number | null>("SELECT max(seq) FROM assets") ?? 0) + 1;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (db.has("assets WHERE seq = ? AND created_at >= ?", middle, moment)) high = middle;
    else low = middle + 1;
  }
  return low;
}

function seqRange(context: Context, { since, until, cursor }: AssetQuery): [number, number] {
  const from = since ? firstSeqFrom(context, Date.parse(since)) : 0;
  if (!until) return [from, seqBefore(cursor)];
  const end = Date.parse(until) + (until.includes("T") ? 1 : DAY);
  return [from, Math.min(seqBefore(cursor), firstSeqFrom(context, end))];
}

function matchOf({ q = "", soul, model }: AssetQuery): string {
  const phrases = q
    .split(/[\s,、，]+/)
    .map(tokens)
    .filter(Boolean);
  // Text with no word in it matches nothing, rather than everything.
  if (phrases.length === 0 && q.trim()) phrases.push("");
  const tags = [soul && tag("soul", soul), model && tag("model", model)].filter(Boolean);
  return [
    ...phrases.map((phrase) => `words:"${phrase}"`),
    ...tags.map((name) => `tags:"${name}"`),
  ].join(" AND ");
}

/** Newest first. Every word must be there. */
export function searchAssets(context: Context, query: AssetQuery): Page<Asset> {
  const match = matchOf(query);
  const [source, ...values] = match
    ? ["asset_words WHERE asset_words MATCH ?", match]
    : ["assets WHERE deleted_at IS NULL"];
  const seqs = context.db.column<number>(
    `SELECT rowid FROM ${source} AND rowid >= CAST(? AS INTEGER) AND rowid < CAST(? AS INTEGER)
     ORDER BY rowid DESC LIMIT ?`,
    ...values,
    ...seqRange(context, query),
    query.limit + 1,
  );
  return paged(seqs, query.limit, String, (shown) => assetsBy(context, "seq", shown));
}
