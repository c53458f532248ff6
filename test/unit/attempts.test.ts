import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Pacer } from "../../src/batch/pacer.ts";
import { newAttempt } from "../../src/batch/records.ts";
import { nextStep } from "../../src/batch/schedule.ts";
import { actionsFor, decideCancel, decideRetry } from "../../src/billing/actions.ts";
import { effectiveState, isUnknown, transition } from "../../src/billing/attempts.ts";
import { LIMITS } from "../../src/contract/limits.ts";
import { isInProgress, TASK_STATES, UNRESOLVED } from "../../src/contract/states.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/time.ts";

const job = { id: "job" };
const failure = { code: "job_failed", message: "It failed." };
const fruitless = { id: "rec_1", outcome: "no_match", recovered: false };

const EVENTS = Object.fromEntries(
  [
    { type: "running", job },
    { type: "finished", job },
    { type: "stored", files: [{ id: "ast_1" }] },
    { type: "failed", failure, charge: "none" },
    { type: "cancelled", charge: "none" },
    { type: "refused", failure },
    { type: "transient_error", reason: "Offline." },
    { type: "throttled", reason: "429", othersAccepted: false },
    { type: "unknown", reason: "Dropped." },
    { type: "no_match", detail: "Not listed." },
    { type: "unsearchable", detail: "No history." },
    { type: "reconciled", reconciliation: fruitless },
    ...["erased", "denied", "asked", "sending", "overdue", "confirmed", "cancel"].map((type) => ({
      type,
    })),
    ...["copy_again", "retry_wanted", "retry_refused"].map((type) => ({ type })),
  ].map((event) => [event.type, event]),
);

const attemptIn = (state, rest = {}) => ({ ...newAttempt(1, state, "secret", 0), ...rest });
const after = (attempt, type, now = 0) => transition(attempt, EVENTS[type], now);

describe("the transition table", () => {
  const RESULT = { finished: "copying", stored: "succeeded" };
  const WORD = {
    ...RESULT,
    running: "running",
    failed: "failed",
    cancelled: "cancelled",
    erased: "history_missing",
  };
  const MOVES = {
    planned: { confirmed: "queued", cancel: "cancelled", overdue: "cancelled" },
    queued: { sending: "submitting", cancel: "cancelled", refused: "failed" },
    submitting: { ...WORD, throttled: "queued", unknown: "reconciling" },
    reconciling: { ...WORD, unsearchable: "uncertain" },
    running: { ...WORD, overdue: "uncertain" },
    copying: { stored: "succeeded" },
    uncertain: { ...WORD, cancel: "cancelled" },
    history_missing: { ...WORD, cancel: "cancelled" },
    copy_failed: { ...RESULT, cancel: "cancelled", copy_again: "copying" },
    failed: RESULT,
    cancelled: RESULT,
    succeeded: {},
  };

  test.each(TASK_STATES)("%s is left at once by its listed events, and by no other", (state) => {
    for (const type of Object.keys(EVENTS)) {
      expect(after(attemptIn(state), type).state, type).toBe(MOVES[state][type] ?? state);
    }
  });

  test.each([
    ["queued", "transient_error", 30 * SECOND, "failed"],
    ["reconciling", "no_match", 15 * SECOND, "uncertain"],
    ["reconciling", "transient_error", 15 * SECOND, "uncertain"],
    ["running", "denied", 8 * SECOND, "history_missing"],
    ["copying", "transient_error", 30 * SECOND, "copy_failed"],
  ])("%s bears %s for %i ms, and then is %s", (state, type, limitMs, end) => {
    const doubted = after(attemptIn(state), type);
    expect(after(doubted, type, limitMs - 1).state).toBe(state);
    expect(after(doubted, type, limitMs).state).toBe(end);
  });

  test("a dismissed job that turns out to be running is followed again", () => {
    expect(after(after(attemptIn("uncertain"), "cancel"), "running").state).toBe("running");
  });

  test("one good poll ends a provider's denials", () => {
    const known = after(after(attemptIn("running"), "denied"), "running", SECOND);
    expect(after(known, "denied", MINUTE).state).toBe("running");
  });

  test("429s double the wait for over a minute, and then fail at no charge", () => {
    const waits = [];
    let attempt = attemptIn("queued");
    while (attempt.state === "queued") {
      attempt = after(after(attempt, "sending"), "throttled");
      waits.push(attempt.while.notBefore);
    }
    expect(waits).toEqual([1000, 2000, 4000, 8000, 16_000, 32_000, undefined]);
    expect(attempt).toMatchObject({
      state: "failed",
      charge: "none",
      error: { code: "rate_limited" },
    });
  });

  test("a 429 heeds Retry-After up to ten minutes, a moving queue, and a cancel", () => {
    const throttle = (attempt, event) =>
      transition(attemptIn("submitting", attempt), { ...EVENTS.throttled, ...event }, 0);
    expect(throttle({}, { retryAfterMs: MINUTE }).while.notBefore).toBe(MINUTE);
    expect(throttle({}, { retryAfterMs: DAY }).while.notBefore).toBe(10 * MINUTE);
    expect(throttle({ throttles: 6 }, { othersAccepted: true }).state).toBe("queued");
    expect(throttle({ cancel: "wanted" })).toMatchObject({ state: "cancelled", charge: "none" });
  });

  test.each([...UNRESOLVED, "failed", "cancelled"])(
    "a cancel takes back a retry of %s",
    (state) => {
      const wanted = after(attemptIn(state), "retry_wanted");
      expect(wanted.while.retryWanted).toBe(true);
      expect(after(wanted, "cancel").while.retryWanted).toBeUndefined();
    },
  );
});

