// A backup on disk. Its manifest changes in one step, and only once all that it names is in place.

import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, readFile, rm } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import * as z from "zod";
import {
  AvatarsError,
  BACKUP_FORMAT,
  BackupManifest,
  EXTENSIONS,
  type Original,
  Originals,
} from "../../contract/mod.ts";
import { digest } from "../../ids.ts";
import { disk } from "../disk.ts";
import { hashOf } from "../outputs/saving.ts";
import { readPrivate, writePrivate } from "../private-files.ts";
import { isMissing, unreadable } from "../text-file.ts";

const MANIFEST = "backup.json";

/** What a system, or a write that was cut short, leaves in a folder that is otherwise empty. */
const LITTER = /^(\.DS_Store|lost\+found|backup\.json\.\d+)$/;

/** All that the manifest holds until the first export has finished. */
const Claim = z.looseObject({ format: z.number(), installation: z.string() });

/** An unfiled original is one that had no asset yet, such as the output of a task in flight. */
export const SUBFOLDERS = ["originals", "unfiled"] as const;
export type Subfolder = (typeof SUBFOLDERS)[number];

/** Undefined if there is no such file. */
export async function hashOfFile(path: string): Promise<string | undefined> {
  const hash = createHash("sha256");
  try {
    for await (const chunk of createReadStream(path)) hash.update(chunk);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw unreadable(path, error);
  }
  return hash.digest("hex");
}

export function pagesIn(manifest: Omit<BackupManifest, "format" | "checksum">): string[] {
  const { tables, originals, deleted, unfiled, fingerprints } = manifest;
  return [tables.flatMap(({ pages }) => pages), originals, deleted, unfiled, fingerprints].flat();
}

export class BackupFolder {
  readonly path: string;

  constructor(location: string) {
    this.path = resolve(location);
  }

  pathOf(subfolder: Subfolder | "partial", { id, media_type }: Original): string {
    return join(this.path, subfolder, `${id}.${EXTENSIONS[media_type]}`);
  }

  pagePath(sha256: string): string {
    return join(this.path, "pages", `${sha256}.json`);
  }

  async readPage(sha256: string): Promise<Buffer> {
    await this.requireIntact(this.pagePath(sha256), sha256);
    return readFile(this.pagePath(sha256));
  }

  async readList<Item>(sha256: string, list: z.ZodType<Item[]>): Promise<Item[]> {
    const { data } = list.safeParse(JSON.parse(String(await this.readPage(sha256))));
    if (!data) throw this.#damaged(`${this.pagePath(sha256)} is not the list that it should be`);
    return data;
  }

  async *originalsIn(pages: string[]): AsyncGenerator<Original[]> {
    for (const page of pages) yield this.readList(page, Originals);
  }

  /** Gives the page's hash. */
  async writePage(bytes: Uint8Array): Promise<string> {
    const sha256 = hashOf(bytes);
    if (!(await this.hasPage(sha256))) await disk.write(this.pagePath(sha256), bytes);
    return sha256;
  }

  async hasPage(sha256: string): Promise<boolean> {
    return (await hashOfFile(this.pagePath(sha256))) === sha256;
  }

  async requireIntact(path: string, sha256: string): Promise<void> {
    const found = await hashOfFile(path);
    if (found !== sha256) throw this.#damaged(`${path} ${found ? "has changed" : "is missing"}`);
  }

  /** Refuses a folder that holds anything but this installation's backup: an export drops files. */
  async claimFor(installation: string): Promise<void> {
    const claim = await this.#readClaim();
    if (claim?.installation === installation) return;
    if (claim || (await this.#namesIn(".")).some((name) => !LITTER.test(name))) {
      const held = claim ? "the backup of another installation" : "files that are no backup";
      throw new AvatarsError(
        "invalid_request",
        `${this.path} holds ${held}, and was left alone. Export into a new folder.`,
      );
    }
    await writePrivate(join(this.path, MANIFEST), { format: BACKUP_FORMAT, installation });
  }

  async readManifest(): Promise<BackupManifest> {
    const claim = await this.#readClaim();
    if (!claim) {
      throw new AvatarsError(
        "invalid_request",
        `${this.path} is not an Avatars backup. Give a folder that \`avatars export\` wrote.`,
      );
    }
    if (!claim.taken_at) throw this.#damaged("its export did not finish");
    const { checksum, ...contents } = claim;
    const { data } = BackupManifest.safeParse(claim);
    if (!data || digest(contents) !== checksum) throw this.#damaged(`${MANIFEST} has changed`);
    return data;
  }

  /** Makes this the folder's backup, and then drops what only earlier ones needed. */
  async commit(contents: Omit<BackupManifest, "format" | "checksum">): Promise<BackupManifest> {
    const unsigned = { format: BACKUP_FORMAT, ...contents } as const;
    const manifest = { ...unsigned, checksum: digest(unsigned) };
    await writePrivate(join(this.path, MANIFEST), manifest);
    for await (const deleted of this.originalsIn(manifest.deleted)) {
      for (const original of deleted) await rm(this.pathOf("originals", original), { force: true });
    }
    const unfiled: string[] = [];
    for await (const originals of this.originalsIn(manifest.unfiled)) {
      unfiled.push(...originals.map((original) => this.pathOf("unfiled", original)));
    }
    await this.#keepOnly("unfiled", unfiled);
    const pages = pagesIn(manifest).map((page) => this.pagePath(page));
    await this.#keepOnly("pages", pages);
    await rm(join(this.path, "partial"), { recursive: true, force: true });
    return manifest;
  }

  async #keepOnly(folder: string, paths: string[]): Promise<void> {
    const kept = new Set(paths.map((path) => basename(path)));
    for (const name of await this.#namesIn(folder)) {
      if (!kept.has(name)) await rm(join(this.path, folder, name), { force: true });
    }
  }

  #namesIn(folder: string): Promise<string[]> {
    return readdir(join(this.path, folder)).catch((error) => {
      if (isMissing(error)) return [];
      throw unreadable(this.path, error);
    });
  }

  async #readClaim() {
    const { data: claim } = Claim.safeParse(await readPrivate(join(this.path, MANIFEST)));
    if (!claim || claim.format <= BACKUP_FORMAT) return claim;
    throw new AvatarsError(
      "invalid_request",
      `A newer Avatars wrote the backup in ${this.path} (format ${claim.format}). Upgrade.`,
    );
  }

  #damaged(cause: string): AvatarsError {
    return new AvatarsError(
      "invalid_request",
      `The backup in ${this.path} is not whole: ${cause}. Export it again, or use another copy.`,
    );
  }
}
