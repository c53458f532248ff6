// JSON with files inside it as base64. A file can be far larger than the memory that we may spend
// on it, and JSON parsers, streaming ones too, hold each string whole. So the files are lifted out
// as they pass, and only what is left is parsed.

import { type Chunks, jsonIn } from "./body.ts";

/** A file that ends within this much base64 is decoded in one call; a longer one is streamed. */
const WHOLE_CHARACTERS = 320 * 1024;
const PIECE_CHARACTERS = 64 * 1024;
/** What is left without the files: enough for a page of history with long prompts and logs. */
const SKELETON_CHARACTERS = 8 * 1024 * 1024;
/** Longer than any pattern that opens a file, so one that is split between two chunks is found. */
const OVERLAP_CHARACTERS = 200;

/** Bulk that nobody reads: echoed references, and the signatures of Gemini's thoughts. */
const BULK =
  /[:,[]\s{0,99}"(?=data:\w+\\?\/[\w.+-]+;base64,)|"(?:data|signature|thoughtSignature)"\s*:\s*"/;

/** What stands in the parsed JSON for a string that was lifted out. */
export const LIFTED = "(lifted)";

export interface Lift {
  /** Matches up to and including the quote that opens a wanted file. */
  opening: RegExp;
  take(file: Uint8Array | ReadableStream<Uint8Array>): Promise<void>;
}

class Scanner {
  skeleton = "";
  inString = false;
  #pending = "";
  readonly #decoder = new TextDecoder();
  readonly #chunks: Chunks;

  constructor(chunks: Chunks) {
    this.#chunks = chunks;
  }

  async #more(): Promise<string | undefined> {
    const chunk = await this.#chunks.next();
    return chunk && this.#decoder.decode(chunk, { stream: true });
  }

  #pass(characters: number): void {
    this.skeleton += this.#pending.slice(0, characters);
    this.#pending = this.#pending.slice(characters);
    if (this.skeleton.length > SKELETON_CHARACTERS) throw new Error("the answer is too long");
  }

  /** Moves into the next string that `opening` matches. Null at the end of the body. */
  async enter(opening: RegExp): Promise<RegExpExecArray | null> {
    for (;;) {
      const found = opening.exec(this.#pending);
      if (found) {
        this.#pass(found.index + found[0].length);
        this.skeleton += `${LIFTED}"`;
        this.inString = true;
        return found;
      }
      const more = await this.#more();
      this.#pass(Math.max(0, this.#pending.length - (more === undefined ? 0 : OVERLAP_CHARACTERS)));
      if (more === undefined) return null;
      this.#pending += more;
    }
  }

  /** The rest of the string, or at least `characters` of it. It never ends inside an escape. */
  async piece(characters: number): Promise<string> {
    let piece = "";
    for (;;) {
      const end = plainEnd(this.#pending);
      piece += this.#pending.slice(0, end);
      this.inString = this.#pending[end] !== '"';
      this.#pending = this.#pending.slice(this.inString ? end : end + 1);
      if (!this.inString || piece.length >= characters) return piece;
      const more = await this.#more();
      if (more === undefined) throw new Error("the answer was cut off");
      this.#pending += more;
    }
  }
}

/** Where a string's text stops: at its closing quote, at an unfinished escape, or at the end. */
function plainEnd(text: string): number {
  let quote = text.indexOf('"');
  for (let at = text.indexOf("\\"); at >= 0 && (quote < 0 || at < quote); ) {
    const next = at + (text[at + 1] === "u" ? 6 : 2);
    if (next > text.length) return at;
    if (quote >= 0 && quote < next) quote = text.indexOf('"', next);
    at = text.indexOf("\\", next);
  }
  return quote < 0 ? text.length : quote;
}

/** Some encoders escape `/`, `+` or `=`, and some break lines. */
function unescaped(piece: string): string {
  return piece.includes("\\") ? String(JSON.parse(`"${piece}"`)).replace(/\s/g, "") : piece;
}

async function fileIn(scanner: Scanner): Promise<Uint8Array | ReadableStream<Uint8Array>> {
  let text = unescaped(await scanner.piece(WHOLE_CHARACTERS));
  if (text.startsWith("data:")) text = text.slice(text.indexOf(",") + 1);
  if (!scanner.inString) return Uint8Array.fromBase64(text);
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>) => {
    text += unescaped(await scanner.piece(PIECE_CHARACTERS));
    const end = scanner.inString ? text.length - (text.length % 4) : text.length;
    controller.enqueue(Uint8Array.fromBase64(text.slice(0, end)));
    text = text.slice(end);
    if (!scanner.inString) controller.close();
  };
  // No reading ahead: whoever takes the file may give up on it, and the scan then moves on.
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

/** Parses a body in bounded memory, handing each wanted file to `lift`. Unset if it is not JSON. */
export async function readJson(chunks: Chunks, lift?: Lift): Promise<unknown> {
  const opening = lift ? new RegExp(`(${lift.opening.source})|${BULK.source}`) : BULK;
  const scanner = new Scanner(chunks);
  try {
    for (let found = await scanner.enter(opening); found; found = await scanner.enter(opening)) {
      if (found[1]) await lift?.take(await fileIn(scanner));
      while (scanner.inString) await scanner.piece(PIECE_CHARACTERS);
    }
  } catch (error) {
    await chunks.close();
    throw error;
  }
  return jsonIn(scanner.skeleton);
}
