import { constants } from "node:os";
import type { Batch } from "../contract/mod.ts";
import { SECOND } from "../time.ts";
import { withFlags } from "./exit.ts";
import { note, showProgress } from "./print.ts";

function tally({ tasks }: Batch): string {
  const states = tasks.map(({ state }) => state);
  if (states.length === 1) return String(states[0]);
  return [...new Set(states)]
    .map((state) => `${states.filter((each) => each === state).length} ${state}`)
    .join(", ");
}

/** Says that Ctrl-C did not cancel the batch, so that nobody asks for it again in other words. */
function explainAndExit(signal: NodeJS.Signals): never {
  note(
    "Stopped waiting. What was sent carries on, and may be charged: do not resubmit. Run the same " +
      "command again to save it, or `avatars cancel BATCH` to stop it.",
  );
  process.exit(128 + constants.signals[signal]);
}

/** Prints the batch id as soon as there is one, and on a terminal keeps one line of progress. */
export function progressPrinter(): (batch: Batch) => void {
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.off(signal, explainAndExit).on(signal, explainAndExit);
  }
  const startedAt = Date.now();
  let isFirst = true;
  return (batch) => {
    if (isFirst && batch.notice) note(withFlags(batch.notice));
    if (isFirst) note(`Batch ${batch.id}`);
    isFirst = false;
    const seconds = Math.round((Date.now() - startedAt) / SECOND);
    showProgress(batch.state === "in_progress" ? `${tally(batch)}, ${seconds} s` : "");
  };
}
