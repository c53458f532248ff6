import type { Avatars, Batch } from "../../client/mod.ts";
import { AvatarsError, type Receipt, undelivered } from "../../contract/mod.ts";
import { type Delivery, receiptSender } from "../../tools/environment.ts";
import { outputKey } from "./folders.ts";
import { type FileReceipt, saveAsset } from "./saving.ts";

export interface FileDelivery extends Delivery {
  receipts: FileReceipt[];
}

/** Writes each task that has succeeded to its output. One that cannot be saved stops no other. */
export async function deliver(
  avatars: Avatars,
  batch: Batch,
  outputs: (string | undefined)[],
  fingerprint?: string,
): Promise<FileDelivery> {
  const [receipts, saved, notes]: [FileReceipt[], Receipt["saved"], string[]] = [[], [], []];
  let error: AvatarsError | undefined;
  for (const [index, { id, asset }] of batch.tasks.entries()) {
    const output = outputs[index];
    if (!asset || !output) continue;
    if (asset.deleted_at) {
      const reason = `The owner has deleted asset ${asset.id}, so ${output} was not written. ${batch.next}`;
      error ??= new AvatarsError("not_found", reason, { batch_id: batch.id });
      continue;
    }
    try {
      receipts.push(
        await saveAsset(avatars, asset, { output, fingerprint }, (note) => notes.push(note)),
      );
      saved.push({ task_id: id, output_key: await outputKey(output) });
    } catch (cause) {
      error = undelivered(batch, cause);
      if (cause instanceof AvatarsError && cause.retryable) break;
    }
  }
  const files = receipts.map(({ path }) => path);
  return {
    batch,
    receipts,
    files,
    notes,
    error,
    sendReceipt: receiptSender(avatars, batch, saved),
  };
}
