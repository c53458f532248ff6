// An order with files on both ends, and the checks that it gets before anything is kept or sent.

import { readFile } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { placementOf } from "../../client/folders.ts";
import { type Files, type Order, requestFor } from "../../client/mod.ts";
import { BatchRequest, parse } from "../../contract/mod.ts";
import { digest } from "../../ids.ts";
import { checkPicture, disk } from "../disk.ts";
import { checkOutput, outputKey } from "../outputs/folders.ts";
import { located, outputsFor } from "../outputs/paths.ts";
import { hashOf } from "../outputs/saving.ts";
import { namedModel } from "./models.ts";

export interface LocalRequest {
  /** Its references are asset ids, real paths or public URLs. Its model may be a bare name. */
  order: Order;
  /** The provider of a bare model name, or whose default model is wanted. */
  provider?: string;
  /** A real path for each task, or none to leave the results in the library. */
  outputs: string[];
  /** Whether the prompt came from a file, so that none needs to be written. */
  hasPromptFile: boolean;
}

/** Finds an order's files. Relative paths start at `folder`. */
export async function withFiles(order: Order, target: string | undefined, folder?: string) {
  const references = await Promise.all(
    (order.references ?? []).map((each) => located(each, folder)),
  );
  const outputs = target
    ? await outputsFor(target, order.kind, requestFor(order).tasks, folder)
    : [];
  return { order: { ...order, references }, outputs };
}

/** A copy in an avatar folder is not one: it stands for its publication, and need not exist. */
export const isPlainFile = async (reference: string) =>
  isAbsolute(reference) && !(await placementOf(disk, reference));

/** Finds what can be found without the service, so that bad input is never kept. */
export async function check(files: Files, local: LocalRequest): Promise<void> {
  const { order, outputs } = local;
  const request = requestFor({ ...order, model: namedModel(local), references: undefined });
  parse(BatchRequest, request, "the request");
  for (const path of outputs) await checkOutput(files, order.kind, path);
  for (const path of order.references ?? []) if (await isPlainFile(path)) await checkPicture(path);
}

/** A file counts by its bytes, so editing it makes another request and touching it does not. */
async function contentOf(reference: string): Promise<unknown> {
  if (!isAbsolute(reference)) return reference;
  const placement = await placementOf(disk, reference);
  return placement ? [reference, placement.copy?.asset] : hashOf(await readFile(reference));
}

/** Equal for two runs of one command on the same files. It is stored, so it must not change. */
export async function fingerprintOf({ order, provider, outputs }: LocalRequest): Promise<string> {
  const { request_id, again, references = [], prompt, ...rest } = { ...order, ...PER_SEND };
  const pictures = await Promise.all(references.map(contentOf));
  return digest([rest, prompt.trim().normalize("NFC"), provider, outputs, pictures]);
}

/** The fields that may change from one sending of a request to the next. */
const PER_SEND = {
  confirm: undefined,
  timeout_seconds: undefined,
  acknowledge: undefined,
  besides: undefined,
  look_first: undefined,
};

/** `request` as this run sends it: with its output keys, and with this run's flags. */
export async function bodyToSend(
  { order, outputs }: LocalRequest,
  request: BatchRequest,
): Promise<BatchRequest> {
  const { confirm, timeout_seconds, acknowledge, besides, look_first } = order;
  const keys = await Promise.all(outputs.map(outputKey));
  const tasks = request.tasks.map((task, index) => ({ ...task, output_key: keys[index] }));
  return { ...request, tasks, confirm, timeout_seconds, acknowledge, besides, look_first };
}
