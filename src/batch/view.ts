// A batch as callers see it.

import { costOf, shownCostUsd, totalUsd } from "../billing/cost.ts";
import { actionsFor, mayTakeAgain } from "../billing/mod.ts";
import { studioUrl } from "../contract/advice.ts";
import type { Actor, Attempt as AttemptView, Batch, Task } from "../contract/mod.ts";
import { batchState } from "../contract/states.ts";
import { isoTime } from "../time.ts";
import { adviceOn, replayNotice } from "./advice.ts";
import {
  type Attempt,
  attemptsOf,
  chargeOf,
  type Snapshot,
  type TaskRecord,
  type TaskSpec,
} from "./records.ts";

function viewAttempt(spec: TaskSpec, attempt: Attempt): AttemptView {
  return {
    number: attempt.number,
    state: attempt.state,
    charge: attempt.charge,
    cost_usd: shownCostUsd(spec, attempt),
    cost_estimated: costOf(spec, attempt).estimated,
    provider_job_id: attempt.job?.id ?? null,
    error: attempt.error ?? null,
    reconciliation: attempt.reconciliation ?? null,
    timeline: attempt.timeline.map(({ at, state }) => ({ at: isoTime(at), state })),
  };
}

function viewTask(task: TaskRecord, { assets, dialogShown }: Snapshot, caller: Actor): Task {
  const { spec, progress } = task;
  const { current } = progress;
  const attempts = attemptsOf(progress).map((attempt) => viewAttempt(spec, attempt));
  const outputs = assets.filter(({ task_id }) => task_id === spec.id);
  const asset = outputs.find(({ id }) => id === current.files?.[0]?.id) ?? null;
  return {
    id: spec.id,
    state: current.state,
    attempt: current.number,
    charge: chargeOf(progress),
    cost_usd: totalUsd(attempts.map(({ cost_usd }) => cost_usd)),
    cost_estimated: attempts.some(({ cost_estimated }) => cost_estimated),
    error: current.error ?? null,
    asset,
    extra_assets: outputs.filter((output) => output !== asset),
    label: spec.label,
    prompt: spec.prompt,
    references: spec.references.map(({ id }) => id),
    settings: spec.settings,
    price_usd: spec.priceUsd,
    cancel_requested: current.cancel !== undefined,
    dismissed: current.while.dismissed === true,
    actions: actionsFor(task, caller, dialogShown),
    attempts,
  };
}

export function viewBatch(
  snapshot: Snapshot,
  caller: Actor,
  origin: string,
  replayed: Batch["replayed"] = null,
): Batch {
  const { header, tasks, pastDeadline, jointPlan } = snapshot;
  const state = batchState(tasks.map(({ progress }) => progress.current.state));
  // A plan's price is that of the tasks which a confirmation would start.
  const priced = tasks.filter(
    ({ progress }) => state !== "planned" || progress.current.state === state,
  );
  const cost_usd = totalUsd(priced.map(({ spec }) => spec.priceUsd));
  const batch = {
    id: header.id,
    request_id: header.requestId,
    actor: header.actor,
    state,
    timed_out: state === "in_progress" && pastDeadline,
    replayed,
    kind: header.kind,
    model: header.model,
    soul: header.soul,
    package: header.package,
    plan: (state === "planned" && jointPlan) || {
      model: header.model,
      tasks: priced.length,
      cost_usd,
    },
    created_at: isoTime(header.createdAt),
    studio_url: studioUrl(origin, header.id),
    tasks: tasks.map((task) => viewTask(task, snapshot, caller)),
    may_take_again: mayTakeAgain(tasks),
  };
  const notice = replayed && state !== "planned" ? replayNotice(batch) : null;
  return { ...batch, notice, next: notice ? `${notice} ${adviceOn(batch)}` : adviceOn(batch) };
}
