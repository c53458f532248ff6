export { AvatarsError, type ErrorCode } from "../contract/errors.ts";
export type {
  Actor,
  Asset,
  Attempt,
  Batch,
  BatchRequest,
  BatchState,
  Charge,
  Deletion,
  Lineage,
  Model,
  Package,
  Page,
  Plan,
  Publication,
  Quote,
  Reconciled,
  RetryOutcome,
  Soul,
  Spend,
  Task,
  TaskAction,
  TaskRequest,
  TaskState,
} from "../contract/mod.ts";
export { Avatars } from "./avatars.ts";
export type { FollowOptions } from "./batches.ts";
export { Files } from "./files.ts";
export type { Disk } from "./folders.ts";
export { type Order, requestFor } from "./orders.ts";
export { everyItem } from "./pages.ts";
export type { Connection } from "./transport.ts";
