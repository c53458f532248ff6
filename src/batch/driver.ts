import type { Alarm } from "../alarm.ts";
import { AvatarsError } from "../contract/errors.ts";
import { isInProgress } from "../contract/states.ts";
import { causeOf } from "../log.ts";
import type { Handle, Journal } from "./journal.ts";
import type { BatchPorts } from "./ports.ts";
import { providerOf, type TaskRecord } from "./records.ts";
import { nextStep, type Step, type Trigger } from "./schedule.ts";
import { ACTIONS } from "./steps.ts";
import { CALL_SLOTS, HURRIED_POLL_MS, TICK_MS } from "./timing.ts";

/** However many callers wait, a batch is hurried about once a beat. A timer may be a little early. */
const HURRY_GAP_MS = 0.9 * HURRIED_POLL_MS;

/** Starts the steps that are due, never awaiting them, and keeps the alarm set while any remain. */
export class Driver {
  readonly #journal: Journal;
  readonly #ports: BatchPorts;
  readonly #alarm: Alarm;
  /** By attempt. A submit does not block the poll or copy that a webhook made possible. */
  readonly #inFlight: Record<Step, Map<string, Promise<void>>> = {
    submit: new Map(),
    search: new Map(),
    poll: new Map(),
    copy: new Map(),
    expire: new Map(),
    give_up_on_answer: new Map(),
  };
  readonly #retries = new Map<TaskRecord, Promise<void>>();
  /** When each attempt was last worked on, and in which stateEntry in a state. */
  readonly #tried = new Map<string, { at: number; stateEntry: unknown }>();
  readonly #waiters = new Set<AbortController>();
  #hurriedAt = 0;

  constructor(journal: Journal, ports: BatchPorts, alarm: Alarm) {
    this.#journal = journal;
    this.#ports = ports;
    this.#alarm = alarm;
  }

  get #isSettled(): boolean {
    return !this.#journal.tasks.some(({ progress }) => isInProgress(progress.current.state));
  }

  advance(trigger: Trigger): void {
    const now = this.#ports.clock.now();
    for (const handle of this.#journal.handles()) {
      const due = this.#nextStep(handle, trigger, now);
      if (due && due.at <= now && this.#mayStart(handle, due.step)) {
        void this.run(handle, due.step);
      }
      if (trigger === "tick" && handle.attempt.while.retryWanted) {
        this.admitRetry(handle.task).catch((error) => this.#note(error));
      }
    }
    this.#setAlarm();
    if (this.#isSettled) for (const waiter of this.#waiters) waiter.abort();
    if (trigger === "tick") this.report().catch((error) => this.#note(error));
  }

  /** Takes a step now, or joins it if it is under way. It never rejects. */
  run(handle: Handle, step: Step): Promise<void> {
    const inFlight = this.#inFlight[step];
    const underWay = inFlight.get(handle.key);
    if (underWay) return underWay;
    const stateEntry = handle.attempt.timeline.at(-1);
    this.#tried.set(handle.key, { at: this.#ports.clock.now(), stateEntry });
    const work = ACTIONS[step](handle, this.#ports)
      .finally(() => inFlight.delete(handle.key))
      .then(() => {
        this.advance("change");
        // The Library hears of an outcome at once, and of mere progress at the next tick.
        if (!isInProgress(handle.attempt.state)) this.report().catch((error) => this.#note(error));
      })
      // The alarm was set when the step began, and will take it again.
      .catch((error) => this.#note(error));
    inFlight.set(handle.key, work);
    return work;
  }

  /** Sees a wanted retry through the Library's checks. Only a refusal ends the wish. */
  admitRetry(task: TaskRecord): Promise<void> {
    const work =
      this.#retries.get(task) ?? this.#admit(task).finally(() => this.#retries.delete(task));
    this.#retries.set(task, work);
    return work;
  }

  async report(): Promise<void> {
    await this.#journal.report();
    this.#setAlarm();
  }

  /** Returns the moment that nothing is in progress, and hurries running jobs until then. */
  async settle(waitMs: number): Promise<void> {
    const { clock } = this.#ports;
    const deadline = clock.now() + waitMs;
    while (!this.#isSettled && clock.now() < deadline) {
      const waiter = new AbortController();
      this.#waiters.add(waiter);
      await clock.sleep(Math.min(HURRIED_POLL_MS, deadline - clock.now()), waiter.signal);
      this.#waiters.delete(waiter);
      if (!waiter.signal.aborted) this.#hurry();
    }
  }

  /** A poll that the pacer does not allow is no try, so it never puts off the alarm's own. */
  #hurry(): void {
    const { clock, pacing } = this.#ports;
    if (clock.now() - this.#hurriedAt < HURRY_GAP_MS) return;
    this.#hurriedAt = clock.now();
    this.advance("change");
    for (const handle of this.#journal.handles()) {
      const isPollable = () =>
        handle.attempt.state === "running" && !this.#inFlight.poll.has(handle.key);
      if (!isPollable()) continue;
      pacing
        .mayHurry(providerOf(this.#journal.header.model))
        .then((mayHurry) => (mayHurry && isPollable() ? this.run(handle, "poll") : undefined))
        .catch((error) => this.#note(error));
    }
  }

  async #admit(task: TaskRecord): Promise<void> {
    // If the task changed while the Library was deciding, its answer was about another state.
    while (task.progress.current.while.retryWanted) {
      const { spec, progress } = task;
      try {
        await this.#ports.library.admitRetry(this.#journal.header.id, {
          taskId: spec.id,
          progress,
        });
      } catch (error) {
        const isRefusal = error instanceof AvatarsError && !error.retryable;
        if (isRefusal) this.#journal.handle(task).apply({ type: "retry_refused" });
        throw error;
      }
      if (task.progress === progress) this.#journal.startNextAttempt(task);
    }
    this.advance("change");
  }

  #nextStep({ key, attempt }: Handle, trigger: Trigger, now: number) {
    const tried = this.#tried.get(key);
    const triedAt = tried?.stateEntry === attempt.timeline.at(-1) ? tried?.at : undefined;
    return nextStep(attempt, triedAt, trigger, now);
  }

  #mayStart({ key }: Handle, step: Step): boolean {
    const inFlight = this.#inFlight;
    // `submitting` with no submit in work means that the instance which sent it has died.
    if (step === "give_up_on_answer") return !inFlight.submit.has(key);
    if (step === "expire") return !inFlight.poll.has(key);
    return step === "poll" || inFlight[step].size < CALL_SLOTS;
  }

  #setAlarm(): void {
    const now = this.#ports.clock.now();
    const isBusy =
      this.#journal.hasUnreported ||
      Object.values(this.#inFlight).some((inFlight) => inFlight.size > 0) ||
      this.#journal.tasks.some(({ progress }) => progress.current.while.retryWanted);
    const times = this.#journal
      .handles()
      .map((handle) => this.#nextStep(handle, "change", now)?.at);
    const soonest = isBusy ? now : Math.min(...times.filter((at) => at !== undefined));
    if (soonest === Infinity) this.#alarm.clear();
    else this.#alarm.setNoLaterThan(Math.max(soonest, now + TICK_MS), now);
  }

  #note(error: unknown): void {
    this.#ports.log("batch_error", { batch_id: this.#journal.header.id, cause: causeOf(error) });
  }
}
