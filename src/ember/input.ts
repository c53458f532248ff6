import type { InputSource } from "./provider.ts";

/** The seed, if the model takes one. */
export function seedOf({ model, submission }: InputSource): number | undefined {
  return model.seeded === false ? undefined : submission.seed;
}

/** The length of a clip, as the model spells it. */
export function durationOf({ model, shape }: InputSource): string | number | undefined {
  const { seconds } = shape;
  return seconds && model.duration_suffix !== undefined ? seconds + model.duration_suffix : seconds;
}

/** Adds the model's fixed input and the task's options. The quoter has refused those that cost. */
export function withOptions(
  { model, submission }: InputSource,
  fields: object,
): Record<string, unknown> {
  return { ...fields, ...model.input, ...submission.options };
}
