// Two thousand batches polling at once, and then more until the service says that it is full.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { everyItem } from "../../src/client/mod.ts";
import { percentile, timed } from "../bench/measure.ts";
import { startFal } from "../stand-ins/mod.ts";
import { picture } from "../support/pictures.ts";
import { ask } from "../support/requests.ts";
import { startService } from "../support/service.ts";

const CROWD = 2_000;
/** More than the service's own default limit. */
const MOST = 6_000;
const CALLERS = 16;
const READS = 100;
const SETTLING_TRIES = 600;

/** fal states no rate limit, so nothing holds its submits back. */
const MODEL = "fal/fal-ai/flux/schnell";

export async function crowd() {
  const fal = await startFal({ defaults: { output: await picture() } });
  const service = await startService({ env: fal.env });
  const { owner } = service;
  const accepted = [];
  let refused = 0;
  const submit = (from, to) =>
    pLimit(CALLERS).map(
      Array.from({ length: to - from }, (_, index) => `job ${from + index}`),
      async (prompt) => {
        const hold = fal.hold(prompt, "job");
        const { status, body } = await service.http(
          "POST",
          "/internal/batches",
          ask(prompt, { model: MODEL }),
        );
        if (status === 201) return accepted.push({ prompt, hold, id: body.id });
        assert.deepEqual(
          [status, body.error.retryable, body.error.batch_id],
          [503, true, undefined],
          body.error.message,
        );
        refused++;
      },
    );

  await submit(0, CROWD);
  assert.equal(refused, 0);
  const reads = [];
  for (const { id } of accepted.slice(0, READS)) {
    reads.push(
      await timed(async () => assert.equal((await owner.batches.get(id)).state, "in_progress")),
    );
    await sleep(100);
  }
  await submit(CROWD, MOST);
  assert(refused > 0);

  for (const { hold } of accepted) hold.release();
  const isBusy = async () =>
    (await owner.batches.list({ state: "in_progress", limit: 1 })).items.length > 0;
  for (let tries = 0; tries < SETTLING_TRIES && (await isBusy()); tries++) await sleep(1_000);
  const succeeded = await everyItem((page) => owner.batches.list({ ...page, state: "succeeded" }));
  assert.deepEqual([succeeded.length, fal.charges()], [accepted.length, accepted.length]);
  assert.doesNotMatch(service.output(), /SQLITE_NOMEM/);
  await Promise.all([service.stop(), fal.close()]);
  return {
    polling: CROWD,
    statusMsAtP95: Math.round(percentile(reads, 0.95)),
    acceptedAndSucceeded: accepted.length,
    refused,
  };
}
