import type { Alarm } from "../alarm.ts";
import { isRefusal } from "../contract/errors.ts";
import { isInProgress } from "../contract/states.ts";
import { causeOf } from "../log.ts";
import { MINUTE } from "../time.ts";
import type { Handle, Journal } from "./journal.ts";
import type { BatchPorts } from "./ports.ts";
import { providerOf, type Snapshot, type TaskRecord } from "./records.ts";
import { nextStep, type Step, type Trigger } from "./schedule.ts";
import { STEPS } from "./steps.ts";
import { CALL_SLOTS, HURRIED_POLL_MS, TICK_MS } from "./timing.ts";

/** Polls for waiting callers may use this much of a provider's stated rate. The rest is the alarms'. */
const HURRIED_SHARE = 0.5;

/** A timer may fire a little early, which must not skip a poll. */
const TIMER_SLACK = 0.9;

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
  /** When each attempt was last worked on, and the entry in its timeline for the state that it was in. */
  readonly #tried = new Map<string, { at: number; stateEntry: unknown }>();
  /** Wakes each caller who is waiting for the batch to become idle. */
  readonly #sleepers = new Set<AbortController>();

  #watchers = 0;
  #hurriedAt = 0;

  constructor(journal: Journal, ports: BatchPorts, alarm: Alarm) {
    this.#journal = journal;
    this.#ports = ports;
    this.#alarm = alarm;
  }

  get isIdle(): boolean {
    return !this.#journal.tasks.some(({ progress }) => isInProgress(progress.current.state));
  }

  advance(trigger: Trigger): void {
    const now = this.#ports.clock.now();
    for (const handle of this.#journal.handles()) {
      const due = this.#nextStep(handle, trigger, now);
      if (due && due.at <= now && this.#mayStart(handle, due.step)) {
        void this.run(handle, due.step);
      }
      // Guard: the alarm takes up a retry that an outage interrupted.
      if (trigger === "tick" && handle.attempt.while.retryWanted) {
        this.admitRetry(handle.task).catch((error) => this.#note(error));
      }
    }
    this.#setAlarm();
    if (this.isIdle) for (const sleeper of this.#sleepers) sleeper.abort();
    if (trigger === "tick") this.reportUnlessWaitedFor();
  }

  /** Takes a step now, or joins it if it is under way. It never rejects. */
  run(handle: Handle, step: Step): Promise<void> {
    const inFlight = this.#inFlight[step];
    const underWay = inFlight.get(handle.key);
    if (underWay) return underWay;
    const stateEntry = handle.attempt.timeline.at(-1);
    this.#tried.set(handle.key, { at: this.#ports.clock.now(), stateEntry });
    const work = STEPS[step](handle, this.#ports, this.#journal)
      .finally(() => inFlight.delete(handle.key))
      .then(() => {
        this.advance("change");
        // An outcome is reported at once, and mere progress at the next tick.
        if (!isInProgress(handle.attempt.state)) this.reportUnlessWaitedFor();
      })
      // The alarm was set when the step began, and will take it again.
      .catch((error) => this.#note(error));
    inFlight.set(handle.key, work);
    return work;
  }

  /** Keeps the retry pending unless the Library refuses it, so that an outage does not drop it. */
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

  async reportAndRead(isShown: boolean): Promise<Snapshot> {
    const snapshot = await this.#journal.reportAndRead(isShown);
    this.#setAlarm();
    return snapshot;
  }

  /** While `watch` runs, reports are left to it. */
  async watchedBy<T>(watch: () => Promise<T>): Promise<T> {
    this.#watchers++;
    return watch().finally(() => this.#watchers--);
  }

  /** Pauses a waiting caller for one poll's gap, or until the batch is idle, and hurries its jobs. */
  async pause(mostMs: number): Promise<void> {
    const sleeper = new AbortController();
    this.#sleepers.add(sleeper);
    await this.#ports.clock.sleep(Math.min(HURRIED_POLL_MS, mostMs), sleeper.signal);
    this.#sleepers.delete(sleeper);
    if (!sleeper.signal.aborted) this.#hurry();
  }

  /** A waiting caller makes the report instead, since it needs the Library's answer as well. */
  reportUnlessWaitedFor(): void {
    if (this.#watchers === 0) this.report().catch((error) => this.#note(error));
  }

  /** Polls running jobs ahead of the alarm, within this batch's share of the provider's rate. */
  #hurry(): void {
    const { clock, rateLimitOf } = this.#ports;
    const { header, batchesInProgress } = this.#journal;
    const { polls = Infinity } = rateLimitOf(providerOf(header.model));
    const running = this.#journal.handles().filter(({ attempt }) => attempt.state === "running");
    const fairGapMs = (MINUTE * running.length * batchesInProgress) / (polls * HURRIED_SHARE);
    if (clock.now() - this.#hurriedAt < TIMER_SLACK * Math.max(HURRIED_POLL_MS, fairGapMs)) return;
    this.#hurriedAt = clock.now();
    this.advance("change");
    if (fairGapMs < TICK_MS) for (const handle of running) void this.run(handle, "poll");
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
        if (isRefusal(error)) this.#journal.handle(task).apply({ type: "retry_refused" });
        throw error;
      }
      // Guard: a retry starts only from the state that the Library admitted.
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
    // Guard: the alarm stays set until the Library has every change.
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
