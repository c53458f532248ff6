import * as fs from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { outputKey } from "../../src/cli/outputs/folders.ts";
import { scratchFolder } from "../support/cli.ts";

// No file system that ignores case can be mounted here, so a folder named "mac" is looked up as APFS would.
vi.mock("node:fs/promises", async (original) => {
  const real = await original();
  const fold = (name) => name.toLowerCase().normalize("NFC");
  async function stat(path) {
    if (basename(dirname(path)) !== "mac") return real.stat(path);
    const found = (await real.readdir(dirname(path))).find(
      (name) => fold(name) === fold(basename(path)),
    );
    return real.stat(join(dirname(path), found ?? basename(path)));
  }
  return { ...real, stat };
});

const SPELLINGS = ["art/café.png", "Art/CAFÉ.PNG", "art/cafe\u0301.png"];

test.each([
  ["mac", 1],
  ["linux", process.platform === "linux" ? 3 : expect.any(Number)],
])(
  "in a folder as on %s, the spellings of a name have as many keys as files",
  async (name, files) => {
    const folder = join(await scratchFolder(), name);
    await fs.mkdir(folder);
    const keys = await Promise.all(SPELLINGS.map((spelling) => outputKey(join(folder, spelling))));

    expect(new Set(keys).size).toEqual(files);
    expect(await fs.readdir(folder)).toEqual([]);
  },
);
