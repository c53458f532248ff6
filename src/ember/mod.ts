// Ember owns provider keys, provider calls and provider history. It has no route.

import { providerNamed } from "./catalogue.ts";
import type { RateLimit } from "./port.ts";

export { listModels } from "./catalogue.ts";
export { createEmber } from "./ember.ts";
export type { EmberEnv } from "./env.ts";
export { checkProviders } from "./health.ts";
export type * from "./port.ts";
export { createInputComparer, createQuoter } from "./quoter.ts";
export { readWebhook } from "./webhooks.ts";

export function rateLimitOf(provider: string): RateLimit {
  return providerNamed(provider)?.rateLimit ?? {};
}
