// A button for each of a task's `actions`. The service says which there are; this only words them.

import { useState } from "preact/hooks";
import { dollars, retrySummary } from "../../contract/advice.ts";
import type { Batch, Task, TaskAction } from "../../contract/mod.ts";
import { allows, isInProgress } from "../../contract/states.ts";
import { type Action, announce, api, useAction } from "../state/mod.ts";
import { Button, Checkbox, Problem } from "../ui/mod.ts";
import { dotted, price, totalUsd } from "../words.ts";

const searchOf = (task: Task) => task.attempts.at(-1)?.reconciliation;
const priceOf = (tasks: Task[]) => totalUsd(tasks.map((task) => task.price_usd));

const applied = (verb: string, tasks: Task[]) =>
  tasks.length > 1 ? `${verb} ${tasks.length} tasks` : verb;

/** The attempt is the one on the screen, so a repeat cannot replace the attempt that it began. */
async function retry(batch: Batch, tasks: Task[], isAcknowledged = false): Promise<void> {
  const { items } = await api().batches.retryAll(batch.id, {
    tasks: tasks.map((task) => ({
      task_id: task.id,
      attempt: task.attempt,
      acknowledge: isAcknowledged ? searchOf(task)?.id : undefined,
    })),
  });
  if (items.some(({ error }) => error)) throw new Error(retrySummary(items).join(" "));
}

async function reconcile(batch: Batch, tasks: Task[]): Promise<void> {
  await api().batches.reconcileAll(batch.id, tasks.length === 1 ? tasks[0]?.id : undefined);
}

/** Task by task, since cancelling a whole batch would also dismiss whatever is in trouble. */
async function cancel(batch: Batch, tasks: Task[]): Promise<void> {
  await Promise.all(tasks.map((task) => api().batches.cancel(batch.id, task.id)));
}

const BUTTONS = {
  "Copy again": { apply: retry, done: "Copying again, for free." },
  Reconcile: { apply: reconcile, done: "Reconciled." },
  Retry: { apply: retry, done: "Trying again." },
  Decline: { apply: cancel, done: "Declined." },
  Cancel: { apply: cancel, done: "Asked to cancel." },
  Dismiss: { apply: cancel, done: "Dismissed." },
};
type Verb = keyof typeof BUTTONS;

/** A retry that needs acknowledging has a control of its own, and so no verb. */
function verbFor(task: Task, action: TaskAction): Verb | undefined {
  if (action === "reconcile") return "Reconcile";
  if (action === "retry" && allows([task], "copy")) return "Copy again";
  if (action === "retry" && !allows([task], "acknowledge")) return "Retry";
  if (action !== "cancel") return undefined;
  if (task.state === "planned") return "Decline";
  return isInProgress(task.state) ? "Cancel" : "Dismiss";
}

interface Targets {
  batch: Batch;
  tasks: Task[];
  action: Action;
}

function ActionButton({ verb, batch, tasks, action }: Targets & { verb: Verb }) {
  const { apply, done } = BUTTONS[verb];
  const isFree = verb === "Copy again" || verb === "Reconcile";
  return (
    <Button
      look={isFree && !tasks.every(searchOf) ? "primary" : undefined}
      isBusy={action.isBusy}
      onPress={() => action.run(() => apply(batch, tasks).then(() => announce(done)))}
    >
      {dotted(applied(verb, tasks), verb === "Retry" && price(priceOf(tasks)))}
    </Button>
  );
}

/** A new attempt at what may have been paid for already. */
function RiskyRetry({ batch, tasks, action }: Targets) {
  // The tick holds for these searches only: a later one must be accepted anew.
  const searches = tasks.map((task) => searchOf(task)?.id).join();
  const [accepted, setAccepted] = useState("");
  const amount = priceOf(tasks);
  return (
    <div class="risk">
      <Checkbox checked={accepted === searches} onChecked={(is) => setAccepted(is ? searches : "")}>
        I accept that <strong>{amount === null ? "an unknown amount" : dollars(amount)}</strong> may
        be billed twice.
      </Checkbox>
      <Button
        look="danger"
        disabled={accepted !== searches}
        isBusy={action.isBusy}
        onPress={() => action.run(() => retry(batch, tasks, true))}
      >
        {applied("Retry", tasks)} anyway
      </Button>
    </div>
  );
}

/** The buttons for one task, or without `task` those that fit several of the batch's tasks. */
export function Controls({ batch, task }: { batch: Batch; task?: Task }) {
  const action = useAction();
  const [candidates, fewest] = task ? [[task], 1] : [batch.tasks, 2];
  // A plan as a whole is declined where it is confirmed.
  const isPlanAsWhole = batch.state === "planned" && (!task || batch.tasks.length === 1);
  const offers = (Object.keys(BUTTONS) as Verb[])
    .map((verb) => ({
      verb,
      tasks: candidates.filter((each) => each.actions.some((name) => verbFor(each, name) === verb)),
    }))
    .filter(({ tasks }) => tasks.length >= fewest && !isPlanAsWhole);
  const risky = candidates.filter((each) => allows([each], "acknowledge"));
  const isLeftToOwner =
    task &&
    !task.asset &&
    searchOf(task) &&
    allows([task], "reconcile") &&
    !allows([task], "retry");
  return (
    <>
      {offers.length > 0 && (
        <div class="row">
          {offers.map((offer) => (
            <ActionButton key={offer.verb} {...offer} batch={batch} action={action} />
          ))}
        </div>
      )}
      {risky.length >= fewest && <RiskyRetry batch={batch} tasks={risky} action={action} />}
      {isLeftToOwner && <p class="quiet">Only the owner can retry what may be billed twice.</p>}
      <Problem error={action.error} />
    </>
  );
}
