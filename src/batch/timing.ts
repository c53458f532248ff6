import { DAY, HOUR, MINUTE, SECOND } from "../time.ts";

/** The alarm's period while anything is in progress. It also keeps a slow provider call alive. */
export const TICK_MS = 3 * SECOND;

/** How often a running job is polled, at most, while a caller waits for it. */
export const HURRIED_POLL_MS = 500;

/** Each poll is a billed request, so a job this old is polled at the slow pace. */
export const SLOW_POLL_AFTER_MS = HOUR;
export const SLOW_POLL_MS = MINUTE;
export const POLL_DEADLINE_MS = DAY;

export const PLAN_LIFE_MS = DAY;

/** How long a provider may be offline before a task that was never sent fails. */
export const UNREACHABLE_MS = 30 * SECOND;

/** How long a lost submit is searched for. No provider says how soon it lists a new job. */
export const SEARCH_MS = 15 * SECOND;

/** How long a provider may say that it has no such job. Just after accepting one, some do. */
export const DENIAL_MS = 8 * SECOND;

export const COPY_MS = 30 * SECOND;

/** Outputs and history last about an hour at the least generous provider. */
export const LOOK_AGAIN_MS = HOUR;

/** The waits between these tries double from one second, and so outlast a per-minute limit. */
export const THROTTLED_TRIES = 7;
export const LONGEST_THROTTLE_MS = 10 * MINUTE;

/** The runtime lets six connections await headers at once, and R2 needs some of them. */
export const CALL_SLOTS = 4;
