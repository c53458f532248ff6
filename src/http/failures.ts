import { AvatarsError, ERRORS, type Refusal } from "../contract/mod.ts";
import { causeOf, log } from "../log.ts";

const RETRY_AFTER_SECONDS = "2";

/** What is not a refusal is a fault of ours or of the platform's, and the caller should try again. */
export function explain(error: unknown): AvatarsError {
  if (error instanceof AvatarsError) return error;
  const cause = causeOf(error);
  log("request_failed", { cause });
  return new AvatarsError("unavailable", `Avatars failed while answering (${cause}).`);
}

export function refusalOf(thrown: unknown): Refusal {
  const error = explain(thrown);
  return { ...error.toJSON(), batch: error.details.batch };
}

export function refuse(thrown: unknown): Response {
  const error = refusalOf(thrown);
  const headers = new Headers();
  if (error.retryable) headers.set("Retry-After", RETRY_AFTER_SECONDS);
  if (error.code === "unauthorized") headers.set("WWW-Authenticate", "Bearer");
  return Response.json({ error }, { status: ERRORS[error.code].status ?? 500, headers });
}
