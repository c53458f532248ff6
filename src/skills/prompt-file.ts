// Names for the files that record each picture's prompt: `prompts/NN-{type}-{slug}.md`.

/** Both are in UTF-8 bytes, and leave room for a backup suffix within any file system's 255. */
const TYPE_BYTES = 24;
const SLUG_BYTES = 48;
/** A slug needs only a prompt's opening. This also spans any ordinary front matter. */
const OPENING_CHARACTERS = 4_000;

/** A longer run of digits is a date or an id, not a place in a sequence. */
const NUMBERED = /^(\d{1,7})[a-z]?-.*\.md$/is;
/** Skills rename an old prompt to this when they regenerate its picture. */
const BACKUP = /-backup-\d{8}-\d{6}\.md$/i;
const FRONT_MATTER = /^\uFEFF?---[ \t]*\r?\n.*?\n---[ \t]*\r?\n/s;

interface PromptFileRequest {
  /** The names already in `prompts/`. */
  taken: readonly string[];
  /** What kind of picture it is, such as `cover`. */
  type: string;
  prompt: string;
}

/** The next free name. It is legal on Windows, macOS and Linux, whatever the prompt holds. */
export function promptFileName({ taken, type, prompt }: PromptFileRequest): string {
  const last = taken.reduce((highest, name) => Math.max(highest, promptFileNumber(name) ?? 0), 0);
  const number = String(last + 1).padStart(2, "0");
  const opening = prompt.slice(0, OPENING_CHARACTERS).replace(FRONT_MATTER, "");
  const slug = kebabCase(opening, SLUG_BYTES) || "prompt";
  return `${number}-${kebabCase(type, TYPE_BYTES) || "image"}-${slug}.md`;
}

/** A file's place in the sequence. Backups and unnumbered files have none. */
function promptFileNumber(name: string): number | undefined {
  const digits = BACKUP.test(name) ? undefined : NUMBERED.exec(name)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** As many whole words as fit, in their own script. Only a first word is ever cut. */
function kebabCase(text: string, bytes: number): string {
  const plain = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/(?<=[a-z])\p{M}+|['’]|\p{Default_Ignorable_Code_Point}/gu, "")
    .normalize("NFC");
  const words = plain.match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
  // A name that looks like a backup's is skipped when numbering, so its number would be reused.
  const joined = words.join("-").replace(/\bbackup-(?=\d{8})/g, "backup");
  const { read } = new TextEncoder().encodeInto(joined, new Uint8Array(bytes));
  if (read === joined.length) return joined;
  const wordEnd = joined.lastIndexOf("-", read);
  return joined.slice(0, wordEnd > 0 ? wordEnd : read);
}
