// What the tools can do beside the caller's disk: read its files, and write `output`.

import pLimit from "p-limit";
import { AvatarsError, type Batch } from "../client/mod.ts";
import { LIMITS } from "../contract/limits.ts";
import { DAY, MINUTE, SECOND, systemClock } from "../time.ts";
import type { Delivery, ToolEnvironment } from "../tools/mod.ts";
import type { Connected } from "./connection.ts";
import { GenerateToDisk } from "./orders/generate-to-disk.ts";
import { keptFor } from "./orders/kept.ts";
import { check, withFiles } from "./orders/local-request.ts";
import { absolute, located } from "./outputs/paths.ts";
import { receiptFor } from "./outputs/saving.ts";
import { readText } from "./text-file.ts";

const picturesIn = ({ tasks }: Batch) => tasks.flatMap(({ asset }) => asset ?? []);

export function localEnvironment(connected: Connected, hostGone: AbortSignal): ToolEnvironment {
  const generator = new GenerateToDisk(connected);
  const { avatars } = generator;
  /** A call and the background may both come to save one batch. */
  const oneAtATime = pLimit(1);
  /** By batch id: the `output` of the latest call, if it is not the kept request's. */
  const watched = new Map<string, string | undefined>();
  /** By batch id: what the background has to say of its saves, for the next call about that batch. */
  const untold = new Map<string, string[]>();

  /** A model may never call again, so `output` is written when the picture comes, unasked. */
  async function saveInBackground(id: string): Promise<void> {
    const giveUpAt = Date.now() + DAY;
    let pictures = 0;
    // A plan, or an unknown outcome, cannot be waited for, so it is looked at less and less often.
    for (let pauseMs = SECOND; Date.now() < giveUpAt; pauseMs = Math.min(1.5 * pauseMs, MINUTE)) {
      try {
        const options = {
          seen: "never",
          timeoutSeconds: LIMITS.timeoutSeconds,
          signal: hostGone,
        } as const;
        const batch = await avatars.batches.follow(id, options);
        // Without its kept request, the file has been saved, or given to another batch.
        if (!watched.get(id) && !(await keptFor(avatars.url, batch))) return;
        if (picturesIn(batch).length > pictures) {
          const { notes, sendReceipt } = await oneAtATime(() =>
            generator.save(batch, watched.get(id)),
          );
          untold.set(id, notes);
          await sendReceipt(false);
          pictures = picturesIn(batch).length;
        }
        if (batch.may_take_again) return;
      } catch (error) {
        if (!(error instanceof AvatarsError && error.retryable)) return;
      }
      await systemClock.sleep(pauseMs, hostGone);
    }
  }

  function watch({ id }: Batch, output?: string): void {
    const isWatched = watched.has(id);
    watched.set(id, output ?? watched.get(id));
    if (!isWatched) void saveInBackground(id).finally(() => watched.delete(id));
  }

  /** Adds the files and notes of saves that happened between calls. */
  async function withEarlierSaves(delivery: Delivery): Promise<Delivery> {
    const { batch } = delivery;
    const receipts = await Promise.all(picturesIn(batch).map(({ id }) => receiptFor(id)));
    const files =
      delivery.files.length > 0 ? delivery.files : receipts.flatMap((each) => each?.path ?? []);
    const notes = [...(untold.get(batch.id) ?? []), ...delivery.notes];
    untold.delete(batch.id);
    return { ...delivery, files, notes };
  }

  return {
    avatars,
    hasDisk: true,
    isHostThere: async () => !hostGone.aborted,
    reference: async (location) => generator.files.reference(await located(location)),

    async generate(given, { prompt_file, output }, options) {
      const prompt = prompt_file ? await readText(absolute(prompt_file)) : given.prompt;
      const local = {
        ...(await withFiles({ ...given, prompt }, output)),
        hasPromptFile: prompt_file !== undefined,
      };
      let latest: Batch | undefined;
      const onProgress = (batch: Batch) => {
        latest = batch;
        return options.onProgress?.(batch);
      };
      try {
        await check(generator.files, local);
        return await generator.send(await generator.findOrNew(local), { ...options, onProgress });
      } catch (error) {
        if (error instanceof AvatarsError && error.code === "confirmation_required") {
          latest = error.details.batch;
        }
        throw error;
      } finally {
        if (output && latest && !latest.may_take_again) watch(latest);
      }
    },

    async save(batch, { output }) {
      const delivery = await withEarlierSaves(
        await oneAtATime(() => generator.save(batch, output)),
      );
      const isAwaited = output || (await keptFor(avatars.url, batch))?.outputs.length;
      if (isAwaited && !batch.may_take_again) watch(batch, output);
      return delivery;
    },
  };
}
