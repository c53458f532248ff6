import type { Submission } from "../ember/port.ts";
import { digest } from "../ids.ts";
import { type Attempt, type BatchHeader, providerOf, type TaskSpec } from "./records.ts";

/** Some providers keep a seed in a signed 32-bit integer. */
const SEED_RANGE = 2 ** 31 - 1;

/** An attempt as Ember sees it: the same every time, so a restart can prove which job is ours. */
export function submissionFor(
  header: BatchHeader,
  spec: TaskSpec,
  { secret }: Attempt,
): Submission {
  const hex = digest(secret);
  return {
    ...spec.settings,
    id: hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*$/, "$1-$2-4$3-8$4-$5"),
    kind: header.kind,
    model: header.model,
    prompt: spec.prompt,
    label: spec.label ?? undefined,
    soul: header.soul ?? undefined,
    references: spec.references,
    seed: spec.settings.seed ?? 1 + (Number.parseInt(hex.slice(-12), 16) % SEED_RANGE),
    seedIsRandom: spec.settings.seed === undefined,
    webhookPath: `/webhooks/${providerOf(header.model)}/${header.id}/${secret}`,
  };
}
