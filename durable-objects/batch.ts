import { DurableObject } from "cloudflare:workers";
import {
  type BatchHeader,
  BatchRunner,
  type BatchStore,
  type Progress,
  type TaskSpec,
} from "../src/batch/mod.ts";
import { createEmber, rateLimitOf } from "../src/ember/mod.ts";
import { type Env, libraryOf, pacingOf } from "../src/env.ts";
import { newSecret } from "../src/ids.ts";
import { log } from "../src/log.ts";
import { dispatch, type Reply } from "../src/rpc.ts";
import { systemClock } from "../src/time.ts";

/** The stored form's version. docs/storage.md describes it. */
const FORMAT = 1;

interface Root {
  format: number;
  header: BatchHeader;
  taskIds: string[];
}

/** A task has keys of its own, so that a change writes one small row. */
function storeIn(storage: DurableObjectStorage): BatchStore {
  const { kv } = storage;
  return {
    setAlarm: (at) => storage.setAlarm(at),
    deleteAlarm: () => storage.deleteAlarm(),
    load() {
      const root = kv.get<Root>("batch");
      if (!root) return undefined;
      if (root.format > FORMAT) {
        throw new Error("This batch was written by a newer Avatars. Upgrade.");
      }
      const tasks = root.taskIds.map((id) => ({
        spec: kv.get(`spec/${id}`) as TaskSpec,
        progress: kv.get(`progress/${id}`) as Progress,
      }));
      return { header: root.header, tasks };
    },
    create(header, tasks) {
      kv.put<Root>("batch", { format: FORMAT, header, taskIds: tasks.map(({ spec }) => spec.id) });
      for (const { spec, progress } of tasks) {
        kv.put(`spec/${spec.id}`, spec);
        kv.put(`progress/${spec.id}`, progress);
      }
    },
    update: ({ taskId, progress }) => kv.put(`progress/${taskId}`, progress),
    loadRequest: () => kv.get("request"),
    saveRequest: (record) => kv.put("request", record),
  };
}

/** One request id: its record and, unless it was a twin, its batch's tasks and their alarm. */
export class BatchObject extends DurableObject<Env> {
  readonly #runner = new BatchRunner({
    store: storeIn(this.ctx.storage),
    library: libraryOf(this.env),
    pacing: pacingOf(this.env),
    rateLimitOf,
    ember: createEmber(this.env),
    clock: systemClock,
    newSecret,
    log,
  });

  call(method: string, args: unknown[]): Promise<Reply> {
    return dispatch(this.#runner, method, args);
  }

  override alarm(): void {
    this.#runner.tick();
  }
}
