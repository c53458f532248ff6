// What each file in providers/ supplies. Its methods may throw: ember.ts turns that into data.

import type { Settings } from "../contract/mod.ts";
import type { Api } from "./api.ts";
import type { EmberEnv, SettingsEnv } from "./env.ts";
import type { Models } from "./models.ts";
import type { Job, Polled, RateLimit, Searched, Submission, Submitted, Webhook } from "./port.ts";
import type { SettingName } from "./settings.ts";
import type { Shape } from "./shape.ts";
import type { ModelSpec } from "./spec.ts";

/** All that decides a model's input, references apart. */
export interface InputSource {
  submission: Settings & { prompt: string };
  model: ModelSpec;
  shape: Shape;
}

/** A submission, with all that has been worked out about it. */
export interface ProviderContext extends InputSource {
  env: EmberEnv;
  submission: Submission;
  /** Set when the service has a public URL. */
  webhook: string | undefined;
}

/** The one paid call. */
export type Send = () => Promise<Submitted>;

export interface Provider {
  id: string;
  /** It is configured once all the settings of any one of these lists are set. */
  needs: SettingName[][];
  models: Models;
  rateLimit?: RateLimit;
  /** Matches up to the quote that opens a file, in the answer at a job's `links.inline`. */
  inlineOutput?: RegExp;

  /** Unset for a provider that needs no network. */
  connect?(env: SettingsEnv): Api;
  /** The one spelling of an unlisted model's name. Throws if it cannot be a name. */
  spell?(name: string): string;
  /** Why a task cannot run, beyond the reasons that hold for every provider. */
  objection?(model: ModelSpec, references: number): string | undefined;

  /** The input that `prepare` sends, without references. Twins are compared by it. */
  inputOf(source: InputSource): unknown;
  /** Does all the free work, so that only the paid call is left. */
  prepare(context: ProviderContext): Promise<Send>;
  /** This and the rest are unset where the provider has no such thing. */
  poll?(context: ProviderContext, job: Job): Promise<Polled>;
  cancel?(context: ProviderContext, job: Job): Promise<void>;
  search?(context: ProviderContext, sentAt: number): Promise<Searched>;
  readWebhook?(env: SettingsEnv, headers: Headers, body: string): Promise<Webhook>;
}
