// What survives a crash. Each disk keeps an event's writes apart until `commit` or `rollBack`.

import sqlite from "node-sqlite3-wasm";
import { Db } from "../../src/library/db.ts";
import { migrate } from "../../src/library/migrations.ts";
import { copyOf } from "./network.ts";

export class BatchDisk {
  /** `{ header, tasks, request }`, as committed. A twin's object has only the last. */
  stored;
  #wanted;

  constructor(witness) {
    this.witness = witness;
  }

  get isDirty() {
    return this.#wanted !== this.stored;
  }

  store(alarm) {
    return {
      ...alarm,
      load: () => (this.#wanted?.header ? copyOf(this.#wanted) : undefined),
      loadRequest: () => copyOf(this.#wanted?.request),
      saveRequest: (request) => {
        this.#wanted = { ...this.#wanted, request: copyOf(request) };
      },
      create: (header, tasks) => {
        this.#wanted = { ...this.#wanted, ...copyOf({ header, tasks }) };
      },
      update: ({ taskId, progress }) => {
        const tasks = this.#wanted.tasks.map((task) =>
          task.spec.id === taskId ? { spec: task.spec, progress: copyOf(progress) } : task,
        );
        this.#wanted = { ...this.#wanted, tasks };
      },
    };
  }

  commit() {
    const before = this.stored;
    this.stored = this.#wanted;
    if (this.stored?.tasks !== before?.tasks) this.witness(before?.tasks, this.stored);
  }

  rollBack() {
    this.#wanted = this.stored;
  }
}

/** One database serves run after run, so that its statements are compiled once. */
let database;
const statements = new Map();

function rows(query, values = []) {
  if (!statements.has(query)) statements.set(query, database.prepare(query));
  return statements.get(query).all(values);
}

function emptyDatabase() {
  if (!database) {
    database = new sqlite.Database();
    database.exec("PRAGMA temp_store = MEMORY");
    const exec = (query, ...values) => ({
      toArray: () => (query.includes(";") ? database.exec(query) : rows(query, values)),
    });
    migrate(new Db({ exec, transaction: (work) => work() }));
  }
  if (database.inTransaction) rows("ROLLBACK");
  rows("BEGIN");
}

const WRITE = /\b(INSERT|UPDATE|DELETE)\b/;

/** Real SQLite. A savepoint is opened only at the first write, since most events only read. */
export class LibraryDisk {
  isDirty = false;
  #transaction = "none";

  constructor(witness) {
    this.witness = witness;
    emptyDatabase();
  }

  /** For the auditor, between events. */
  read(query, ...values) {
    return rows(query, values);
  }

  exec(query, ...values) {
    if (WRITE.test(query)) {
      if (!this.isDirty) rows("SAVEPOINT event");
      if (this.#transaction === "reading") {
        rows("SAVEPOINT operation");
        this.#transaction = "writing";
      }
      this.isDirty = true;
    }
    const found = rows(query, values);
    return { toArray: () => found };
  }

  transaction(work) {
    this.#transaction = "reading";
    try {
      return work();
    } catch (error) {
      if (this.#transaction === "writing") rows("ROLLBACK TO operation");
      throw error;
    } finally {
      if (this.#transaction === "writing") rows("RELEASE operation");
      this.#transaction = "none";
    }
  }

  commit() {
    if (!this.isDirty) return;
    rows("RELEASE event");
    this.isDirty = false;
    this.witness();
  }

  rollBack() {
    if (this.isDirty) rows("ROLLBACK TO event");
    this.commit();
  }
}
