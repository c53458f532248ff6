// Looking for a task's lost results now. It takes in whatever it finds, and never pays for anything.

import { effectiveState, isUnknown } from "../billing/attempts.ts";
import { AvatarsError } from "../contract/errors.ts";
import type { Finding, Reconciliation } from "../contract/mod.ts";
import type { Ember, JobStatus, Searched } from "../ember/port.ts";
import { derivedId } from "../ids.ts";
import { isoTime } from "../time.ts";
import type { Driver } from "./driver.ts";
import type { Handle, Journal } from "./journal.ts";
import type { BatchPorts } from "./ports.ts";
import type { TaskRecord } from "./records.ts";

type Result = Omit<Reconciliation, "id" | "at">;

interface Search {
  journal: Journal;
  driver: Driver;
  ports: BatchPorts;
  /** The ids of the batch's assets that the owner has deleted. */
  deleted: string[];
}

const JOB_STATES: Record<JobStatus["type"], string> = {
  running: "is still running",
  finished: "has finished",
  stored: "has finished",
  failed: "failed",
  cancelled: "was cancelled",
  erased: "finished, but its output has been erased",
};

async function askProvider({ attempt, submission }: Handle, ember: Ember): Promise<Searched> {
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
    : { type: "match", status, detail: `${asked}, which ${JOB_STATES[status.type]}.` };
}

async function lookFor(handle: Handle, search: Search): Promise<Result> {
  const state = effectiveState(handle.attempt);
  // A copy may find in storage what the provider has since erased.
  if (state === "copy_failed") await search.driver.run(handle, "copy");
  const { files, job } = handle.attempt;
  if (files) {
    const recovered = files.some(({ id }) => !search.deleted.includes(id));
    const detail = recovered
      ? "The result is in the library."
      : "The result was stored, and the owner has since deleted it.";
    return { outcome: "match", recovered, detail };
  }
  if (state === "copy_failed") {
    const detail = `Job ${job?.id} finished, but its output still cannot be copied.`;
    return { outcome: "match", recovered: false, detail };
  }

  const found = await askProvider(handle, search.ports.ember);
  if (found.type === "transient_error") {
    throw new AvatarsError(
      "unavailable",
      `The search could not be completed, so it proves nothing: ${found.reason}`,
    );
  }
  if (found.type !== "match") {
    // Other news came during the search, and the owner must not be offered a stale "nothing".
    if (effectiveState(handle.attempt) !== state) return lookFor(handle, search);
    return { outcome: found.type, recovered: false, detail: found.detail };
  }
  handle.apply(found.status);
  const recovered = ["running", "finished", "stored"].includes(found.status.type);
  return { outcome: "match", recovered, detail: found.detail };
}

function record(handle: Handle, result: Result, { ports }: Search): Reconciliation {
  const id = derivedId("rec", ports.newSecret());
  const reconciliation = { id, at: isoTime(ports.clock.now()), ...result };
  handle.apply({ type: "reconciled", reconciliation });
  return reconciliation;
}

export async function reconcile(task: TaskRecord, search: Search): Promise<Finding> {
  const { journal, driver } = search;
  const earlier: (Result & { number: number })[] = [];
  for (const { number } of task.progress.earlier.filter(isUnknown)) {
    const handle = journal.handle(task, number);
    earlier.push({ number, ...record(handle, await lookFor(handle, search), search) });
    // A caller's wait is only for the last attempt, so this one is copied before the answer.
    if (handle.attempt.state === "copying") await driver.run(handle, "copy");
  }
  const handle = journal.handle(task);
  const last = await lookFor(handle, search);
  const details = earlier.map(
    ({ number, detail, recovered }) =>
      `Attempt ${number}: ${detail}${recovered ? " Its result goes to extra_assets." : ""}`,
  );
  const { outcome, recovered } = earlier.find((result) => result.recovered) ?? last;
  const detail = [last.detail, ...details].join(" ");
  const { id } = record(handle, { outcome, recovered, detail }, search);
  return {
    task_id: task.spec.id,
    attempt: handle.attempt.number,
    reconciliation_id: id,
    outcome,
    recovered,
    detail,
  };
}
