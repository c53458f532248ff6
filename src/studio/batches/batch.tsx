import { planSummary } from "../../contract/advice.ts";
import type { Batch } from "../../contract/mod.ts";
import { allows } from "../../contract/states.ts";
import { api, LIVE_MS, link, useAction, useQuery } from "../state/mod.ts";
import { Button, Facts, LoadedPage, Notice, Page, Problem, Time } from "../ui/mod.ts";
import { dotted, givenPackage, price, totalUsd } from "../words.ts";
import { Controls } from "./controls.tsx";
import { batchTitle, chargeWords, mostUrgent, StateBadge } from "./states.tsx";
import { TaskCard, TaskOverview } from "./task.tsx";

function Plan({ batch: { id, plan, tasks } }: { batch: Batch }) {
  const { run, isBusy, error } = useAction();
  const mayConfirm = allows(tasks, "confirm");

  return (
    <Notice tone="warn" title="This is a plan. Nothing has been charged.">
      <p>Confirming starts {planSummary(plan)}.</p>
      {plan.other_prompts?.length ? (
        <details>
          <summary>It also covers the other entries of its batch file</summary>
          <ul>
            {plan.other_prompts.map((prompt, index) => (
              <li key={index}>{prompt}</li>
            ))}
          </ul>
        </details>
      ) : null}
      {!mayConfirm && <p>Only the owner can confirm it here.</p>}
      <div class="row">
        {mayConfirm && (
          <Button
            look="primary"
            isBusy={isBusy}
            onPress={() => run(() => api().batches.confirm(id))}
          >
            {dotted("Confirm", price(plan.cost_usd))}
          </Button>
        )}
        <Button isBusy={isBusy} onPress={() => run(() => api().batches.cancel(id))}>
          Decline the plan
        </Button>
      </div>
      <Problem error={error} />
    </Notice>
  );
}

/** What is surely spent is told apart from what may be. */
function costOf({ tasks }: Batch): string {
  const attempts = tasks.flatMap((task) => task.attempts);
  const sums = (["certain", "possible"] as const).map((charge) => {
    const charged = attempts.filter((attempt) => attempt.charge === charge);
    const cost_usd = totalUsd(charged.map((attempt) => attempt.cost_usd));
    const cost_estimated = charged.some((attempt) => attempt.cost_estimated);
    return charged.length > 0 && chargeWords({ charge, cost_usd, cost_estimated });
  });
  return dotted(...new Set(sums)) || "Not charged";
}

function Summary({ batch }: { batch: Batch }) {
  const packageName = givenPackage(batch.package, batch.id);
  const hasResults = batch.tasks.some(({ asset }) => asset);
  const sheet = <a href={link("packages", batch.package)}>{packageName ?? "This batch's own"}</a>;
  return (
    <div class="card">
      <Facts
        facts={{
          Model: batch.model,
          Cost: costOf(batch),
          Soul: batch.soul && <a href={link("souls", batch.soul)}>{batch.soul}</a>,
          Package: hasResults ? sheet : packageName,
          Batch: <code>{batch.id}</code>,
          "Request id": <code>{batch.request_id}</code>,
        }}
      />
    </div>
  );
}

function BatchView({ batch }: { batch: Batch }) {
  const lead = (
    <>
      <StateBadge state={mostUrgent(batch)} /> Asked by <strong>{batch.actor}</strong>,{" "}
      <Time at={batch.created_at} />
    </>
  );
  return (
    <Page title={batchTitle(batch)} lead={lead}>
      <div class="stack">
        {batch.state === "planned" && <Plan batch={batch} />}
        {batch.timed_out && (
          <Notice tone="busy">This is taking longer than its caller waited. It carries on.</Notice>
        )}
        <Summary batch={batch} />
        {batch.tasks.length > 2 && <TaskOverview batch={batch} />}
        <Controls batch={batch} />
        {batch.tasks.map((task) => (
          <TaskCard key={task.id} batch={batch} task={task} />
        ))}
      </div>
    </Page>
  );
}

export function BatchPage({ id }: { id: string }) {
  const query = useQuery(id, () => api().batches.get(id), LIVE_MS);
  return (
    <LoadedPage title="Batch" query={query}>
      {(batch) => <BatchView batch={batch} />}
    </LoadedPage>
  );
}
