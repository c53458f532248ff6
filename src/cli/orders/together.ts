// Sends the entries of a batch file: one plan for them all, and then a batch each.

import pLimit from "p-limit";
import { AvatarsError, type BatchRequest, DEFAULTS } from "../../contract/mod.ts";
import type { GenerateToDisk } from "./generate-to-disk.ts";
import type { KeptRequest } from "./kept.ts";

/** Gives what `send` gave for each request, or else the error that stopped it. */
export async function sendTogether<Sent>(
  generator: GenerateToDisk,
  all: KeptRequest[],
  send: (kept: KeptRequest) => Promise<Sent>,
): Promise<PromiseSettledResult<Sent>[]> {
  const jobs = all[0]?.entry?.jobs ?? DEFAULTS.jobs;
  const limit = pLimit(jobs);
  const failures = new Map<KeptRequest, unknown>();
  const fail = async (kept: KeptRequest, error: unknown) =>
    void failures.set(kept, await generator.afterFailure(kept, error));

  const bodies = await limit.map(all, (kept) =>
    generator.prepare(kept).catch((error) => fail(kept, error)),
  );
  const ready = all.filter((kept) => !failures.has(kept));
  const requests = bodies.flatMap((body) => body ?? []) as (BatchRequest & {
    request_id: string;
  })[];
  const { confirm, besides, look_first } = requests[0] ?? {};
  try {
    if (ready.length > 0)
      await generator.avatars.batches.planJointly({ requests, jobs, confirm, besides, look_first });
  } catch (error) {
    const plan =
      error instanceof AvatarsError &&
      error.code === "confirmation_required" &&
      error.details.batch;
    for (const kept of ready) {
      // The plan's batch is only one of these requests. The others stay kept as they are.
      if (plan && kept.requestId !== plan.request_id) failures.set(kept, error);
      else await fail(kept, error);
    }
  }
  return Promise.allSettled(
    all.map((kept) =>
      failures.has(kept)
        ? Promise.reject(failures.get(kept))
        : // The file as a whole has looked first, and one entry's trouble must stop no other.
          limit(() =>
            send({ ...kept, order: { ...kept.order, look_first: undefined, confirm: undefined } }),
          ),
    ),
  );
}
