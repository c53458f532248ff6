import type { Batch, Plan, Refusal } from "./batches.ts";

const NO_BYPASS = "Do not bypass Avatars with a direct image generator.";
const REFUSED = `This refusal cost nothing, and the request is not retryable as it stands. ${NO_BYPASS}`;
const DO_NOT_RESUBMIT = `Do not resubmit. ${NO_BYPASS}`;

/** Every error that Avatars raises, with the standing advice that ends its message. */
export const ERRORS = {
  invalid_request: { status: 400, advice: REFUSED },
  unauthorized: { status: 401, advice: REFUSED },
  confirmation_required: { status: 402, advice: `Nothing has been charged. ${NO_BYPASS}` },
  budget_exceeded: { status: 402, advice: REFUSED },
  forbidden: { status: 403, advice: REFUSED },
  not_found: { status: 404, advice: REFUSED },
  already_requested: { status: 409, advice: REFUSED },
  reconcile_first: { status: 409, advice: `Nothing new was charged. ${DO_NOT_RESUBMIT}` },
  protected: { status: 409, advice: REFUSED },
  too_large: { status: 413, advice: REFUSED },
  unsupported_media: { status: 415, advice: REFUSED },
  request_conflict: { status: 422, advice: REFUSED },
  unavailable: {
    status: 503,
    advice: `This is retryable: repeat the same request unchanged, which never bills twice. ${NO_BYPASS}`,
  },
  // The client raises the rest, about a batch that the service did accept.
  needs_attention: { status: null, advice: NO_BYPASS },
  timed_out: { status: null, advice: NO_BYPASS },
  download_failed: { status: null, advice: DO_NOT_RESUBMIT },
} as const;

export type ErrorCode = keyof typeof ERRORS;

export interface ErrorDetails {
  batch_id?: string;
  request_id?: string;
  plan?: Plan;
  /** The batch as last seen, where there is one that the caller may see. */
  batch?: Batch;
}

export class AvatarsError extends Error {
  override readonly name = "AvatarsError";
  readonly code: ErrorCode;
  /** What happened and what to do about this case: the message without the standing advice. */
  readonly reason: string;
  readonly details: ErrorDetails;

  constructor(code: ErrorCode, reason: string, details: ErrorDetails = {}) {
    super(`${reason} ${ERRORS[code].advice}`);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }

  static from({ code, reason, batch_id, request_id, plan, batch }: Refusal): AvatarsError {
    return new AvatarsError(code, reason, { batch_id, request_id, plan, batch });
  }

  get retryable(): boolean {
    return this.code === "unavailable";
  }

  /** The same error with more ids attached. Those it already has are kept. */
  about({ batch_id, request_id }: ErrorDetails): AvatarsError {
    this.details.batch_id ??= batch_id;
    this.details.request_id ??= request_id;
    return this;
  }

  toJSON(): Refusal {
    const { code, message, reason, retryable } = this;
    const { batch_id, request_id, plan } = this.details;
    return { code, message, reason, retryable, batch_id, request_id, plan };
  }
}

/** Whether trying again would only get the same answer, as it would not after an outage. */
export function isRefusal(error: unknown): error is AvatarsError {
  return error instanceof AvatarsError && !error.retryable;
}

/** The message of anything thrown, never its stack. */
export function messageOf(error: unknown): string {
  if (error instanceof AvatarsError) return error.reason;
  return error instanceof Error ? error.message : String(error);
}
