import { AvatarsError } from "../contract/errors.ts";
import type { Reconciliation } from "../contract/mod.ts";
import type { Ember, JobStatus, Searched } from "../ember/port.ts";
import type { Handle } from "./journal.ts";

type Finding = Omit<Reconciliation, "id" | "at">;

const STANDING: Record<JobStatus["type"], string> = {
  running: "is still running",
  finished: "has finished",
  stored: "has finished",
  failed: "failed",
  cancelled: "was cancelled",
  erased: "finished, but its output has been erased",
};

async function lookUp({ attempt, submission }: Handle, ember: Ember): Promise<Searched> {
  const { job, sentAt, charge } = attempt;
  if (!job) {
    if (sentAt !== undefined && charge !== "none") return ember.search(submission, sentAt);
    return { type: "no_match", detail: "The provider never took this attempt, so no job exists." };
  }
  const status = await ember.poll(submission, job);
  if (status.type === "transient_error") return status;
  const asked = `The provider was asked for job ${job.id}`;
  return status.type === "denied"
    ? { type: "no_match", detail: `${asked}, and does not know it.` }
    : { type: "match", status, detail: `${asked}, which ${STANDING[status.type]}.` };
}

/** Looks for an attempt's result now, and takes in whatever it finds. It never pays for anything. */
export async function reconcile(
  handle: Handle,
  ember: Ember,
  copy: () => Promise<void>,
): Promise<Finding> {
  const { state, timeline } = handle.attempt;
  // Also once dismissed: a copy may find in storage what the provider has since erased.
  const wasCopyFailed = timeline.at(state === "cancelled" ? -2 : -1)?.state === "copy_failed";
  if (wasCopyFailed) await copy();
  if (handle.attempt.files) {
    return { outcome: "match", recovered: true, detail: "The result is in the library." };
  }
  if (wasCopyFailed) {
    const detail = `Job ${handle.attempt.job?.id} finished, but its output still cannot be copied.`;
    return { outcome: "match", recovered: false, detail };
  }

  const found = await lookUp(handle, ember);
  if (found.type === "transient_error") {
    throw new AvatarsError(
      "unavailable",
      `The search could not be completed, so it proves nothing: ${found.reason}`,
    );
  }
  if (found.type !== "match") {
    // Other news came during the search, and the owner must not be offered a stale "nothing".
    if (handle.attempt.state !== state) return reconcile(handle, ember, copy);
    return { outcome: found.type, recovered: false, detail: found.detail };
  }
  handle.apply(found.status);
  const recovered = ["running", "finished", "stored"].includes(found.status.type);
  return { outcome: "match", recovered, detail: found.detail };
}
