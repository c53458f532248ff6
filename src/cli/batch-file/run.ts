// `avatars generate --batchfile`: each entry is a batch of its own, so one failure stops no other.

import pLimit from "p-limit";
import { AvatarsError, type ErrorDetails } from "../../contract/errors.ts";
import { DEFAULTS } from "../../contract/limits.ts";
import { dryRun } from "../commands/dry-run.ts";
import { fullMessage, statusOfAll } from "../exit.ts";
import type { GenerateFlags } from "../orders/flags.ts";
import type { GenerateToDisk } from "../orders/generate-to-disk.ts";
import type { KeptRequest } from "../orders/kept.ts";
import { fingerprintOf, type LocalRequest } from "../orders/local-request.ts";
import { located } from "../outputs/paths.ts";
import { type FileReceipt, inPlaceAt } from "../outputs/saving.ts";
import { note, type Printing, show } from "../print.ts";
import { noteErrors, sendAndSave, splitModel } from "../print-result.ts";
import { type EntryGroup, readBatchFile } from "./read.ts";
import { sendTogether } from "./send.ts";

export interface BatchFileOptions extends GenerateFlags, Printing {
  jobs?: number;
  dryRun?: boolean;
}

type Outcome = { receipt: FileReceipt | undefined; attempts: number } | { error: unknown };

/** The first receipt of a request whose files are all in place, if they pass `isRight`. */
async function inPlace({ outputs }: LocalRequest, isRight: (receipt: FileReceipt) => boolean) {
  const receipts = await Promise.all(outputs.map(inPlaceAt));
  return receipts.every((receipt) => receipt && isRight(receipt)) ? receipts[0] : undefined;
}

async function doneAlready(local: LocalRequest): Promise<FileReceipt | undefined> {
  const wanted = await fingerprintOf(local);
  return inPlace(
    local,
    ({ fingerprint, batchId }) => fingerprint === wanted && batchId !== local.order.again,
  );
}

/** An entry that is spelled anew, and repeats the batch whose files are in place, is done too. */
async function outcomeOfError(local: LocalRequest, error: unknown): Promise<Outcome> {
  const isRepeat = error instanceof AvatarsError && error.code === "already_requested";
  const receipt =
    isRepeat && (await inPlace(local, ({ batchId }) => batchId === error.details.batch_id));
  return receipt ? { receipt, attempts: 1 } : { error };
}

function resultOf(outcome: Outcome) {
  if ("receipt" in outcome) {
    const { receipt, attempts } = outcome;
    return {
      attempts,
      ...splitModel(receipt?.model),
      batch_id: receipt?.batchId,
      success: true,
      error: null,
    };
  }
  const { error } = outcome;
  const { batch, batch_id }: ErrorDetails = error instanceof AvatarsError ? error.details : {};
  const attempts = batch?.tasks[0]?.attempt ?? 1;
  return {
    attempts,
    ...splitModel(batch?.model),
    batch_id,
    success: false,
    error: fullMessage(error),
  };
}

function report(groups: EntryGroup[], outcomes: Map<EntryGroup, Outcome>, options: Printing): void {
  const rows = groups
    .flatMap((group) =>
      group.entries.map((entry) => ({ ...entry, outcome: outcomes.get(group) as Outcome })),
    )
    .sort((a, b) => a.position - b.position);
  const failures = rows.flatMap(({ id, outcome }) =>
    "error" in outcome ? { name: id, error: outcome.error } : [],
  );
  noteErrors(failures);
  const results = rows.map(({ id, output, outcome }) => ({
    id,
    outputPath: output,
    ...resultOf(outcome),
  }));
  const saved = results.filter(({ success }) => success);
  const summary = {
    mode: "batch",
    total: results.length,
    succeeded: saved.length,
    failed: failures.length,
    results,
  };
  show(options, summary, () => saved.map(({ outputPath }) => outputPath).join("\n"));
  process.exitCode = statusOfAll(failures.map(({ error }) => error));
}

export async function runBatchFile(
  generator: GenerateToDisk,
  path: string,
  options: BatchFileOptions,
): Promise<void> {
  const { groups, jobs: fileJobs } = await readBatchFile(generator.files, path, options);
  const jobs = options.jobs ?? fileJobs ?? DEFAULTS.jobs;
  const outcomes = new Map<EntryGroup, Outcome>();
  await pLimit(jobs).map(groups, async (group) => {
    const receipt = await doneAlready(group.local);
    if (!receipt) return;
    note(`Nothing new was made: ${receipt.path} is in place, from batch ${receipt.batchId}.`);
    outcomes.set(group, { receipt, attempts: 1 });
  });
  const left = groups.filter((group) => !outcomes.has(group));
  if (options.dryRun) {
    return dryRun(
      generator,
      left.map(({ local }) => local),
      options,
      outcomes.size,
    );
  }

  const file = await located(path);
  const kept: KeptRequest[] = await pLimit(jobs).map(left, ({ local }, position) =>
    generator.findOrNew(local, { file, position, jobs }),
  );
  const sent = await sendTogether(generator, kept, (each, body) =>
    sendAndSave(generator, each, options, body),
  );
  for (const [index, group] of left.entries()) {
    const { delivery, error } = sent[index] ?? {};
    const attempts = delivery?.batch.tasks[0]?.attempt ?? 1;
    outcomes.set(
      group,
      error
        ? await outcomeOfError(group.local, error)
        : { receipt: delivery?.receipts[0], attempts },
    );
  }
  report(groups, outcomes, options);
}
