// Finding a lost submit among a provider's jobs. Only proof counts: a look-alike is someone else's.

import { counted } from "../contract/mod.ts";
import { digest } from "../ids.ts";
import { type Api, PAID_SILENCE_MS } from "./api.ts";
import { seedOf } from "./input.ts";
import type { JobStatus, Searched } from "./port.ts";
import type { ProviderContext } from "./provider.ts";

/** How far the provider's clock may be from ours. */
const SKEW_MS = 5 * 60_000;
const PAGES_SEARCHED = 100;

export interface History<Row> {
  firstPage: string;
  page(url: string): Promise<{ rows: Row[]; next: string | undefined }>;
  /** Set if the row is this attempt's. */
  adopt(row: Row): { id: string; status: JobStatus } | undefined;
}

/** When the provider can have created the job, by its own clock. */
export function windowAround(sentAt: number): { from: Date; to: Date } {
  return { from: new Date(sentAt - SKEW_MS), to: new Date(sentAt + PAID_SILENCE_MS + SKEW_MS) };
}

export function hasRandomSeed(context: ProviderContext): boolean {
  return context.submission.seedIsRandom && seedOf(context) !== undefined;
}

export const UNMARKED: Searched = {
  type: "unsearchable",
  detail:
    "This attempt had no random seed, so nothing in the provider's history can prove that a job " +
    "is this one. Look in the provider's dashboard.",
};

/**
 * Whether a listed input is ours, random seed included. A listing may add defaults, and may
 * shorten the references, so `sent` leaves those out.
 */
export function isOurInput(
  context: ProviderContext,
  sent: object,
  listed: Record<string, unknown>,
): boolean {
  const agrees = ([name, value]: [string, unknown]) =>
    value === undefined || digest(value) === digest(listed[name]);
  return (
    hasRandomSeed(context) &&
    listed.seed === context.submission.seed &&
    Object.entries(sent).every(agrees)
  );
}

export async function searchHistory<Row>(
  api: Api,
  context: ProviderContext,
  history: History<Row>,
) {
  const { title } = api.access;
  let url: string | undefined = history.firstPage;
  let seen = 0;
  for (let pages = 0; url; pages++) {
    if (pages === PAGES_SEARCHED) throw new Error(`${title}'s history goes on past ${seen} jobs`);
    const { rows, next } = await history.page(url);
    const found = rows.map(history.adopt).find(Boolean);
    if (found) {
      const detail = `${title}'s history holds job ${found.id}, which has this attempt's marker.`;
      return { type: "match", status: found.status, detail } satisfies Searched;
    }
    seen += rows.length;
    url = next;
  }
  if (!hasRandomSeed(context)) return UNMARKED;
  const detail =
    `${title} lists ${counted(seen, "job")} from the time of the submit, and none with this ` +
    `attempt's input and seed ${context.submission.seed}. A job can be listed late.`;
  return { type: "no_match", detail } satisfies Searched;
}
