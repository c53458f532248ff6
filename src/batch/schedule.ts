// What the batch does next for an attempt, and when, as pure functions.

import { effectiveState } from "../billing/attempts.ts";
import type { Attempt } from "./records.ts";
import {
  HURRIED_POLL_MS,
  PLAN_LIFE_MS,
  POLL_DEADLINE_MS,
  SLOW_POLL_AFTER_MS,
  SLOW_POLL_MS,
  TICK_MS,
} from "./timing.ts";

export type Step = "expire" | "submit" | "give_up_on_answer" | "search" | "poll" | "copy";

/** Why the batch is looking for work: its alarm, or anything else. */
export type Trigger = "tick" | "change";

export interface NextStep {
  step: Step;
  at: number;
}

/** At a tick, a repeating step that is nearly due is taken now, rather than a whole tick late. */
const EARLY_MS: Record<Trigger, number> = { tick: TICK_MS - HURRIED_POLL_MS, change: 0 };

/** The gaps grow with the attempt's age, so the backoff needs no counter and survives a restart. */
function lookAgain(step: Step, attempt: Attempt, triedAt: number, now: number) {
  const at = triedAt + Math.max(TICK_MS, (triedAt - attempt.since) / 2);
  // Guard: looking again comes to an end.
  return Math.max(at, now) <= (attempt.while.lookUntil ?? 0) ? { step, at } : undefined;
}

/** `triedAt` is when this instance last took a step for the attempt in its present state. */
export function nextStep(
  attempt: Attempt,
  triedAt: number | undefined,
  trigger: Trigger,
  now: number,
): NextStep | undefined {
  const every = (gapMs: number) =>
    triedAt === undefined ? now : triedAt + gapMs - EARLY_MS[trigger];
  switch (effectiveState(attempt)) {
    case "planned":
      // Guard: a plan expires.
      return { step: "expire", at: attempt.since + PLAN_LIFE_MS };
    case "queued":
      return { step: "submit", at: Math.max(every(TICK_MS), attempt.while.notBefore ?? 0) };
    case "submitting":
      // Guard: after a restart, the answer to a submit is known to be lost.
      return { step: "give_up_on_answer", at: now };
    case "reconciling":
      return { step: "search", at: every(TICK_MS) };
    case "running": {
      const ageMs = now - attempt.since;
      // Even a job that is past its deadline gets one look: the service may have been off.
      if (ageMs >= POLL_DEADLINE_MS && triedAt !== undefined) return { step: "expire", at: now };
      return { step: "poll", at: every(ageMs < SLOW_POLL_AFTER_MS ? TICK_MS : SLOW_POLL_MS) };
    }
    case "copying":
      return { step: "copy", at: every(TICK_MS) };
    case "uncertain":
      // Guard: an uncertain attempt is searched for again.
      return lookAgain("search", attempt, triedAt ?? attempt.since, now);
    case "copy_failed":
      // Guard: a failed copy is tried again.
      return lookAgain("copy", attempt, triedAt ?? attempt.since, now);
    default:
      return undefined;
  }
}
