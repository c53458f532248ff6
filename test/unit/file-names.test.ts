import { dirname, normalize } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { namesFor } from "../../src/cli/outputs/paths.ts";
import { foldName, NAME_PATTERN, publicationPathOf, publicUrl } from "../../src/contract/names.ts";
import { fileStems, legalName } from "../../src/file-names.ts";

const SEEDED = { seed: 20, numRuns: 500 };

const awkward = fc.constantFrom(
  ...["a", "A", "a-2", "CON", "nul.", "..", "/", "\\", " ", "é", "e\u0301", "ß", "ss", "σ", "ς"],
  ...["赤", "𠮷".repeat(70), "$&", "{label}", ":", "\0", "'"],
);
const label = fc.oneof(
  fc.array(awkward, { minLength: 1, maxLength: 3 }).map((parts) => parts.join("")),
  fc.string({ unit: "grapheme", minLength: 1 }),
);
const labels = fc.array(label, { minLength: 1, maxLength: 12 });

function expectLegal(stem) {
  expect(stem).toMatch(/^[^<>:"/\\|?*\p{Cc}]+$/u);
  expect(stem).not.toMatch(/^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|[. ]$/i);
  expect(stem.isWellFormed()).toBe(true);
  expect(Buffer.byteLength(stem)).toBeLessThan(230);
}

test("any labels give legal file names, which differ on a disk that ignores case", () => {
  fc.assert(
    fc.property(labels, (given) => {
      const stems = fileStems(given);
      stems.forEach(expectLegal);
      expect(new Set(stems.map((stem) => stem.toUpperCase())).size).toBe(given.length);
    }),
    { ...SEEDED, examples: [[["ß", "ss"]], [["σ", "ς"]]] },
  );
});

test("each task gets a path of its own, and no label leads out of the folder", () => {
  const target = fc.constantFrom("/o/", "/o/.", "/o/x.png", "/o/{label}.jpg", "/o/{label}");
  fc.assert(
    fc.property(target, labels, (path, given) => {
      const tasks = given.map((each) => ({ label: each }));
      const names = namesFor(path, "image", tasks).map(normalize);
      expect(new Set(names).size).toBe(given.length);
      expect(new Set(names.map(dirname))).toEqual(new Set(["/o"]));
    }),
    SEEDED,
  );
});

test.for([
  ["/o/v1.2", [{}, {}], ["/o/v1.2.png", "/o/v1.2-2.png"]],
  ["/o/p/..", [{}], ["/o/image.png"]],
  ["/o/{label}/", [{ label: "Sad" }], ["/o/sad/sad.png"]],
  ["/o/x.JPG", [{ label: "a" }, { label: "b" }], ["/o/x-a.JPG", "/o/x-b.JPG"]],
])("%s is laid out as documented", ([target, tasks, names]) => {
  expect(namesFor(target, "image", tasks).map(normalize)).toEqual(names);
});

test("any publication has a legal copy, and is found again by its URL or path", () => {
  const name = label.map(foldName).filter((each) => NAME_PATTERN.test(each));
  fc.assert(
    fc.property(name, name, (soul, each) => {
      expectLegal(legalName(soul));
      for (const path of [
        `https://a.example${publicUrl(soul, each)}.webp?w=64`,
        `C:\\My Avatars\\${soul}\\${each}.PNG`,
        `/x/${soul}/y/../${each}.png`,
      ]) {
        expect(publicationPathOf(path)).toBe(`${soul}/${each}`);
      }
    }),
    SEEDED,
  );
});
