// A request is on disk before it is sent, and stays until its files are written, so that it outlives
// an outage. It guards nothing: whether a request may be paid for is the service's to decide.

import { readdir, rm } from "node:fs/promises";
import { AvatarsError, type Batch, type BatchRequest, messageOf } from "../../contract/mod.ts";
import { digest } from "../../ids.ts";
import type { Sender } from "../connection.ts";
import { withLocks } from "../file-locks.ts";
import { homePath, serviceKey } from "../home.ts";
import { readPrivate, writePrivate } from "../private-files.ts";
import type { LocalRequest } from "./local-request.ts";

export interface KeptRequest extends LocalRequest {
  service: string;
  requestId: string;
  fingerprint: string;
  /** Unset in what release 0.1 kept. */
  sender?: Sender;
  /** The body, from just before it is first sent. */
  request?: BatchRequest;
  /** `tasks` has the id of the task for each output. */
  batch?: { id: string; actor: string; tasks?: string[] };
  /** Its batch has ended short of success. It is kept only to tell a retry where the files go. */
  hasFailed?: boolean;
  /** Set for an entry of a batch file, whose entries are planned together. */
  entry?: { file: string; position: number; jobs: number };
}

const keptFolder = (service: string) =>
  homePath("intents", digest(serviceKey(service)).slice(0, 16));

/** It is filed under each of its outputs, so a path has at most one request waiting for it. */
function filesOf({ service, outputs, fingerprint }: KeptRequest): string[] {
  const keys = outputs.length > 0 ? outputs : [fingerprint];
  return keys.map((key) => `${keptFolder(service)}/${digest(key).slice(0, 32)}.json`);
}

async function readAll(files: string[]): Promise<KeptRequest[]> {
  const byId = new Map<string, KeptRequest>();
  for (const file of files) {
    const kept = await readPrivate<KeptRequest>(file);
    if (kept) byId.set(kept.requestId, kept);
  }
  return [...byId.values()];
}

export const keptAtOutputsOf = (kept: KeptRequest) => readAll(filesOf(kept));

export async function allKept(service: string): Promise<KeptRequest[]> {
  const folder = keptFolder(service);
  const names = await readdir(folder).catch(() => []);
  return readAll(names.filter((name) => name.endsWith(".json")).map((name) => `${folder}/${name}`));
}

/** A command that was killed may never have heard its batch's id. */
export async function keptFor(service: string, batch: Batch): Promise<KeptRequest | undefined> {
  return (await allKept(service)).find((kept) =>
    kept.batch ? kept.batch.id === batch.id : kept.requestId === batch.request_id,
  );
}

/**
 * Says whether it was kept. It takes the place of another request for the same file only if that one
 * cannot be under way, or if the service has accepted this one.
 */
export function keep(kept: KeptRequest): Promise<boolean> {
  return withLocks(filesOf(kept), async () => {
    const others = (await keptAtOutputsOf(kept)).filter(
      ({ requestId }) => requestId !== kept.requestId,
    );
    if (!kept.batch && others.some((other) => other.request && !other.hasFailed)) return false;
    for (const other of others) await remove(other);
    await Promise.all(filesOf(kept).map((file) => writePrivate(file, kept)));
    return true;
  }).catch((error) => {
    const reason = `The request could not be kept: ${messageOf(error)}. Set AVATARS_HOME to a writable folder.`;
    throw kept.batch
      ? new Error(`${reason} Batch ${kept.batch.id} carries on.`)
      : new AvatarsError("invalid_request", `Nothing was sent. ${reason}`);
  });
}

async function remove(kept: KeptRequest): Promise<void> {
  for (const file of filesOf(kept)) {
    if ((await readPrivate<KeptRequest>(file))?.requestId === kept.requestId) {
      await rm(file, { force: true });
    }
  }
}

export const forget = (kept: KeptRequest) => withLocks(filesOf(kept), () => remove(kept));
