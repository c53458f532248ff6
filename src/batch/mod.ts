export * from "../billing/cost.ts";
export { Pacer } from "./pacer.ts";
export type * from "./ports.ts";
export * from "./records.ts";
export { BatchRunner } from "./runner.ts";
export { skippingClearLines } from "./shortcut.ts";
export { PLAN_LIFE_MS } from "./timing.ts";
export * from "./view.ts";
