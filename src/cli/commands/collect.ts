// The commands that finish what `generate` began.

import type { Asset, Avatars } from "../../client/mod.ts";
import {
  EXTENSIONS,
  isAssetId,
  retryRefusal,
  retrySummary,
  unfinished,
} from "../../contract/mod.ts";
import {
  type Connected,
  type Identity,
  identify,
  requireTerminalForSavedOwner,
} from "../connection.ts";
import { statusOfCode } from "../exit.ts";
import { GenerateToDisk } from "../orders/generate-to-disk.ts";
import { keptFor } from "../orders/kept.ts";
import { outputKey } from "../outputs/folders.ts";
import { outputsFor } from "../outputs/paths.ts";
import { saveAsset } from "../outputs/saving.ts";
import { note, type Printing, show } from "../print.ts";
import { printResult, waitOptions } from "../print-result.ts";
import { describeBatch } from "./batches.ts";
import { keptWith, sendKept } from "./resume.ts";

interface Options extends Identity, Printing {
  timeout?: number;
  image?: string;
}

async function fetchAsset({ avatars }: Connected, id: string, options: Options): Promise<void> {
  const asset = await avatars.assets.get(id);
  const wanted = options.image ?? `${id}.${EXTENSIONS[asset.media_type]}`;
  const [output = wanted] = await outputsFor(wanted, "image", [{}]);
  const { path } = await saveAsset(avatars, asset, { output }, note);
  await freeOutput(avatars, asset, output);
  show(options, { savedImage: path, files: [path], asset }, () => path);
}

/** Its picture is saved now. Another actor's batch is not ours to report on, so that may fail. */
async function freeOutput(
  avatars: Avatars,
  { batch_id, task_id }: Asset,
  output: string,
): Promise<void> {
  if (!batch_id || !task_id) return;
  const saved = [{ task_id, output_key: await outputKey(output) }];
  await avatars.batches
    .sendReceipt({ id: batch_id, tasks: [] }, { seen: false, saved })
    .catch(() => {});
}

/** Waits for a batch and saves it: where asked, or else where its command wanted it. */
async function fetchBatch(connected: Connected, id: string, options: Options): Promise<void> {
  const batch = await connected.avatars.batches.follow(id, waitOptions(options));
  await printResult(await new GenerateToDisk(connected).save(batch, options.image, id), options);
}

export async function fetchResult(
  id: string,
  options: Options & { output?: string },
): Promise<void> {
  const save = isAssetId(id) ? fetchAsset : fetchBatch;
  await save(await identify(options), id, { ...options, image: options.image ?? options.output });
}

export async function confirm(id: string, options: Options): Promise<void> {
  const connected = await identify(options);
  const batch = await connected.avatars.batches.confirm(id);
  if (batch.state === "needs_attention") throw unfinished(batch);
  const kept = await keptFor(connected.avatars.url, batch);
  if (kept?.entry) return sendKept(await keptWith(kept), connected, options);
  if (kept?.outputs.length) return fetchBatch(connected, id, options);
  show(options, batch, describeBatch);
}

export async function retry(
  id: string,
  task_id: string | undefined,
  options: Options & { attempt?: number; acknowledge?: string },
): Promise<void> {
  const connected = await identify(options);
  const { attempt, acknowledge } = options;
  if (acknowledge !== undefined) requireTerminalForSavedOwner(connected, id);
  const tasks = task_id === undefined ? undefined : [{ task_id }];
  const { items, batch } = await connected.avatars.batches.retryAll(id, {
    tasks,
    attempt,
    acknowledge,
  });
  const refusal = retryRefusal(items, batch);
  if (refusal) throw refusal;
  for (const line of retrySummary(items)) note(line);
  const kept = await keptFor(connected.avatars.url, batch);
  if (kept?.outputs.length) return fetchBatch(connected, id, options);
  show(options, { ...batch, items }, describeBatch);
  // Some tasks are under way, so this is not their refusal's own status, which means "no charge".
  if (items.some(({ error }) => error)) process.exitCode = statusOfCode("needs_attention");
}
