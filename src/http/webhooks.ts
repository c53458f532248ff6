import { providerOf } from "../batch/mod.ts";
import { AvatarsError } from "../contract/mod.ts";
import { readWebhook } from "../ember/mod.ts";
import { batchOf, type Env, libraryOf } from "../env.ts";
import { requireOwnerToken } from "./auth.ts";

/** A webhook must hold the attempt's secret in its path, and the provider's signature if we can check it. */
export async function receiveWebhook(
  request: Request,
  { provider = "", id = "", secret = "" }: Record<string, string | undefined>,
  env: Env,
): Promise<Response> {
  requireOwnerToken(env);
  const record = await libraryOf(env).batchRecord(id);
  if (providerOf(record.header.model) === provider) {
    const webhook = await readWebhook(env, provider, request);
    const isOurs =
      webhook.type !== "forged" && (await batchOf(env, id).handleWebhook(record, secret, webhook));
    if (isOurs) return Response.json({ received: true });
  }
  throw new AvatarsError(
    "unauthorized",
    "This webhook's address or signature is not ours, so it was ignored.",
  );
}
