// Each guard is a piece of the product's source, and what stands there once it is broken.

const inFile = (file, guards) =>
  Object.entries(guards).map(([name, [text, broken]]) => ({
    name,
    file: `src/${file}`,
    text,
    broken,
  }));

const SENDING = `handle.apply({ type: "sending", seed: prepared.seeded ? submission.seed : undefined })`;

const BATCH_GUARDS = [
  inFile("batch/steps.ts", {
    "Only a queued attempt is sent": [`if (!${SENDING}) return;`, `${SENDING};`],
    "An attempt is on disk before it is sent": [
      `if (!${SENDING}) return; const outcome = await prepared.send();`,
      `const outcome = await prepared.send(); ${SENDING};`,
    ],
  }),
  inFile("batch/transitions.ts", {
    "A lost answer is not sent again": [`state: "reconciling",`, `state: "queued",`],
    "Unknown is not failed": [`state: "reconciling",`, `state: "failed",`],
    "A sent attempt may have been charged": [`charge: "possible",`, ""],
    "A cancel takes back a waiting retry": ["cancel: dropRetry,", ""],
    "A late result is kept after a cancel": ["cancelled: { ...RESULT,", "cancelled: {"],
    "A late result is kept after uncertain": ["uncertain: { ...PROVIDER_EVENTS,", "uncertain: {"],
    "Only the provider ends a running job": [
      `cancel: (attempt) => ({ cancel: attempt.cancel ?? "wanted" })`,
      `cancel: () => ({ ...withdrawn(), charge: "none" })`,
    ],
  }),
  inFile("batch/permissions.ts", {
    "An unresolved task's retry is acknowledged": [
      "if (isUnresolved(current.state))",
      "if (false)",
    ],
    "Only the owner acknowledges": [`acknowledge !== undefined && role !== "owner"`, "false"],
    "An acknowledgement names its reconciliation": ["fruitless && given === fruitless", "given"],
    "A retry names the attempt that it replaces": ["attempt < current.number ||", ""],
    "A failed copy is copied, not generated": [`return "copy_again";`, `return "retry_wanted";`],
    "An unconfirmed plan cannot be retried": ["wasNeverConfirmed(current.error)", "false"],
    "Only the owner dismisses": [`if (role === "owner") return tasks;`, "return tasks;"],
  }),
  inFile("batch/journal.ts", {
    "Every write sets the alarm": ["this.#alarm.setNoLaterThan(now + TICK_MS, now);", ""],
  }),
  inFile("batch/runner.ts", {
    "A plan waits for its confirmation": ["if (record.confirmed)", "if (true)"],
  }),
  inFile("batch/driver.ts", {
    "A retry starts only from the state that was admitted": ["if (task.progress === progress)", ""],
    "The alarm stays until the Library has heard": ["this.#journal.hasUnreported ||", ""],
    "The alarm takes up a waiting retry": [
      `trigger === "tick" && handle.attempt.while.retryWanted`,
      "false",
    ],
  }),
  inFile("batch/schedule.ts", {
    "A restart gives up on the answer": [
      `return { step: "give_up_on_answer", at: now };`,
      "return;",
    ],
    "An uncertain task is searched for again": [`return lookAgain("search",`, "return void ("],
    "A failed copy is tried again": [`return lookAgain("copy",`, "return void ("],
    "Looking again ends": ["(attempt.while.lookUntil ?? 0)", "Infinity"],
    "A plan expires": [`return { step: "expire", at: attempt.since + PLAN_LIFE_MS };`, "return;"],
  }),
  inFile("batch/cost.ts", {
    "A possible charge stays reserved": [`charge === "none" && hasEnded(state)`, "hasEnded(state)"],
  }),
];

const LIBRARY_GUARDS = [
  inFile("library/requests.ts", {
    "A request id is bound to its body": ["if (differing === undefined)", ""],
  }),
  inFile("library/twins.ts", {
    "A twin makes no new batch": ["if (!newest) return undefined;", "return undefined;"],
    "Spelling does not hide a twin": ["cleanPrompt(spec.prompt)", "spec.prompt"],
    "A billed task guards after it ends": ["since + GUARD_MS", "0"],
    "A new take names the newest twin": ["again === newest.batch_id", "again"],
    "A new take waits for open twins": ["&& open.length === 0", ""],
  }),
  inFile("library/admission.ts", {
    "A retry passes the twin check": ["requireNoRival(context, batch.seq, task);", ""],
    "A retry reserves its money": ["reserve(context, batch.header, [task], attempt);", ""],
    "A confirmation reserves its money": ["reserve(context, header, planned, 1);", ""],
    "A confirmation reserves once": ["|| batch.confirmed ||", "||"],
    "An admitted retry guards at once": ["guards_until = NULL,", ""],
    "A late request for a retry is ignored": [
      "task?.progress.revision !== report.progress.revision",
      "false",
    ],
    "A retry reserves once": ["if (!isReserved(context, task, attempt))", ""],
  }),
  inFile("library/spend.ts", {
    "The budget is checked": ["requireBudget(context, header.actor, wanted);", ""],
    "A retry that never began is refunded": ["if (!unused) return;", "return;"],
  }),
  inFile("library/reports.ts", {
    "A confirmation is handed over until it is taken": ["Number(awaitsConfirmation)", "0"],
    "A late report is ignored": ["&& progress.revision > task.progress.revision", ""],
    "An earlier attempt's result is filed": ["of attemptsOf(progress)", "of [progress.current]"],
  }),
  inFile("library/library.ts", {
    "A lost hand-over is repeated": ["this.#ports.startBatch(record)", "undefined"],
    "Work that is left sets the alarm": ["if (isWorkLeft) this.#followUp();", ""],
    "A protect answers only once R2 agrees": ["if (name in PUBLIC_OPERATIONS)", "if (false)"],
  }),
];

const PRIVACY_GUARDS = [
  inFile("library/protection.ts", {
    "Protecting withdraws public copies": [
      "for (const path of exposed) makePrivate(context, path);",
      "",
    ],
    "Protection reaches descendants": ["WHERE below.sha256", "WHERE FALSE AND below.sha256"],
    "Only the owner lifts": [`requireOwner(caller, "lift protection");`, ""],
    "A lift spares what has another cause": ["propagateProtection(context, stillCaused);", ""],
  }),
  inFile("library/filing.ts", {
    "An output inherits protection": ["if (header.soul || parentIds.length > 0)", "if (false)"],
  }),
  inFile("library/publications.ts", {
    "A protected asset is not published": ["if (isProtected(context, asset.sha256))", "if (false)"],
  }),
  inFile("library/deletion.ts", {
    "Deleting erases the bytes": [`addToOutbox(context, "erase", assetId);`, ";"],
    "Deleting withdraws publications": ["withdraw(context, path);", ";"],
  }),
  inFile("publishing/pointers.ts", {
    "A pointer never moves back": [
      ".sequence >= pointer.sequence",
      ".sequence === pointer.sequence",
    ],
    "A late put is turned away": [", { onlyIf })", ")"],
  }),
];

export const GUARDS = [...BATCH_GUARDS, ...LIBRARY_GUARDS, ...PRIVACY_GUARDS].flat();
