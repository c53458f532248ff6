import { expect, test } from "vitest";
import { TASK_STATES } from "../../src/contract/states.ts";
import { breakIn, markedGuards, part, withGuardBroken } from "./breaks.ts";
import { loadSimulation } from "./bundle.ts";
import { FAULTS } from "./faults.ts";
import { GUARDS } from "./guards.ts";

const SEEDS = 2_000;

/** The ways out of each state that about ten runs or more take, so that chance hides none. */
const MOVES = {
  planned: "queued cancelled",
  queued: "submitting cancelled failed",
  submitting: "running copying succeeded queued failed reconciling",
  reconciling: "running copying succeeded failed history_missing uncertain",
  running: "copying failed cancelled history_missing uncertain",
  copying: "succeeded copy_failed",
  uncertain: "running copying succeeded failed history_missing cancelled",
  copy_failed: "copying succeeded cancelled",
  history_missing: "copying failed cancelled",
  cancelled: "copying succeeded",
};

const OUTCOMES = [
  ...["failed", "cancelled", "uncertain", "copy_failed", "history_missing"].map(
    (state) => `${state} is retried`,
  ),
  ...["declined", "plan_expired", "rate_limited", "provider_unreachable", "never_finished"],
  ...["job_forgotten", "output_erased", "dismissed", "extra_assets", "eviction"],
  ...["already_requested", "request_conflict", "confirmation_required", "budget_exceeded"],
  ...["reconcile_first", "forbidden", "protected", "unavailable"],
  ...["replayed by request_id", "replayed by twin", "a deliberate new take"],
  "a stale pointer is turned away",
  ...["dismiss, then retry", "refused for the same file", "refused for other words and files"],
];

test(`every promise holds in ${SEEDS} seeded runs, which meet every fault and state`, async () => {
  const { runSeeds } = await loadSimulation();
  const { failure, reached } = await runSeeds(1, SEEDS);
  expect(failure?.message).toBeUndefined();

  const moves = Object.entries(MOVES).flatMap(([from, states]) =>
    states.split(" ").map((to) => `${from} > ${to}`),
  );
  expect(new Set(moves.flatMap((move) => move.split(" > ")))).toEqual(new Set(TASK_STATES));
  const wanted = [...Object.keys(FAULTS), ...moves, ...OUTCOMES];
  expect(wanted.filter((name) => !reached[name])).toEqual([]);
});

test("a seed plays out the same way alone as after other seeds", async () => {
  const traceOf = async (first, last) => {
    const lines = [];
    await (await loadSimulation()).runSeeds(first, last, (line) => lines.push(line));
    return lines;
  };
  const [alone, inRange] = [await traceOf(20, 20), await traceOf(1, 20)];
  expect(alone.length).toBeGreaterThan(20);
  expect(inRange.slice(-alone.length)).toEqual(alone);
});

test("a broken guard is caught, with its seed and how to replay it", async () => {
  const guard = GUARDS.find(({ name }) => name.startsWith("a lost answer"));
  const { failure } = await (await loadSimulation(guard)).runSeeds(1, 100);
  expect(failure.promise).toBe("no charge without a deliberate act");
  expect(failure.message).toContain(`npm run simulate -- ${failure.seed} --trace`);
});

test("the guards that the source marks are exactly those that can be broken", () => {
  const marked = markedGuards().map(({ name }) => name);
  expect(marked.sort()).toEqual([...new Set(GUARDS.map(({ name }) => name))].sort());
  for (const guard of GUARDS) expect(() => withGuardBroken(guard), guard.name).not.toThrow();
});

test("a guard is broken in the same way after its names have changed", () => {
  const source = "function f(a, b) {\n  // Guard: it holds.\n  if (a && b > 1) refuse(a);\n}";
  const renamed = (text) => text.replaceAll(/\ba\b/g, "caller").replace("refuse", "deny");
  const guard = { name: "it holds", edit: part(1, "true") };

  expect(breakIn(source, guard)).toContain("if (a && true) refuse(a);");
  expect(breakIn(renamed(source), guard)).toBe(renamed(breakIn(source, guard)));
});