/** Checks each step of random histories, in which anything may be said at any time. */
function inAnyHistory(check) {
  const step = fc.tuple(
    fc.constantFrom(...Object.keys(EVENTS)),
    fc.constantFrom(0, SECOND, MINUTE),
  );
  const history = fc.array(step, { maxLength: 150, size: "max" });
  const property = fc.property(fc.constantFrom("planned", "queued"), history, (first, steps) => {
    let [attempt, now] = [attemptIn(first), 0];
    for (const [type, gapMs] of steps) {
      now += gapMs;
      const next = after(attempt, type, now);
      if (check({ was: attempt, type, next, now }) === false) return false;
      attempt = next;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
}

describe("in any history", () => {
  test("a sent attempt is queued again only by a 429", () =>
    inAnyHistory(({ was, type, next }) => {
      const isQueuedAgain = next.state === "queued" && !["planned", "queued"].includes(was.state);
      return !isQueuedAgain || (was.state === "submitting" && type === "throttled");
    }));

  test("a certain charge stays, and only the provider's word clears a possible one", () =>
    inAnyHistory(({ was, type, next }) => {
      if (was.charge === "certain") return next.charge === "certain";
      const isCleared = was.charge === "possible" && next.charge === "none";
      return !isCleared || ["failed", "cancelled", "throttled"].includes(type);
    }));

  test("a stored result is never given up", () =>
    inAnyHistory(
      ({ was, next }) => !was.files || (next.files === was.files && next.state === "succeeded"),
    ));

  test("an event that is repeated at once changes nothing more", () =>
    inAnyHistory(({ type, next, now }) => type === "cancel" || after(next, type, now) === next));

  test("an acknowledgement is on offer only in the state that was reconciled", () =>
    inAnyHistory(({ was, next }) => {
      return (
        !next.while.fruitless || (isUnknown(next) && effectiveState(next) === effectiveState(was))
      );
    }));

  test("work in progress always has a next step, and an ended attempt has none", () =>
    inAnyHistory(({ next, now }) => {
      if (isUnknown(next)) return true;
      const isDue = nextStep(next, now, "change", now) !== undefined;
      return isDue === (isInProgress(next.state) || next.state === "planned");
    }));
});

describe("the schedule", () => {
  const running = attemptIn("running");

  test("polls every 3 s, every 60 s after an hour, and gives up after a day", () => {
    const nextAfter = (now) => nextStep(running, now, "change", now);
    expect(nextAfter(HOUR - 1)).toEqual({ step: "poll", at: HOUR - 1 + 3 * SECOND });
    expect(nextAfter(HOUR)).toEqual({ step: "poll", at: HOUR + MINUTE });
    expect(nextAfter(DAY)).toEqual({ step: "expire", at: DAY });
  });

  test("gives a job one look after the service was off for days", () => {
    expect(nextStep(running, undefined, "tick", 3 * DAY)).toEqual({ step: "poll", at: 3 * DAY });
  });

  test.each([
    ["uncertain", "search"],
    ["copy_failed", "copy"],
  ])("takes %s up again with growing gaps, for an hour", (state, step) => {
    const attempt = attemptIn(state, { while: { lookUntil: HOUR } });
    const times = [];
    let due = nextStep(attempt, undefined, "change", 0);
    while (due && times.length < 100) {
      expect(due.step).toBe(step);
      times.push(due.at);
      due = nextStep(attempt, due.at, "change", due.at);
    }
    expect(times.slice(0, 4)).toEqual([3000, 6000, 9000, 13_500]);
    expect(times.length).toBeLessThan(20);
    expect(times.at(-1)).toBeGreaterThan(40 * MINUTE);
    expect(times.at(-1)).toBeLessThanOrEqual(HOUR);
  });
});

describe("permissions", () => {
  const taskOf = (current) => ({
    spec: { id: `tsk_${current.state}` },
    progress: { earlier: [], current },
  });
  const taskIn = (state, rest = {}) => taskOf(attemptIn(state, rest));

  function retry(task, role, request = {}) {
    try {
      return decideRetry(task, { attempt: 1, ...request }, role) ?? "nothing";
    } catch (error) {
      return error.code;
    }
  }

  test.each(TASK_STATES)("a plain retry of %s means the same for every role", (state) => {
    const meanings = {
      failed: "retry_wanted",
      cancelled: "retry_wanted",
      copy_failed: "copy_again",
      uncertain: "reconcile_first",
      history_missing: "reconcile_first",
    };
    for (const role of ["agent", "owner"]) {
      expect(retry(taskIn(state), role)).toBe(meanings[state] ?? "nothing");
    }
  });

  test.each(UNRESOLVED)("%s is bought again only by the owner's acknowledgement", (state) => {
    const reconciled = taskOf(after(attemptIn(state), "reconciled"));
    expect(retry(reconciled, "owner", { acknowledge: "rec_1" })).toBe("retry_wanted");
    expect(retry(reconciled, "agent", { acknowledge: "rec_1" })).toBe("forbidden");
    expect(retry(reconciled, "owner", { acknowledge: "rec_0" })).toBe("reconcile_first");
    expect(retry(taskIn(state), "owner", { acknowledge: "rec_1" })).toBe("reconcile_first");
  });

  test.each(UNRESOLVED)("dismissing %s changes nothing about its retry", (state) => {
    const dismissed = after(attemptIn(state), "cancel");
    expect(retry(taskOf(dismissed), "agent")).toBe(retry(taskIn(state), "agent"));
    const reconciled = taskOf(after(dismissed, "reconciled"));
    expect(retry(reconciled, "owner", { acknowledge: "rec_1" })).toBe("retry_wanted");
  });

  test("with no attempt named, a task that was retried before is not retried again", () => {
    expect(retry(taskIn("failed"), "agent", { attempt: undefined })).toBe("retry_wanted");
    expect(retry(taskIn("failed", { number: 2 }), "agent", { attempt: undefined })).toBe(
      "invalid_request",
    );
  });

  test.each([
    ["planned", ["confirm", "ask_user", "cancel"]],
    ["queued", ["cancel"]],
    ["running", ["cancel"]],
    ["copying", []],
    ["uncertain", ["reconcile"]],
    ["copy_failed", ["reconcile", "retry", "copy"]],
    ["failed", ["retry", "cancel"]],
    ["cancelled", ["retry"]],
    ["succeeded", []],
  ])("an agent's actions on %s are %j", (state, actions) => {
    expect(actionsFor(taskIn(state), { role: "agent", confirmed_by: "user" }, false)).toEqual(
      actions,
    );
  });

  test("a retry replaces only the last attempt, up to the limit of attempts", () => {
    const retryOf = (number, attempt) => retry(taskIn("failed", { number }), "agent", { attempt });
    const most = LIMITS.attemptsPerTask;
    expect(retryOf(2, 1)).toBe("nothing");
    expect(retryOf(2, 3)).toBe("invalid_request");
    expect(retryOf(most - 1, most - 1)).toBe("retry_wanted");
    expect(retryOf(most, most)).toBe("invalid_request");
  });

  test.each(["cancel", "overdue"])("a plan that ended by %s cannot be retried", (type) => {
    expect(retry(taskOf(after(attemptIn("planned"), type)), "owner")).toBe("invalid_request");
  });

  test.each(UNRESOLVED)("an agent's cancel leaves %s to the owner", (state) => {
    const [unresolved, queued, failed] = [state, "queued", "failed"].map((each) => taskIn(each));
    const retrying = taskOf(after(attemptIn("failed"), "retry_wanted"));
    expect(decideCancel([unresolved, queued], "agent")).toEqual([queued]);
    expect(decideCancel([unresolved, retrying], "agent")).toEqual([retrying]);
    expect(() => decideCancel([unresolved, failed], "agent")).toThrow(/only the owner/);
    expect(decideCancel([unresolved], "owner")).toEqual([unresolved]);
  });
});

describe("the pacer", () => {
  function pacerWith(limit) {
    let time = DAY;
    const sleep = async (ms) => {
      time += ms;
    };
    const clock = { now: () => time, sleep };
    return { clock, pacer: new Pacer(clock, () => limit) };
  }

  test("never lets more submits into any minute than the provider allows", async () => {
    const pauses = fc.array(fc.constantFrom(0, 0, 0, 0, 0, SECOND, MINUTE), { minLength: 150 });
    const property = fc.asyncProperty(
      fc.integer({ min: 10, max: 100 }),
      pauses,
      async (submits, gaps) => {
        const { clock, pacer } = pacerWith({ submits });
        const times = [];
        for (const gapMs of gaps) {
          await clock.sleep(gapMs);
          await pacer.awaitTurn("busy");
          times.push(clock.now());
        }
        return times.slice(submits).every((at, index) => at - times[index] >= MINUTE - 1);
      },
    );
    await fc.assert(property, { seed: 1 });
  });

  test("gives a turn at once only while the rate allows it", () => {
    const { pacer } = pacerWith({ submits: 5 });
    expect([pacer.freeTurn("busy"), pacer.freeTurn("busy")]).toEqual([
      expect.any(Object),
      undefined,
    ]);
  });

  test("serves a queue in order, and delays no other provider", async () => {
    const { clock, pacer } = pacerWith({ submits: 5 });
    await pacer.awaitTurn("busy");
    await pacer.awaitTurn("other");
    expect(clock.now()).toBe(DAY);
    const served = [];
    await Promise.all(
      [1, 2, 3].map((place) => pacer.awaitTurn("busy").then(() => served.push(place))),
    );
    expect(served).toEqual([1, 2, 3]);
  });

  test("brakes once for a wave of 429s, up to 2 s, and lets go after a calm minute", async () => {
    const { clock, pacer } = pacerWith({});
    const gaps = [];
    for (let wave = 0; wave < 20; wave++) {
      const turn = await pacer.awaitTurn("busy");
      gaps.push(turn.gapMs);
      await Promise.all([1, 2, 3].map(() => pacer.noteThrottled("busy", turn)));
    }
    expect([...gaps.slice(0, 4), gaps.at(-1)]).toEqual([0, 50, 65, 84.5, 2000]);
    await pacer.noteAccepted("busy");
    const acceptedAt = clock.now();
    expect(await pacer.awaitTurn("busy")).toEqual({
      contended: true,

      gapMs: 1900,
      acceptedAt,
    });
    await clock.sleep(MINUTE);
    expect(await pacer.awaitTurn("busy")).toMatchObject({ contended: false, gapMs: 0 });
  });
});
