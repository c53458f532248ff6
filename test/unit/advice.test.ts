import { expect, test } from "vitest";
import { newAttempt } from "../../src/batch/records.ts";
import { viewBatch } from "../../src/batch/view.ts";
import { transition } from "../../src/billing/attempts.ts";

const AGENT = { name: "ada", role: "agent", confirmed_by: "user" };
const MODERATED = { type: "refused", failure: { code: "moderation", message: "…" } };

function adviceOn(
  state,
  event = undefined,
  { replayed = null, caller = AGENT, dialogShown = false } = {},
) {
  const attempt = newAttempt(1, state, "secret", 0);
  const progress = { earlier: [], current: event ? transition(attempt, event, 0) : attempt };
  const tasks = [{ spec: { id: "tsk_1", references: [], priceUsd: 2 }, progress }];
  const snapshot = { header: { id: "bat_1", createdAt: 0 }, tasks, assets: [], dialogShown };
  return viewBatch(snapshot, caller, "", replayed).next;
}

test.each(["cancel", "overdue"])("no retry is advised for a plan that ended by %s", (type) => {
  expect(adviceOn("planned", { type })).toContain("new plan");
  expect(adviceOn("planned", { type })).not.toContain("retry");
});

test("a dismissed task is to be reconciled, since a retry could bill twice", () => {
  expect(adviceOn("uncertain", { type: "cancel" })).toContain("Review or reconcile");
  expect(adviceOn("uncertain", { type: "cancel" })).not.toContain("retry");
});

test("a refused prompt may be sent again once it is changed", () => {
  expect(adviceOn("queued", MODERATED)).toContain("do not resubmit it unchanged");
});

test("a new take is offered only when it can be had", () => {
  const twin = { replayed: "twin" };
  expect(adviceOn("running", undefined, twin)).toContain("once it has ended");
  expect(adviceOn("queued", MODERATED, twin)).toContain("new take, repeat the call with again");
  expect(adviceOn("uncertain", { type: "cancel" }, twin)).not.toContain("again:");
});

test("`confirm` is advised only to a caller whose word starts the plan", () => {
  expect(adviceOn("planned")).toContain('confirm: "bat_1"');
  for (const how of [{ dialogShown: true }, { caller: { ...AGENT, confirmed_by: "owner" } }]) {
    expect(adviceOn("planned", undefined, how)).toMatch(
      /^(?!.*confirm:).*\/studio\/batches\/bat_1$/,
    );
  }
});
