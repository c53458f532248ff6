// How the CLI waits for a batch, and what it then tells its caller.

import type { BatchRequest, FollowOptions } from "../client/mod.ts";
import { unfinished, withoutNotice } from "../contract/advice.ts";
import type { Sent } from "./batch-file/send.ts";
import { fullMessage } from "./exit.ts";
import type { GenerateToDisk } from "./orders/generate-to-disk.ts";
import type { KeptRequest } from "./orders/kept.ts";
import type { FileDelivery } from "./outputs/delivery.ts";
import { note, type Printing, print, printJson } from "./print.ts";
import { progressPrinter } from "./progress.ts";

const PROMPT_CHARACTERS_SHOWN = 200;

export function waitOptions({ timeout }: { timeout?: number }): FollowOptions {
  return { timeoutSeconds: timeout, onProgress: progressPrinter(), seen: "on_receipt" };
}

/** As the baoyu image backend reports a model. */
export function splitModel(id: string | null | undefined) {
  const [provider = null, ...name] = id?.split("/") ?? [];
  return { provider, model: name.join("/") || null };
}

/** Sends the receipt. Gives the error, unless all that was asked for is saved. */
async function conclude({ batch, notes, error, sendReceipt }: FileDelivery): Promise<unknown> {
  for (const each of notes) note(each);
  await sendReceipt(true);
  // That it is a replay was said as soon as it was known.
  return error ?? (batch.state === "succeeded" ? undefined : unfinished(withoutNotice(batch)));
}

/** For a command that sends several requests, and prints their files at its end. */
export async function sendAndSave(
  generator: GenerateToDisk,
  kept: KeptRequest,
  options: { timeout?: number },
  prepared?: BatchRequest,
): Promise<Sent> {
  try {
    const delivery = await generator.send(kept, waitOptions(options), prepared);
    return { delivery, error: await conclude(delivery) };
  } catch (error) {
    return { error };
  }
}

/** An error that several requests share, such as their plan, is said once. */
export function noteErrors(failures: { name: string; error: unknown }[]): void {
  for (const error of new Set(failures.map((failure) => failure.error))) {
    const [first, ...others] = failures.filter((failure) => failure.error === error);
    const more = others.length > 0 ? ` and ${others.length} more` : "";
    note(`Error: ${first?.name}${more}: ${fullMessage(error)}`);
  }
}

export async function printResult(delivery: FileDelivery, { json }: Printing): Promise<void> {
  const { batch, files, error } = delivery;
  const [first] = batch.tasks;
  if (!json) {
    const assets = batch.tasks.flatMap(({ asset }) => asset?.id ?? []);
    print((files.length > 0 || error ? files : assets).join("\n"));
  } else if (batch.state === "succeeded" && !error) {
    printJson({
      savedImage: files[0] ?? null,
      ...splitModel(batch.model),
      attempts: first?.attempt,
      prompt: first?.prompt.slice(0, PROMPT_CHARACTERS_SHOWN),
      batch_id: batch.id,
      state: batch.state,
      replayed: batch.replayed,
      files,
      batch,
    });
  }
  // If our reader has gone, this write ends the process, and the result does not count as seen.
  await new Promise((resolve) => process.stdout.write("", resolve));
  const failure = await conclude(delivery);
  if (failure) throw failure;
}
