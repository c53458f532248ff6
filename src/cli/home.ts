// AVATARS_HOME: which service the CLI uses, and the tokens that it holds for each.

import { homedir } from "node:os";
import { join, resolve } from "node:path";

import { LOCAL_AGENT } from "../contract/names.ts";
import { readPrivate, writePrivate } from "./private-files.ts";

export interface Settings {
  /** The service last started or logged in to. */
  url?: string;
  /** By service, then by actor. A token is only ever sent to the service that it is filed under. */
  tokens: Record<string, Record<string, string>>;
}

export function homePath(...parts: string[]): string {
  return resolve(process.env.AVATARS_HOME || join(homedir(), ".avatars"), ...parts);
}

/** One spelling for each service. */
export function serviceKey(url: string): string {
  return url.replace(/\/+$/, "").replace(/^http:\/\/localhost(?=[:/]|$)/i, "http://127.0.0.1");
}

export async function readSettings(): Promise<Settings> {
  return { tokens: {}, ...(await readPrivate<Settings>(homePath("settings.json"))) };
}

export async function savedToken(url: string, actor: string): Promise<string | undefined> {
  return (await readSettings()).tokens[serviceKey(url)]?.[actor];
}

async function save(
  url: string,
  tokens: Record<string, string>,
  change: Partial<Settings>,
): Promise<void> {
  const settings = await readSettings();
  const key = serviceKey(url);
  settings.tokens[key] = { ...settings.tokens[key], ...tokens };
  await writePrivate(homePath("settings.json"), { ...settings, ...change });
}

export function saveToken(url: string, actor: string, token: string): Promise<void> {
  return save(url, { [actor]: token }, {});
}

/** Makes this the service that later commands use. */
export function useService(url: string, tokens: Record<string, string>): Promise<void> {
  return save(url, tokens, { url });
}

/** Moves the tokens of a local service that is back on another port. Gives its old addresses. */
export async function moveLocalService(url: string, cliToken: string): Promise<string[]> {
  const settings = await readSettings();
  const { tokens } = settings;
  const old = Object.keys(tokens).filter(
    (key) =>
      key !== url && key.startsWith("http://127.0.0.1:") && tokens[key]?.[LOCAL_AGENT] === cliToken,
  );
  for (const key of old) {
    tokens[url] = { ...tokens[url], ...tokens[key] };
    delete tokens[key];
  }
  if (old.length > 0) await writePrivate(homePath("settings.json"), settings);
  return old;
}
