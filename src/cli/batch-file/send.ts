// Sends the entries of a batch file: one plan for them all, and then a batch each.

import pLimit from "p-limit";
import { AvatarsError, type BatchRequest, DEFAULTS } from "../../contract/mod.ts";
import type { GenerateToDisk } from "../orders/generate-to-disk.ts";
import { forget, type KeptRequest } from "../orders/kept.ts";
import type { FileDelivery } from "../outputs/delivery.ts";

/** A request can have both: some files saved, and an error about the rest. */
export interface Sent {
  delivery?: FileDelivery;
  error?: unknown;
}

/** A plan that was declined, or has expired, can never start. Its request needs a new id. */
async function renewIfDeclined({ avatars }: GenerateToDisk, kept: KeptRequest): Promise<void> {
  if (!kept.batch || !kept.request) return;
  const { tasks } = await avatars.batches.get(kept.batch.id, { seen: "never" });
  if (tasks.some(({ state, actions }) => state !== "cancelled" || actions.length > 0)) return;
  await forget(kept);
  kept.requestId = kept.request.request_id = crypto.randomUUID();
  kept.batch = undefined;
}

export async function sendTogether(
  generator: GenerateToDisk,
  all: KeptRequest[],
  send: (kept: KeptRequest, body: BatchRequest) => Promise<Sent>,
): Promise<Sent[]> {
  const jobs = all[0]?.entry?.jobs ?? DEFAULTS.jobs;
  const limit = pLimit(jobs);
  const failures = new Map<KeptRequest, unknown>();
  const fail = async (kept: KeptRequest, error: unknown) =>
    void failures.set(kept, await generator.afterFailure(kept, error));

  const bodies = await limit.map(all, (kept) =>
    renewIfDeclined(generator, kept)
      .then(() => generator.prepare(kept))
      .catch((error) => fail(kept, error)),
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
  return limit.map(all, (kept, index) => {
    const body = bodies[index];
    if (!body || failures.has(kept)) return { error: failures.get(kept) };
    // The file as a whole has looked first, and one entry's trouble must stop no other.
    return send(kept, { ...body, look_first: undefined, confirm: undefined });
  });
}
