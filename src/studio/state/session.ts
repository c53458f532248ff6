// Who is signed in, and the client that acts for them.

import { signal } from "@preact/signals";
import { Avatars } from "../../client/avatars.ts";
import type { Outgoing } from "../../client/transport.ts";
import { isRefusal } from "../../contract/errors.ts";
import type { Actor } from "../../contract/mod.ts";
import { stored } from "./stored.ts";

const SESSION = "/internal/session";

export const token = stored("token", "");

/** Why the last token was dropped. */
export const rejection = signal("");

export const isReachable = signal(true);

const me = signal<Actor>();
export const isOwner = () => me.value?.role === "owner";
export const mayPublish = () => me.value?.may_publish === true;

function reject(secret: string, reason: string): void {
  if (token.value !== secret) return;
  rejection.value = reason;
  token.value = "";
}

export function api(): Avatars {
  const secret = token.peek();
  async function watchedFetch(url: string, request: Outgoing): Promise<Response> {
    const response = await fetch(url, request).catch(() => {
      isReachable.value = false;
      // A browser never tells why.
      throw new Error("no answer came");
    });
    isReachable.value = true;
    if (response.status === 401) reject(secret, "That token is unknown, or has been revoked.");
    return response;
  }
  return new Avatars({ url: location.origin, token: secret, fetch: watchedFetch });
}

/** Checks the token, and gets the cookie without which no picture loads. */
export async function openSession(): Promise<Actor> {
  const secret = token.peek();
  try {
    me.value = await api().transport.json<Actor>("POST", SESSION);
    rejection.value = "";
    return me.value;
  } catch (error) {
    if (isRefusal(error)) reject(secret, error.reason);
    throw error;
  }
}

export function signOut(): void {
  const { transport } = api();
  token.value = "";
  transport.json("DELETE", SESSION).catch(() => {
    rejection.value =
      "Avatars did not answer, so this browser can show its pictures until you close it.";
  });
}

/** Takes the token out of a `#token=…` link, and so out of the address bar and the history. */
export function signInFromAddress(): void {
  // In a token a plus is a plus, and no space.
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (!given) return;
  history.replaceState(null, "", location.pathname + location.search);
  token.value = given;
}
