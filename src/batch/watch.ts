// One caller's wait for a batch. However long it lasts, it calls the Library twice, and once more for
// each task of several that ends before the last.

import { isInProgress } from "../contract/states.ts";
import { type Clock, SECOND } from "../time.ts";
import type { Driver } from "./driver.ts";
import type { Journal } from "./journal.ts";
import type { Snapshot } from "./records.ts";
import { TICK_MS } from "./timing.ts";
import { isConnected, type Wait } from "./waiters.ts";

const HEARTBEAT_MS = 2 * SECOND;

/** Callers are shown an outcome only from the Library's copy, so the twin check has seen it too. */
function withProgress(copy: Snapshot, journal: Journal): Snapshot {
  const tasks = copy.tasks.map((task) => {
    const own = journal.task(task.spec.id);
    return isInProgress(own.progress.current.state) ? own : task;
  });
  return { ...copy, tasks };
}

const statesOf = ({ tasks }: Snapshot) =>
  tasks.map(({ progress }) => progress.current.state).join();

/** Gives the batch once it is idle or the time is up, or nothing if the caller has gone. */
export async function watch(
  { journal, driver }: { journal: Journal; driver: Driver },
  clock: Clock,
  snapshot: Snapshot,
  wait: Wait,
): Promise<Snapshot | undefined> {
  const startedAt = clock.now();
  const { onProgress, heartbeat } = wait;
  const isInstant = driver.isIdle || wait.ms === 0;
  let copy = snapshot;
  let told = { states: "", at: startedAt };
  while (!driver.isIdle && clock.now() < startedAt + wait.ms) {
    const progress = withProgress(copy, journal);
    const isNews = statesOf(progress) !== told.states;
    if (onProgress && (isNews || clock.now() - told.at >= HEARTBEAT_MS)) {
      told = { states: statesOf(progress), at: clock.now() };
      try {
        await (isNews ? onProgress(progress) : heartbeat?.());
      } catch {
        return undefined;
      }
    }
    await driver.pause(startedAt + wait.ms - clock.now());

    // The first report tells the Library that the batch has arrived, and lists that it has begun.
    const isFirstDue = journal.hasNeverReported && clock.now() - startedAt >= TICK_MS;
    if (!driver.isIdle && (isFirstDue || journal.hasUnreportedOutcome)) {
      copy = await driver.reportAndRead(false).catch(() => copy);
    }
  }
  const isThere = isInstant || (await isConnected(heartbeat));
  const last = await driver.reportAndRead(isThere && wait.seen === "on_answer");
  return isThere ? last : undefined;
}
