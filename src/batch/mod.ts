export { Pacer } from "./pacer.ts";
export type * from "./ports.ts";
export * from "./records.ts";
export { BatchRunner } from "./runner.ts";
export * from "./view.ts";
export { isConnected } from "./waiters.ts";
