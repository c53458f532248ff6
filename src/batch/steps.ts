// Each step makes at most one kind of call for one attempt, and turns its outcome into an event.

import type { Handle, Journal } from "./journal.ts";
import type { BatchPorts, Turn } from "./ports.ts";
import { providerOf } from "./records.ts";
import type { Step } from "./schedule.ts";

type TakeStep = (handle: Handle, ports: BatchPorts, journal: Journal) => Promise<void>;

/** Pacing is a courtesy to the provider: work goes on without it while the Library is down. */
const UNPACED: Turn = { contended: false, gapMs: 0, acceptedAt: 0 };

const submit: TakeStep = async (handle, { ember, pacing }, journal) => {
  const { submission } = handle;
  const provider = providerOf(submission.model);
  const queuedAt = handle.attempt.since;
  const { unusedTurn } = journal;
  journal.unusedTurn = undefined;
  const turn = unusedTurn ?? (await pacing.awaitTurn(provider).catch(() => UNPACED));
  if (handle.attempt.state !== "queued") return;
  const prepared = await ember.prepare(submission);
  if (prepared.type !== "ready") return void handle.apply(prepared);

  // Guard: only a queued attempt is sent, and it is on disk as sent before the call leaves.
  if (!handle.apply({ type: "sending", seed: prepared.seeded ? submission.seed : undefined })) {
    return;
  }
  const outcome = await prepared.send();

  // Nothing is awaited until the outcome is written, or a restart would make it unknown.
  if (outcome.type === "throttled") {
    handle.apply({ ...outcome, othersAccepted: turn.acceptedAt > queuedAt });
    pacing.noteThrottled(provider, turn).catch(() => {});
    return;
  }
  handle.apply(outcome);
  if (turn.contended && outcome.type !== "unknown") pacing.noteAccepted(provider).catch(() => {});
};

const search: TakeStep = async (handle, { ember }) => {
  const { sentAt = handle.attempt.since } = handle.attempt;
  const found = await ember.search(handle.submission, sentAt);
  handle.apply(found.type === "match" ? found.status : found);
};

const poll: TakeStep = async (handle, { ember }) => {
  const { submission, attempt } = handle;
  if (!attempt.job) return;
  if (attempt.cancel === "wanted") {
    const answer = await ember.cancel(submission, attempt.job);
    if (answer.type === "asked") handle.apply(answer);
  }
  const status = await ember.poll(submission, attempt.job);
  // A failed poll proves nothing, also about a copy that a webhook has begun meanwhile.
  if (status.type !== "transient_error") handle.apply(status);
};

const copy: TakeStep = async (handle, { ember }) => {
  const { job } = handle.attempt;
  if (job) handle.apply(await ember.copy(handle.submission, job));
};

export const STEPS: Record<Step, TakeStep> = {
  submit,
  search,
  poll,
  copy,
  expire: async (handle) => void handle.apply({ type: "overdue" }),
  give_up_on_answer: async (handle) =>
    void handle.apply({
      type: "unknown",
      reason: "Avatars restarted while it was waiting for the provider's answer.",
    }),
};
