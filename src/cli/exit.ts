import { CommanderError } from "commander";
import { firstFew } from "../contract/advice.ts";
import { AvatarsError, type ErrorCode, type ErrorDetails, messageOf } from "../contract/errors.ts";
import { allows } from "../contract/states.ts";
import { sentence } from "../text.ts";
import { note, printJson } from "./print.ts";

const OTHER_FAILURE = 1;
const BAD_INPUT = 2;

const STATUSES: Partial<Record<ErrorCode, number>> = {
  invalid_request: BAD_INPUT,
  not_found: BAD_INPUT,
  too_large: BAD_INPUT,
  unsupported_media: BAD_INPUT,
  request_conflict: BAD_INPUT,
  timed_out: 3,
  needs_attention: 4,
  reconcile_first: 4,
  confirmation_required: 5,
  already_requested: 6,
  // EX_TEMPFAIL, of sysexits.h.
  unavailable: 75,
};

export const statusOfCode = (code: ErrorCode) => STATUSES[code] ?? OTHER_FAILURE;

export function statusOf(error: unknown): number {
  return error instanceof AvatarsError ? statusOfCode(error.code) : OTHER_FAILURE;
}

/** The one status that several failures share, or else that of any other failure. */
export function statusOfAll(errors: unknown[]): number {
  const [status = 0, another] = new Set(errors.map(statusOf));
  return another === undefined ? status : OTHER_FAILURE;
}

/** The command that takes an error's batch further. */
function commandFor(code: ErrorCode, { batch }: ErrorDetails): string | undefined {
  if (!batch || code === "unavailable" || code === "download_failed") return undefined;
  const { id, state, tasks } = batch;

  if (state === "planned") {
    return allows(tasks, "confirm") ? `\`avatars confirm ${id}\` starts it too.` : undefined;
  }
  if (state === "in_progress") return `\`avatars fetch ${id}\` waits for it and saves it.`;
  if (state === "succeeded") {
    const assets = firstFew(tasks.flatMap(({ asset }) => asset?.id ?? []));
    return `\`avatars fetch ${id}\` saves it for free (--image says where). It made: ${assets}`;
  }
  return allows(tasks, "reconcile")
    ? `\`avatars reconcile ${id}\` looks for the result, for free.`
    : `\`avatars status ${id}\` shows each task.`;
}

/** The service words its advice for a JSON request. Here the same is done with flags. */
export function withFlags(advice: string): string {
  return advice
    .replace(/\b(again|confirm): "(bat_\w+)"( and a request id of its own)?/g, "--$1 $2")
    .replace(
      /\bbesides: \[([\w",]+)\]/g,
      (_, ids: string) => `--besides ${ids.replaceAll('"', "")}`,
    );
}

function inOurWords({ code, reason, details }: AvatarsError): AvatarsError {
  const flagged = withFlags(reason);
  const command = commandFor(code, details);
  return new AvatarsError(code, command ? `${flagged} ${command}` : flagged, details);
}

export function fullMessage(error: unknown): string {
  return error instanceof AvatarsError ? inOurWords(error).message : messageOf(error);
}

/** Says what went wrong, never with a stack trace, and sets the exit status. */
export function fail(error: unknown): void {
  // Commander has already printed its help or its complaint.
  const isUsage = error instanceof CommanderError;
  if (isUsage && error.exitCode === 0) return;
  if (!isUsage) note(`Error: ${fullMessage(error)}`);
  const failure = isUsage ? new AvatarsError("invalid_request", sentence(error.message)) : error;
  if (process.argv.includes("--json")) {
    printJson(
      failure instanceof AvatarsError
        ? { error: inOurWords(failure), batch: failure.details.batch }
        : { error: { code: "failed", message: messageOf(failure), retryable: false } },
    );
  }
  process.exitCode = statusOf(failure);
}
