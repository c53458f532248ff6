// Release 0.1 kept a request without saying who had sent it, and sent no output keys.

import { AvatarsError } from "../../contract/errors.ts";
import { type Connected, connectAs, savedSenders } from "../connection.ts";
import { type KeptRequest, keep } from "./kept.ts";
import { bodyToSend } from "./local-request.ts";

/** Finds the sender of a request that did arrive, and has the service guard its outputs. */
export async function upgraded(kept: KeptRequest, current: Connected): Promise<KeptRequest> {
  if (kept.sender || !kept.request || kept.hasFailed) return kept;
  for (const sender of [current.sender, ...(await savedSenders(kept.service))]) {
    const { batches } = (await connectAs(kept.service, sender)).avatars;
    const page = await batches.list({ request_id: kept.requestId }).catch((error: AvatarsError) => {
      if (error.code !== "unauthorized") throw error;
    });
    if (!page?.items[0]) continue;
    // This is a repeat, so it costs nothing. A plan answers it with an error.
    await batches
      .submit(await bodyToSend(kept, kept.request), { seen: "never" })
      .catch((error: AvatarsError) => {
        if (error.retryable) throw error;
      });
    await keep({ ...kept, sender });
    return { ...kept, sender };
  }
  if (!kept.batch) return kept;
  throw new AvatarsError(
    "already_requested",
    `Nothing new was made: "${kept.batch.actor}" has asked for that file, as batch ${kept.batch.id}, and ` +
      "no token of that actor is at hand. Leave it to that agent, or drop it with `avatars resume --forget`.",
    { batch_id: kept.batch.id },
  );
}
