// The real bundle, counting what Cloudflare would bill.

import worker, { BatchObject as Batch, LibraryObject as Library } from "./worker.js";

let counts = {};
const count = (name, amount = 1) => {
  counts[name] = (counts[name] ?? 0) + amount;
};

function watch(object, method, after) {
  const original = object[method].bind(object);
  object[method] = (...args) => {
    const result = original(...args);
    return after(result) ?? result;
  };
}

const R2_CLASSES = { put: "R2 class A", list: "R2 class A", get: "R2 class B", head: "R2 class B" };
let isBucketWatched = false;

function watchBucket({ BUCKET }) {
  if (isBucketWatched) return;
  isBucketWatched = true;
  const prototype = Object.getPrototypeOf(BUCKET);
  for (const [method, name] of Object.entries(R2_CLASSES)) {
    const original = prototype[method];
    prototype[method] = function (...args) {
      count(name);
      return original.apply(this, args);
    };
  }
}

function counting(Base) {
  class Counted extends Base {
    constructor(ctx, env) {
      const { storage } = ctx;
      // A key-value write, and setting or deleting an alarm, are each billed as a row.
      for (const [object, method] of [
        [storage.kv, "put"],
        [storage, "setAlarm"],
        [storage, "deleteAlarm"],
      ]) {
        watch(object, method, () => count("rows written"));
      }
      watch(storage.sql, "exec", (cursor) => {
        const rows = cursor.toArray();
        count("rows written", cursor.rowsWritten);
        count("rows read", cursor.rowsRead);
        return { toArray: () => rows };
      });
      super(ctx, env);
    }
  }
  for (const method of Object.getOwnPropertyNames(Base.prototype).filter(
    (name) => name !== "constructor",
  )) {
    Counted.prototype[method] = function (...args) {
      count("object requests");
      if (Base === Library) count(method === "alarm" ? "Library alarms" : "Library calls");
      return Base.prototype[method].apply(this, args);
    };
  }
  return Counted;
}

export const BatchObject = counting(Batch);
export const LibraryObject = counting(Library);

export default {
  fetch(request, env, ctx) {
    watchBucket(env);
    if (new URL(request.url).pathname === "/counts") {
      const answer = Response.json(counts);
      counts = {};
      return answer;
    }
    count("Worker requests");
    return worker.fetch(request, env, ctx);
  },
};
