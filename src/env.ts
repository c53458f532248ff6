// The Worker's bindings and settings, and the way to each Durable Object.

import type { BatchRunner, Pacing } from "./batch/mod.ts";
import type { EmberEnv } from "./ember/mod.ts";
import type { LibraryOperations } from "./library/mod.ts";
import { type Reply, remote } from "./rpc.ts";

type RpcMethod = (method: string, args: unknown[], idempotencyKey?: string) => Promise<Reply>;

/** A stub stays broken after one failure, so each call gets a new one. */
interface Namespace<Stub> {
  getByName(name: string): Stub;
}

export interface Env extends EmberEnv {
  BATCHES: Namespace<{ call: RpcMethod }>;
  LIBRARY: Namespace<{ call: RpcMethod; pace: RpcMethod }>;
  AVATARS_OWNER_TOKEN?: string;
  /** Set by `avatars serve`, so that its CLI works from the first moment. */
  AVATARS_CLI_TOKEN?: string;
  AVATARS_MAX_ACTIVE_BATCHES?: string;
}

export type BatchCalls = Omit<BatchRunner, "tick">;

const THE_LIBRARY = "library";

export function libraryOf(env: Env, idempotencyKey?: string): LibraryOperations {
  return remote((method, args) =>
    env.LIBRARY.getByName(THE_LIBRARY).call(method, args, idempotencyKey),
  );
}

export function pacingOf(env: Env): Pacing {
  return remote((method, args) => env.LIBRARY.getByName(THE_LIBRARY).pace(method, args));
}

/** `id` is a batch's id, or a request's key. Both derive from an actor and a request id. */
export function batchOf(env: Env, id: string): BatchCalls {
  return remote((method, args) => env.BATCHES.getByName(id).call(method, args));
}
