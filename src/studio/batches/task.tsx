import type { Batch, Task, TaskState } from "../../contract/mod.ts";
import { AssetPreview, Thumbnails } from "../pictures/mod.ts";
import { link } from "../state/mod.ts";
import { Badge, Facts, Prose } from "../ui/mod.ts";
import { settingWords } from "../words.ts";
import { Attempts } from "./attempts.tsx";
import { Controls } from "./controls.tsx";

import { STATES, StateBadge, StateMark } from "./states.tsx";

const SEARCH_FIRST = "Reconcile it first: that is free, and may recover the result.";

const NEXT_STEPS: Partial<Record<TaskState, string>> = {
  uncertain: `The provider may have made this, and billed for it. ${SEARCH_FIRST}`,
  history_missing: `The provider took this, but no longer shows it. ${SEARCH_FIRST}`,
  copy_failed: "The result exists and is paid for. Copying it again is free.",
};

function Result({ task, name }: { task: Task; name: string }) {
  if (!task.asset) return <StateMark state={task.state} />;
  return (
    <a href={link("library", task.asset.id)} aria-label={`The result of ${name}`}>
      <AssetPreview asset={task.asset} width={256} />
    </a>
  );
}

const nameOf = ({ tasks }: Batch, task: Task) => task.label ?? `Task ${tasks.indexOf(task) + 1}`;

/** Every task at a glance, so that one in trouble is not lost among a hundred. */
export function TaskOverview({ batch }: { batch: Batch }) {
  return (
    <nav class="row overview" aria-label="Tasks">
      {batch.tasks.map((task) => (
        <a
          key={task.id}
          class="thumb"
          href={`#${task.id}`}
          title={`${nameOf(batch, task)}: ${STATES[task.state].words}`}
        >
          {task.asset ? (
            <AssetPreview asset={task.asset} width={256} />
          ) : (
            <StateMark state={task.state} />
          )}
        </a>
      ))}
    </nav>
  );
}

export function TaskCard({ batch, task }: { batch: Batch; task: Task }) {
  const name = nameOf(batch, task);
  const extras = task.extra_assets.map(({ id }) => id);
  const nextStep = !task.attempts.at(-1)?.reconciliation && NEXT_STEPS[task.state];
  return (
    <article id={task.id} class="card task" aria-label={name}>
      <div class="task-result">
        <Result task={task} name={name} />
      </div>
      <div class="stack">
        <div class="row">
          <h2>{name}</h2>
          <StateBadge state={task.state} />
          {task.dismissed && <Badge tone="calm">Dismissed</Badge>}
          {task.cancel_requested && task.state !== "cancelled" && (
            <Badge tone="calm">Asked to cancel</Badge>
          )}
          <code class="task-id quiet">{task.id}</code>
        </div>
        <Prose text={task.prompt} />
        <Facts
          facts={{
            Settings: settingWords(task.settings),
            References: task.references.length > 0 && (
              <Thumbnails ids={task.references} noun="Reference" />
            ),
            "Also kept": extras.length > 0 && <Thumbnails ids={extras} noun="Further result" />,
          }}
        />
        {task.state !== "planned" && <Attempts attempts={task.attempts} />}
        {nextStep && <p>{nextStep}</p>}
        <Controls batch={batch} task={task} />
      </div>
    </article>
  );
}
