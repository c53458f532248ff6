// A caller who has just waited for a batch goes on to fetch its pictures and send a receipt. A ticket
// says that its token was checked for that wait, so those calls need not ask the Library again.

import type { Env } from "../env.ts";
import { digest } from "../ids.ts";
import { MINUTE } from "../time.ts";
import { bearerToken, requireOwnerToken } from "./auth.ts";
import { isSigned, signatureOf } from "./signing.ts";

/** So long can a revoked agent still fetch the pictures of a batch that it was waiting for. */
const TICKET_MS = MINUTE;

const claimOf = (request: Request, batchId: string, expiresAt: string) =>
  `ticket ${digest(bearerToken(request))} ${batchId} ${expiresAt}`;

/** Only for the batch's own actor. */
export function issueTicket(request: Request, env: Env, batchId: string): string {
  const expiresAt = String(Date.now() + TICKET_MS);
  const signature = signatureOf(claimOf(request, batchId, expiresAt), requireOwnerToken(env));
  return [batchId, expiresAt, signature].join(".");
}

/** The batch that a request's ticket is for. One that is not genuine and current counts as none. */
export function ticketedBatch(request: Request, env: Env): string | undefined {
  const [batchId, expiresAt, signature] = request.headers.get("Avatars-Ticket")?.split(".") ?? [];
  if (!batchId || !expiresAt || !signature || !(Number(expiresAt) > Date.now())) return undefined;
  return isSigned(claimOf(request, batchId, expiresAt), signature, requireOwnerToken(env))
    ? batchId
    : undefined;
}
