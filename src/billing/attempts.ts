// The attempt table: for each state, the events that move an attempt on. An event that a row does
// not list changes nothing, so repeated, late and out-of-order events are harmless.

import type { Attempt } from "../batch/records.ts";
import {
  COPY_MS,
  DENIAL_MS,
  LONGEST_THROTTLE_MS,
  LOOK_AGAIN_MS,
  SEARCH_MS,
  THROTTLED_TRIES,
  UNREACHABLE_MS,
} from "../batch/timing.ts";
import type { Failure, Reconciliation, TaskState } from "../contract/mod.ts";
import { isUnresolved } from "../contract/states.ts";
import type { JobStatus, TransientError } from "../ember/port.ts";
import { sentence } from "../text.ts";
import { SECOND } from "../time.ts";

export type Event =
  // From the provider.
  | JobStatus
  | TransientError
  | { type: "refused"; failure: Failure }
  | { type: "throttled"; reason: string; retryAfterMs?: number; othersAccepted: boolean }
  | { type: "unknown"; reason: string }
  | { type: "no_match" | "unsearchable"; detail: string }
  | { type: "denied" }
  | { type: "asked" }
  // From the batch itself.
  | { type: "sending"; seed: number | undefined }
  | { type: "overdue" }
  | { type: "retry_refused" }
  // From a caller.
  | { type: "confirmed" }
  | { type: "cancel" }
  | { type: "copy_again" }
  | { type: "retry_wanted" }
  | { type: "reconciled"; reconciliation: Reconciliation };

type Change = Partial<Attempt> | undefined;
type Rule<E> = (attempt: Attempt, event: E, now: number) => Change;
type Row = { [Type in Event["type"]]?: Rule<Event & { type: Type }> };

/** Repeated throttling must not grow a record without end. */
const TIMELINE_ENTRIES = 40;

/**
 * The state that decides what may happen next. Dismissing shows an attempt as `cancelled`, but tells
 * nothing about its outcome, so it is still treated as what it was before.
 */
export function effectiveState({ state, error, timeline }: Attempt): TaskState {
  // Guard: dismissing does not make an outcome known.
  return error?.code === "dismissed" ? (timeline.at(-2)?.state ?? "uncertain") : state;
}

/** Whether the provider may have billed it, with no picture stored and no word that there is none. */
export const isUnknown = (attempt: Attempt) => isUnresolved(effectiveState(attempt));

/** Whether it was a plan that ended unconfirmed. Nothing can start it. */
export const wasNeverConfirmed = ({ error }: Attempt) =>
  error?.code === "declined" || error?.code === "plan_expired";

/** The latest reconciliation of an unknown outcome, if that recovered nothing. */
export const emptyReconciliationId = (attempt: Attempt) => attempt.while.fruitless;

const failure = (code: string, message: string): Failure => ({ code, message });

const cancelled = (code: string, message: string): Change => ({
  state: "cancelled",
  error: failure(code, message),
});

const withdrawn = () => cancelled("cancelled", "It was cancelled before the provider took it.");

const uncertain = (attempt: Attempt, search: string, now: number): Change => ({
  state: "uncertain",
  error: failure("outcome_unknown", `${sentence(attempt.error?.message ?? "")} ${search}`),
  while: { lookUntil: now + LOOK_AGAIN_MS },
});

/** Applies `end` once a fault has lasted `limitMs`. Until then it only notes when the fault began. */
function afterLasting(attempt: Attempt, now: number, limitMs: number, end: Change): Change {
  const doubtSince = attempt.while.doubtSince ?? now;
  return now - doubtSince >= limitMs ? end : { while: { ...attempt.while, doubtSince } };
}

const throttled: Row["throttled"] = (
  attempt,
  { reason, retryAfterMs = 0, othersAccepted },
  now,
) => {
  const unsent = { charge: "none", sentAt: undefined } as const;
  if (attempt.cancel) return { ...unsent, ...withdrawn() };
  // While the provider takes other work the queue is moving, and waiting in it is no failure.
  const throttles = othersAccepted ? 1 : (attempt.throttles ?? 0) + 1;
  if (throttles >= THROTTLED_TRIES) {
    const message = `The provider refused ${throttles} tries for its rate limit: ${reason}`;
    return { ...unsent, state: "failed", error: failure("rate_limited", message) };
  }
  const waitMs = Math.min(
    Math.max(retryAfterMs, SECOND * 2 ** (throttles - 1)),
    LONGEST_THROTTLE_MS,
  );
  return { ...unsent, state: "queued", throttles, while: { notBefore: now + waitMs } };
};

/** A result is kept in whatever state it finds the attempt. */
const RESULT = {
  finished: (attempt, { job, costUsd = attempt.costUsd }) => ({
    state: "copying",
    charge: "certain",
    job,
    costUsd,
  }),
  stored: (attempt, { files, costUsd = attempt.costUsd }) => ({
    state: "succeeded",
    charge: "certain",
    files,
    costUsd,
  }),
} satisfies Row;

const PROVIDER_EVENTS = {
  ...RESULT,
  running: (_, { job }) => ({ state: "running", job, while: {} }),
  failed: (_, { failure, charge }) => ({ state: "failed", error: failure, charge }),
  cancelled: (_, { charge }) => ({
    ...cancelled("cancelled", "The provider cancelled it."),
    charge,
  }),
  erased: () => ({
    state: "history_missing",
    charge: "certain",
    error: failure("output_erased", "The job finished, but the provider has erased its output."),
  }),
} satisfies Row;

