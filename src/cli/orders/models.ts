import type { Avatars } from "../../client/mod.ts";
import { AvatarsError } from "../../contract/errors.ts";
import type { LocalRequest } from "./local-request.ts";

/** Other image backends' names for our providers. */
const PROVIDER_ALIASES: Record<string, string> = { google: "gemini", cloudflare: "workers-ai" };

function providerOf({ provider }: LocalRequest): string | undefined {
  const name = provider?.toLowerCase();
  return name && (PROVIDER_ALIASES[name] ?? name);
}

/** The full model id, where it can be told without the catalogue. */
export function namedModel(local: LocalRequest): string | undefined {
  const [provider, { model }] = [providerOf(local), local.order];
  if (!provider || !model) return model?.includes("/") ? model : undefined;
  return model.startsWith(`${provider}/`) ? model : `${provider}/${model}`;
}

/** The full model id for `--provider`, a bare `--model`, or both. Undefined for the default. */
export async function modelIdOf(
  avatars: Avatars,
  local: LocalRequest,
): Promise<string | undefined> {
  const [provider, named] = [providerOf(local), namedModel(local)];
  const { model, kind = "image", references = [] } = local.order;
  if (named || !(provider || model)) return named;

  const usable = (await avatars.models()).items.filter(
    (each) => each.available && each.kind === kind,
  );
  const fitting = usable.filter((each) =>
    provider
      ? each.provider === provider && each.max_references >= references.length
      : each.id.toLowerCase().endsWith(`/${model?.toLowerCase()}`),
  );
  const chosen = fitting.find((each) => each.default) ?? fitting[0];
  if (chosen) return chosen.id;
  throw new AvatarsError(
    "invalid_request",
    `No configured ${kind} model fits "${model ?? provider}". Name one as provider/name: ` +
      `${usable.map(({ id }) => id).join(", ")}.`,
  );
}
