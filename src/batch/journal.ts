import type { Alarm } from "../alarm.ts";
import { type Event, transition } from "../billing/attempts.ts";
import { AvatarsError } from "../contract/errors.ts";
import { isInProgress } from "../contract/states.ts";
import type { Submission } from "../ember/port.ts";
import type { BatchPorts, Turn } from "./ports.ts";
import {
  type Attempt,
  attemptsOf,
  type BatchHeader,
  newAttempt,
  type Progress,
  type Report,
  type Snapshot,
  type TaskRecord,
} from "./records.ts";
import { submissionFor } from "./submission.ts";
import { TICK_MS } from "./timing.ts";

/** One attempt, followed across awaits: `attempt` is always its latest record. */
export interface Handle {
  readonly key: string;
  readonly task: TaskRecord;
  readonly attempt: Attempt;
  readonly submission: Submission;
  /** Says whether the event changed anything. */
  apply(event: Event): boolean;
}

/** A batch's durable state. Every change is written here first, then reported to the Library. */
export class Journal {
  /** How busy the service was when the Library last said. */
  batchesInProgress = 1;
  /** The turn at the provider that came with the admission, until a submit takes it. */
  unusedTurn: Turn | undefined;
  readonly header: BatchHeader;
  readonly tasks: TaskRecord[];
  readonly #ports: BatchPorts;
  readonly #alarm: Alarm;
  /** Kept only in memory: a new instance reports everything again, which is harmless. */
  readonly #reported = new Map<string, number>();
  #reporting: Promise<unknown> | undefined;

  constructor(ports: BatchPorts, alarm: Alarm, header: BatchHeader, tasks: TaskRecord[]) {
    this.#ports = ports;
    this.#alarm = alarm;
    this.header = header;
    this.tasks = tasks;
  }

  task(id: string): TaskRecord {
    const task = this.tasks.find(({ spec }) => spec.id === id);
    if (task) return task;
    throw new AvatarsError(
      "not_found",
      `Batch ${this.header.id} has no such task. Read the batch for its task ids.`,
    );
  }

  handles(): Handle[] {
    return this.tasks.flatMap((task) =>
      attemptsOf(task.progress).map(({ number }) => this.handle(task, number)),
    );
  }

  handle(task: TaskRecord, number = task.progress.current.number): Handle {
    const { header } = this;
    const latest = () => task.progress.earlier[number - 1] ?? task.progress.current;
    return {
      key: `${task.spec.id}/${number}`,
      task,
      get attempt() {
        return latest();
      },
      get submission() {
        return submissionFor(header, task.spec, latest());
      },
      apply: (event) => this.#apply(task, latest(), event),
    };
  }

  startNextAttempt(task: TaskRecord): void {
    const { earlier, current } = task.progress;
    const { clock, newSecret } = this.#ports;
    this.#write(task, {
      earlier: [...earlier, { ...current, while: { ...current.while, retryWanted: undefined } }],
      current: newAttempt(current.number + 1, "queued", newSecret(), clock.now()),
    });
  }

  get hasNeverReported(): boolean {
    return this.#reported.size === 0;
  }

  /** Whether the Library lacks an outcome, rather than mere progress. */
  get hasUnreportedOutcome(): boolean {
    return this.#unreported().some(({ progress }) => !isInProgress(progress.current.state));
  }

  get hasUnreported(): boolean {
    return this.#unreported().length > 0;
  }

  /** Resolves once the Library has all that was written before the call. */
  async report(): Promise<void> {
    // A report that is already on its way may lack the newest changes.
    await this.#reporting;
    if (!this.hasUnreported) return;
    this.#reporting ??= this.#send(this.#unreported()).finally(() => {
      this.#reporting = undefined;
    });
    await this.#reporting;
  }

  /** Reports, and gives the Library's copy. `isShown`: the batch's actor is about to be given it. */
  async reportAndRead(isShown: boolean): Promise<Snapshot> {
    const reports = this.#unreported();
    const reply = await this.#ports.library.reportAndRead(this.header.id, reports, isShown);
    this.#markReported(reports);
    this.batchesInProgress = reply.batchesInProgress;
    return reply.snapshot;
  }

  async #send(reports: Report[]): Promise<void> {
    await this.#ports.library.report(this.header.id, reports);
    this.#markReported(reports);
  }

  #markReported(reports: Report[]): void {
    for (const { taskId, progress } of reports) {
      this.#reported.set(taskId, Math.max(progress.revision, this.#reported.get(taskId) ?? 0));
    }
  }

  #unreported(): Report[] {
    return this.tasks
      .filter(({ spec, progress }) => this.#reported.get(spec.id) !== progress.revision)
      .map(({ spec, progress }) => ({ taskId: spec.id, progress }));
  }

  #apply(task: TaskRecord, attempt: Attempt, event: Event): boolean {
    const next = transition(attempt, event, this.#ports.clock.now());
    if (next === attempt) return false;
    const { earlier, current } = task.progress;
    this.#write(task, {
      earlier: earlier.map((other) => (other === attempt ? next : other)),
      current: current === attempt ? next : current,
    });
    if (next.state !== attempt.state && !isInProgress(next.state)) {
      const ids = { batch_id: this.header.id, task_id: task.spec.id, attempt: next.number };
      this.#ports.log("task", { ...ids, state: next.state, cause: next.error?.code });
    }
    return true;
  }

  #write(task: TaskRecord, attempts: Omit<Progress, "revision">): void {
    const now = this.#ports.clock.now();
    // Guard: the alarm is set first, so that a crash after this write still leads to a report.
    this.#alarm.setNoLaterThan(now + TICK_MS, now);
    const progress = { ...attempts, revision: task.progress.revision + 1 };
    this.#ports.store.update({ taskId: task.spec.id, progress });
    task.progress = progress;
  }
}