const ASK_TO_CANCEL = {
  // Guard: only the provider ends work that it may have begun.
  cancel: (attempt) => ({ cancel: attempt.cancel ?? "wanted" }),
} satisfies Row;

const dropRetry = (attempt: Attempt): Change => ({
  while: { ...attempt.while, retryWanted: undefined },
});

const RETRYABLE = {
  retry_wanted: (attempt) => ({ while: { ...attempt.while, retryWanted: true } }),
  retry_refused: dropRetry,
  // Guard: a cancel takes back a retry that has not begun.
  cancel: dropRetry,
} satisfies Row;

const DISMISSIBLE = {
  ...RETRYABLE,
  cancel: (attempt) => ({
    ...cancelled("dismissed", `The owner dismissed it while it was ${effectiveState(attempt)}.`),
    while: { ...attempt.while, retryWanted: undefined, dismissed: true },
  }),
} satisfies Row;

const TABLE: Record<TaskState, Row> = {
  planned: {
    confirmed: () => ({ state: "queued" }),
    cancel: () => cancelled("declined", "The plan was declined."),
    overdue: () => cancelled("plan_expired", "Nobody confirmed the plan within 24 hours."),
  },
  queued: {
    // Guard: a sent attempt may have been charged.
    sending: (_, { seed }, now) => ({ state: "submitting", charge: "possible", sentAt: now, seed }),
    cancel: withdrawn,
    refused: (_, { failure }) => ({ state: "failed", error: failure }),
    transient_error: (attempt, { reason }, now) =>
      afterLasting(attempt, now, UNREACHABLE_MS, {
        state: "failed",
        error: failure("provider_unreachable", `It was never sent: ${reason}`),
      }),
  },
  submitting: {
    ...PROVIDER_EVENTS,
    ...ASK_TO_CANCEL,
    throttled,
    // Guard: a lost answer is neither sent again nor taken for a failure.
    unknown: (_, { reason }) => ({ state: "reconciling", error: failure("answer_lost", reason) }),
  },
  reconciling: {
    ...PROVIDER_EVENTS,
    ...ASK_TO_CANCEL,
    unsearchable: (attempt, { detail }, now) => uncertain(attempt, detail, now),
    no_match: (attempt, { detail }, now) =>
      now - attempt.since >= SEARCH_MS ? uncertain(attempt, detail, now) : undefined,
    transient_error: (attempt, { reason }, now) =>
      now - attempt.since >= SEARCH_MS
        ? uncertain(attempt, `The search for it could not be completed: ${reason}`, now)
        : undefined,
  },
  running: {
    ...PROVIDER_EVENTS,
    ...ASK_TO_CANCEL,
    asked: () => ({ cancel: "asked" }),
    denied: (attempt, _, now) =>
      afterLasting(attempt, now, DENIAL_MS, {
        state: "history_missing",
        error: failure("job_forgotten", "The provider accepted the job, but no longer knows it."),
      }),
    overdue: () => ({
      state: "uncertain",
      error: failure("never_finished", "The job had not finished after 24 hours of polling."),
    }),
  },
  copying: {
    stored: RESULT.stored,
    transient_error: (attempt, { reason }, now) =>
      afterLasting(attempt, now, COPY_MS, {
        state: "copy_failed",
        error: failure("copy_failed", `The result exists, but could not be copied: ${reason}`),
        while: { lookUntil: now + LOOK_AGAIN_MS },
      }),
  },
  // Guard: a result that comes late is kept.
  uncertain: { ...PROVIDER_EVENTS, ...DISMISSIBLE },
  history_missing: { ...PROVIDER_EVENTS, ...DISMISSIBLE, erased: undefined },
  copy_failed: { ...RESULT, ...DISMISSIBLE, copy_again: () => ({ state: "copying" }) },
  failed: { ...RESULT, ...RETRYABLE, cancel: () => ({ while: { dismissed: true } }) },
  cancelled: { ...RESULT, ...RETRYABLE },
  succeeded: {},
};

/** Any state can be reconciled, but only an unknown outcome can then be acknowledged. */
const EVERY_STATE: Row = {
  reconciled: (attempt, { reconciliation }) => {
    const isEmpty = isUnknown(attempt) && !reconciliation.recovered;
    const fruitless = isEmpty ? reconciliation.id : undefined;
    return { reconciliation, while: { ...attempt.while, fruitless } };
  },
};

/** The attempt after the event: the very same object if nothing changed. */
export function transition(attempt: Attempt, event: Event, now: number): Attempt {
  const rule = (TABLE[effectiveState(attempt)][event.type] ?? EVERY_STATE[event.type]) as
    | Rule<Event>
    | undefined;
  const change = rule?.(attempt, event, now);
  if (!change) return attempt;
  const { state = attempt.state } = change;
  const next = { ...attempt, ...change };
  if (state === attempt.state && effectiveState(next) === effectiveState(attempt)) {
    return JSON.stringify(next) === JSON.stringify(attempt) ? attempt : next;
  }
  return {
    ...attempt,
    error: undefined,
    while: {},
    ...change,
    // Money that was surely spent stays spent, whatever the provider says later.
    ...(attempt.charge === "certain" && { charge: "certain" }),
    since: now,
    timeline: [...attempt.timeline, { at: now, state }].slice(-TIMELINE_ENTRIES),
  };
}
