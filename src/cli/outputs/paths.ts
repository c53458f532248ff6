// From paths as they are typed to the one spelling by which a file is known in every run.

import { homedir } from "node:os";
import { basename, dirname, extname, isAbsolute, join, sep } from "node:path";
import type { Order } from "../../client/mod.ts";
import { AvatarsError } from "../../contract/errors.ts";
import { isAssetId } from "../../contract/names.ts";
import { fileStems } from "../../file-names.ts";
import { disk } from "../disk.ts";

type Tasks = { label?: string | null }[];

const USUAL_EXTENSION = { image: ".png", video: ".mp4" };

/** A dot in a name such as `v1.2` starts no extension. */
const extensionOf = (path: string) => extname(path).match(/^\.[a-z]\w{1,4}$/i)?.[0] ?? "";

/** Keeps a closing slash, which means a folder, and a `..`, whose meaning depends on links. */
export function absolute(path: string, folder = process.cwd()): string {
  const expanded = path.replace(/^~(?=[\\/])/, homedir);
  return isAbsolute(expanded) ? expanded : folder + sep + expanded.replace(/^(\.[\\/])+/, "");
}

/** An asset id or a web address as it is, and a file by its real path. */
export async function located(reference: string, folder?: string): Promise<string> {
  if (isAssetId(reference) || /^https?:\/\//i.test(reference)) return reference;
  return disk.resolve(/^file:\/\//i.test(reference) ? reference : absolute(reference, folder));
}

/**
 * A path for each task. Labels go into a folder, in place of `{label}`, or after the file's name;
 * variations are numbered from the second.
 */
export function namesFor(target: string, kind: Order["kind"] = "image", tasks: Tasks): string[] {
  const stems = fileStems(tasks.map(({ label }) => label ?? kind));
  const extension = extensionOf(target);
  const base = target.slice(0, target.length - extension.length);
  const ending = extension || USUAL_EXTENSION[kind];
  const isLabelled = tasks.some(({ label }) => label);
  const isTemplate = isLabelled && base.includes("{label}");
  const isFolder = /[\\/]\.{0,2}$/.test(target) || (isLabelled && !extension && !isTemplate);
  return stems.map((stem, index) => {
    const filled = isTemplate ? base.replaceAll("{label}", stem) : base;
    if (isFolder) return filled + sep + stem + ending;
    if (isTemplate) return filled + ending;
    if (isLabelled && tasks.length > 1) return `${base}-${stem}${ending}`;
    return index > 0 ? `${base}-${index + 1}${ending}` : base + ending;
  });
}

/** The name that was asked for decides the format, so a link to another extension keeps its own. */
async function realOutput(path: string): Promise<string> {
  const real = await disk.resolve(path);
  if (extname(real) === extname(path)) return real;
  return join(await disk.resolve(dirname(path)), basename(path));
}

/** Such a path would be taken for one odd file name here, and the picture saved where nobody looks. */
function refuseWindowsPath(target: string): void {
  if (sep === "\\" || !/^[a-z]:[\\/]|\\/i.test(target.replace(/^(\.\\)+/, ""))) return;
  throw new AvatarsError(
    "invalid_request",
    `${target} is a Windows path, and this is not Windows. Spell it as this system does, with forward slashes and no drive letter.`,
  );
}

export function outputPath(target: string, folder?: string): string {
  refuseWindowsPath(target);
  return absolute(target, folder);
}

/** A real path for each task. A relative `target` starts at `folder`. */
export async function outputsFor(
  target: string,
  kind: Order["kind"],
  tasks: Tasks,
  folder?: string,
): Promise<string[]> {
  return Promise.all(namesFor(outputPath(target, folder), kind, tasks).map(realOutput));
}
