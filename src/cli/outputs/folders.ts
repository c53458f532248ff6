// What can be learnt of an output's folder before anything is sent.

import { access, constants, rm, stat, writeFile } from "node:fs/promises";
import { dirname, extname, join } from "node:path";
import { formatOf } from "../../client/files.ts";
import type { Files, Order } from "../../client/mod.ts";
import { AvatarsError, mediaTypeOf, messageOf } from "../../contract/mod.ts";
import { digest, randomId } from "../../ids.ts";

const statOf = (path: string) => stat(path).catch(() => undefined);

/** The folder that holds `path`, or else the one in which its folders will be made. */
async function nearestFolder(path: string): Promise<string> {
  const parent = dirname(path);
  return parent === path || (await statOf(parent)) ? parent : nearestFolder(parent);
}

export async function checkOutput(files: Files, kind: Order["kind"], path: string): Promise<void> {
  const real = await files.target(path);
  const isKnown =
    kind === "video" ? mediaTypeOf(extname(path).slice(1))?.startsWith("video/") : formatOf(path);
  if (!isKnown) {
    const known = kind === "video" ? ".mp4 or .webm" : ".png, .jpg, .webp or .avif";
    throw new AvatarsError(
      "invalid_request",
      `Avatars cannot write ${extname(path)} here. Name the file ${known}.`,
    );
  }
  try {
    const folder = await nearestFolder(real);
    if (!(await stat(folder)).isDirectory()) throw new Error(`${folder} is not a folder`);
    await access(folder, constants.W_OK);
    if ((await statOf(real))?.isDirectory()) throw new Error("it is a folder");
  } catch (error) {
    throw new AvatarsError(
      "invalid_request",
      `Cannot write ${path}: ${messageOf(error)}. Name a file that can be written.`,
    );
  }
}

type Respell = (path: string) => string;

/** The spellings that some file systems take for one name: macOS both, and Windows the first. */
const RESPELLINGS: Respell[] = [(path) => path.toLowerCase(), (path) => path.normalize("NFC")];

/** Those that this folder ignores. No system call tells, so a file is made and looked for. */
async function ignoredBy(folder: string): Promise<Respell[]> {
  const name = `.${randomId("Avatars")}-e\u0301`;
  try {
    await writeFile(join(folder, name), "");
    const found = await Promise.all(
      RESPELLINGS.map((respell) => statOf(join(folder, respell(name)))),
    );
    await rm(join(folder, name));
    return RESPELLINGS.filter((_, index) => found[index]);
  } catch {
    // Nothing can be saved here either, which the save will report.
    return [];
  }
}

const probes = new Map<string, Promise<Respell[]>>();

/** Stands for a real path at the service: equal for all its spellings, and telling nothing of it. */
export async function outputKey(path: string): Promise<string> {
  const folder = await nearestFolder(path);
  const probe = probes.get(folder) ?? ignoredBy(folder);
  probes.set(folder, probe);
  return digest((await probe).reduce((spelled, respell) => respell(spelled), path));
}
