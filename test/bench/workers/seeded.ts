// The real bundle, with a way to fill its Library fast: the real operations, without providers or bytes.

import worker, { LibraryObject as Library } from "./worker.js";

export { BatchObject } from "./worker.js";

const OWNER = { name: "owner", role: "owner", may_publish: true };
const hex = (bytes) => crypto.getRandomValues(new Uint8Array(bytes)).toHex();

export class LibraryObject extends Library {
  async #must(method, ...args) {
    const { value, refusal } = await this.call(method, args);
    if (refusal) throw new Error(refusal.message);
    return value;
  }

  async seed(request, like) {
    const { snapshot: record } = await this.#must("admit", OWNER, {
      ...request,
      request_id: hex(8),
      kind: "image",
    });
    const reports = record.tasks.map(({ spec, progress }) => {
      const files = [{ ...like, id: `ast_${hex(12)}`, sha256: hex(32) }];
      const current = { ...progress.current, state: "succeeded", charge: "certain", files };
      return { taskId: spec.id, progress: { ...progress, revision: 1, current } };
    });
    await this.#must("report", record.header.id, reports);
    return reports.map(({ progress }) => progress.current.files[0].id);
  }
}

export default {
  async fetch(request, env, ctx) {
    if (new URL(request.url).pathname !== "/seed") return worker.fetch(request, env, ctx);
    const { batch, like } = await request.json();
    return Response.json(await env.LIBRARY.getByName("library").seed(batch, like));
  },
};
