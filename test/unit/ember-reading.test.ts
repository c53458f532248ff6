import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { quoted } from "../../src/ember/env.ts";
import { retryAfterMs, wordsIn } from "../../src/ember/error-response.ts";
import { LIFTED, readJson } from "../../src/ember/inline.ts";
import { faceFor, personIn } from "../../src/ember/portrait/looks.ts";

// Node 20 lacks this. The black-box tests run the same code on the runtime's own.
Uint8Array.fromBase64 ??= (text) => Buffer.from(text, "base64");

function chunked(text, sizes) {
  const bytes = Buffer.from(text);
  let [at, turn] = [0, 0];
  const next = async () => {
    const start = at;
    at += sizes[turn++ % sizes.length];
    return start < bytes.length ? bytes.subarray(start, at) : undefined;
  };
  return { next, close: async () => {} };
}

async function lifted(text, sizes, files = []) {
  const take = async (file) => void files.push(Buffer.from(await new Response(file).arrayBuffer()));
  const json = await readJson(chunked(text, sizes), { opening: /"b64_json"\s*:\s*"/, take });
  return { json, files };
}

const SPELLINGS = [
  (text) => text,
  (text) => text.replaceAll("/", "\\/"),
  (text) => text.replaceAll("+", "\\u002B").replaceAll("=", "\\u003d"),
  (text) => text.replace(/.{76}/g, "$&\\r\\n"),
  (text) => `data:image/png;base64,${text}`,
];

describe("files inside JSON", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
  const awkward = fc.constantFrom('"b64_json":"QUJD"', ':"data:image/png;base64,QUJD', "\\", "猫");
  const words = fc.array(fc.oneof(awkward, fc.string())).map((parts) => `.${parts.join("")}`);

  test("come out whole and leave the rest, however they are escaped and split", async () => {
    const files = fc.array(fc.uint8Array({ maxLength: 600, size: "max" }), { maxLength: 3 });
    const property = fc.asyncProperty(
      files,
      words,
      fc.constantFrom(...SPELLINGS),
      sizes,
      async (made, note, spell, cuts) => {
        const sent = made.map((bytes) => Buffer.from(bytes));
        const items = sent.map((bytes) => `{"b64_json" : "${spell(bytes.toString("base64"))}"}`);
        const text = `{"note":${JSON.stringify(note)},"data":[${items}],"usage":7}`;
        const json = { note, data: sent.map(() => ({ b64_json: LIFTED })), usage: 7 };
        expect(await lifted(text, cuts)).toEqual({ files: sent, json });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test.each(SPELLINGS)("are streamed when large (spelling %#)", async (spell) => {
    const large = Buffer.from(Array.from({ length: 1_000_001 }, (_, at) => (at * at) % 255));
    const text = `{"b64_json":"${spell(large.toString("base64"))}"}`;
    const { files } = await lifted(text, [4093, 65_537, 1]);
    expect(files[0].equals(large)).toBe(true);
  });

  test("are kept if whole, and never handed over if cut", async () => {
    const files = [];
    await expect(lifted('[{"b64_json":"QUJD"},{"b64_json":"QU', [5], files)).rejects.toThrow(
      "cut off",
    );
    expect(files.map(String)).toEqual(["ABC"]);
  });

  test("that nobody wants are skipped, while endless text is refused", async () => {
    const bulk = "A".repeat(9_000_000);
    const echo = `{"input":{"image":"data:image/png;base64,${bulk}"}}`;
    expect(await readJson(chunked(echo, [65_536]))).toEqual({ input: { image: LIFTED } });
    await expect(readJson(chunked(`"${bulk}"`, [65_536]))).rejects.toThrow("too long");
  });
});

describe("a provider's error", () => {
  test.each([
    [{ error: { message: "No.", type: "invalid" } }],
    [{ detail: [{ loc: ["body"], msg: "No." }] }],
    [{ errors: [{ code: 7, message: "No." }], success: false }],
    [{ node_errors: { 4: { errors: [{ message: "No." }] } } }],
  ])("gives up its words: %j", (body) => expect(wordsIn(body)).toBe("No."));

  test.each([
    [{ "retry-after": "2" }, "", 2000],
    [{ "retry-after": "Thu, 01 Jan 2015 00:00:00 GMT" }, "", 0],
    [{}, '{"detail":"Your rate limit resets in ~30s."}', 30_000],
    [{}, '{"retryDelay": "12s"}', 12_000],
    [{ "retry-after": "soon" }, "{}", undefined],
  ])("names its wait: %j %s", (headers, text, ms) => {
    expect(retryAfterMs({ headers: new Headers(headers), text })).toBe(ms);
  });

  test("is quoted briefly, and without a key wherever that stands", () => {
    const env = { FAL_KEY: " ident-123:secret-456 " };
    const property = fc.property(
      fc.nat(600),
      fc.constantFrom(env.FAL_KEY, "secret-456"),
      (at, key) => {
        const line = quoted(env, `${"x".repeat(at)}${key}\n${"y".repeat(900)}`);
        expect(line).not.toMatch(/ide|sec|\n/);
        expect(line.length).toBeLessThan(410);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe("a sketch", () => {
  test("gives twelve common emotions twelve faces, whatever the prompt's own mood", () => {
    const labels =
      "happy sad angry surprised scared disgusted confused excited tired love laughing neutral";
    expect(new Set(labels.split(" ").map((label) => faceFor(label, "a smiling girl"))).size).toBe(
      12,
    );
  });

  test("follows the words of its prompt", () => {
    const prompt = "A smiling girl with red hair, a blue coat and no glasses";
    expect(faceFor(undefined, prompt)).toBe("smile");
    expect(personIn(prompt)).toMatchObject({
      head: ["bangs", "mediumBangs2"],
      headContrastColor: ["c8401e"],
      accessories: [],
    });
    expect(personIn("blue eyes, long hair").headContrastColor).toBeUndefined();
  });
});
