import { Avatars } from "../client/avatars.ts";
import { studioUrl } from "../contract/advice.ts";
import { AvatarsError } from "../contract/errors.ts";
import { DEFAULTS } from "../contract/limits.ts";
import { LOCAL_AGENT, OWNER } from "../contract/names.ts";
import { SECOND } from "../time.ts";
import { readSettings, type Settings, savedToken, serviceKey } from "./home.ts";
import { nodeFetch } from "./node-fetch.ts";

export interface Identity {
  owner?: boolean;
  /** An agent whose token `avatars install` saved. */
  as?: string;
}

/** Who a command acts as: a saved token's name, or else the token. A kept request stores it. */
export type Sender = { saved: string } | { token: string };

export interface Connected {
  avatars: Avatars;
  sender: Sender;
}

const GRACE_SECONDS = 10;

const setting = (name: string) => process.env[name]?.trim() || undefined;

/** An installed skill names only its agent, and its shell may know nothing of the service. */
function serviceOf(agent: string, url: string, { tokens }: Settings): string {
  const candidates = setting("AVATARS_URL") ? [url] : [url, ...Object.keys(tokens)];
  const found = candidates.find((candidate) => tokens[serviceKey(candidate)]?.[agent]);
  if (found) return found;
  throw new AvatarsError(
    "unauthorized",
    `No token is saved for "${agent}". Run \`avatars install\`.`,
  );
}

/** With `--timeout`, no call waits much longer than that on a service that has gone silent. */
export function clientFor(url: string, token: string, timeout?: number): Avatars {
  const silenceMs = timeout && Math.ceil((timeout + GRACE_SECONDS) * SECOND);
  return new Avatars({ url, token, fetch: nodeFetch(silenceMs) });
}

/** With no token to be found it connects all the same, to learn whether the service is there. */
export async function connectAs(url: string, sender: Sender, timeout?: number): Promise<Connected> {
  const token =
    "token" in sender
      ? sender.token
      : (sender.saved === OWNER && setting("AVATARS_OWNER_TOKEN")) ||
        (await savedToken(url, sender.saved));
  return { avatars: clientFor(url, token ?? "", timeout), sender };
}

export async function savedSenders(url: string): Promise<Sender[]> {
  return Object.keys((await readSettings()).tokens[serviceKey(url)] ?? {}).map((saved) => ({
    saved,
  }));
}

export async function identify({
  owner,
  as,
  timeout,
}: Identity & { timeout?: number }): Promise<Connected> {
  const settings = await readSettings();
  const url = setting("AVATARS_URL") ?? settings.url ?? `http://127.0.0.1:${DEFAULTS.port}`;
  if (as) return connectAs(serviceOf(as, url, settings), { saved: as }, timeout);
  const saved = settings.tokens[serviceKey(url)] ?? {};
  const token = setting("AVATARS_TOKEN");
  if (owner && (setting("AVATARS_OWNER_TOKEN") || saved[OWNER])) {
    return connectAs(url, { saved: OWNER }, timeout);
  }
  if (!token) return connectAs(url, { saved: owner ? OWNER : LOCAL_AGENT }, timeout);
  const name = Object.keys(saved).find((each) => saved[each] === token && each !== OWNER);
  return connectAs(url, name ? { saved: name } : { token }, timeout);
}

export async function connect(identity: Identity & { timeout?: number }): Promise<Avatars> {
  return (await identify(identity)).avatars;
}

/** Any program on the owner's machine can use the saved token, and only a person has a terminal. */
export function requireTerminalForSavedOwner(
  { avatars, sender }: Connected,
  batchId: string | undefined,
): void {
  const isSavedOwner =
    "saved" in sender && sender.saved === OWNER && !setting("AVATARS_OWNER_TOKEN");
  if (!isSavedOwner || process.stdin.isTTY) return;
  throw new AvatarsError(
    "forbidden",
    "Only a person can accept the risk of a second bill, so with the saved owner token this needs a " +
      `terminal. Give the user this link: ${studioUrl(avatars.url, batchId ?? "")}`,
    { batch_id: batchId },
  );
}
