import { MINUTE, SECOND, systemClock } from "../../time.ts";
import { nodeFetch } from "../node-fetch.ts";

const CHECK_MS = 5 * SECOND;

/** Checks are counted rather than time measured, so that a laptop's sleep is not taken for a hang. */
const MISSED_CHECKS = MINUTE / CHECK_MS;

/**
 * Resolves once the service has not answered for a minute. The runtime can, rarely, spin for ever
 * in V8's own task queue, and its process then looks alive.
 */
export async function watchForHang(url: string): Promise<string> {
  for (let missed = 0; missed < MISSED_CHECKS; ) {
    const signal = AbortSignal.timeout(CHECK_MS);
    const request = {
      method: "GET",
      headers: {},
      body: undefined,
      redirect: "manual",
      signal,
    } as const;
    const isAlive = nodeFetch()(`${url}/health`, request)
      .then((answer) => answer.arrayBuffer())
      .then(Boolean, () => false);
    await systemClock.sleep(CHECK_MS);
    missed = (await isAlive) ? 0 : missed + 1;
  }
  return "has not answered for a minute";
}
