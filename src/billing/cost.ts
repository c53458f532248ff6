import type { Attempt, TaskSpec } from "../batch/records.ts";
// What an attempt costs, or may cost.

import { hasEnded } from "../contract/states.ts";

/** What a task of no known price counts as, in a budget. */
const UNKNOWN_PRICE_USD = 1;

export interface Cost {
  spentUsd: number;
  reservedUsd: number;
  estimated: boolean;
}

function reservationFor(spec: TaskSpec): number {
  return spec.priceUsd ?? UNKNOWN_PRICE_USD;
}

/** Money stays reserved until it is surely spent or surely not. */
export function costOf(spec: TaskSpec, { charge, state, costUsd }: Attempt): Cost {
  const expectedUsd = reservationFor(spec);
  if (charge === "certain") {
    return { spentUsd: costUsd ?? expectedUsd, reservedUsd: 0, estimated: costUsd === undefined };
  }
  // Guard: a possible charge stays reserved.
  const isFree = charge === "none" && hasEnded(state);
  return { spentUsd: 0, reservedUsd: isFree ? 0 : expectedUsd, estimated: !isFree };
}

/** The cost to show: null rather than the stand-in amount for an unknown price. */
export function shownCostUsd(spec: TaskSpec, attempt: Attempt): number | null {
  const { spentUsd, reservedUsd, estimated } = costOf(spec, attempt);
  return estimated && spec.priceUsd === null ? null : spentUsd + reservedUsd;
}

/** Money is added in billionths of a dollar, so that sums are exact. */
export const toNanos = (usd: number) => Math.round(usd * 1e9);
export const toUsd = (nanos: number) => nanos / 1e9;

/** Null if any amount is unknown. */
export function totalUsd(amounts: (number | null)[]): number | null {
  const known = amounts.filter((amount) => amount !== null);
  if (known.length < amounts.length) return null;
  return toUsd(known.reduce((sum, amount) => sum + toNanos(amount), 0));
}

/** What one attempt at each of these tasks sets aside, in billionths of a dollar. */
export function totalReservation(specs: TaskSpec[]): number {
  return specs.reduce((sum, spec) => sum + toNanos(reservationFor(spec)), 0);
}
