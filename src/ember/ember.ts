// Ember over any provider: the steps that they share. What a provider throws is returned as data.

import { isRefusal, messageOf } from "../contract/mod.ts";
import { lookUp } from "./catalogue.ts";
import { type EmberEnv, quoted, urlSetting } from "./env.ts";
import { seedOf } from "./input.ts";
import { download, storedOutputs } from "./outputs.ts";
import type {
  Ember,
  Job,
  Polled,
  Prepared,
  Searched,
  Stored,
  Submission,
  TransientError,
} from "./port.ts";
import type { Provider, ProviderContext, Send } from "./provider.ts";
import { checkRunnable } from "./quoter.ts";
import { shapeOf } from "./shape.ts";

/** Room for a provider's quoted words, and for our remedy after them. */
const REASON_CHARACTERS = 700;

function reasonOf(env: EmberEnv, error: unknown): string {
  return quoted(env, messageOf(error), REASON_CHARACTERS);
}

function sendOnce(env: EmberEnv, send: Send): Send {
  let outcome: ReturnType<Send> | undefined;
  return () => {
    outcome ??= send().catch((error) => ({ type: "unknown", reason: reasonOf(env, error) }));
    return outcome;
  };
}

async function prepare(provider: Provider, context: ProviderContext): Promise<Prepared> {
  const { env, submission, model } = context;
  // The settings may have changed since the quote.
  checkRunnable(env, { provider, model }, { kind: submission.kind, tasks: [submission] });
  const api = provider.connect?.(env);
  await api?.reach();
  const send = await provider.prepare(context);
  // Scaling references can take long enough for the first answer to go stale.
  if (submission.references.length > 0) await api?.reach();
  return { type: "ready", seeded: seedOf(context) !== undefined, send: sendOnce(env, send) };
}

async function poll(provider: Provider, context: ProviderContext, job: Job): Promise<Polled> {
  // A synchronous provider has a job only where its answer was a link.
  return provider.poll ? provider.poll(context, job) : { type: "finished", job };
}

async function search(
  provider: Provider,
  context: ProviderContext,
  sentAt: number,
): Promise<Searched> {
  const files = await storedOutputs(context);
  if (files.length > 0) {
    const detail = "This attempt's output had already reached storage.";
    return { type: "match", status: { type: "stored", files }, detail };
  }
  if (provider.search) return provider.search(context, sentAt);
  const detail =
    `No output of this attempt is in storage, and ${provider.id} has no history to search. ` +
    "Its usage page may show whether the attempt was billed.";
  return { type: "unsearchable", detail };
}

async function copy(provider: Provider, context: ProviderContext, job: Job): Promise<Stored> {
  const api = provider.connect?.(context.env);
  if (!api) throw new Error(`${provider.id} has nothing to download`);
  try {
    return { type: "stored", files: await download(api, context, job, provider.inlineOutput) };
  } catch (error) {
    // Links expire, and the provider may have newer ones.
    const latest = await poll(provider, context, job).catch(() => undefined);
    if (latest?.type === "finished" && sourcesOf(latest.job) !== sourcesOf(job)) {
      return {
        type: "stored",
        files: await download(api, context, latest.job, provider.inlineOutput),
      };
    }
    // An earlier copy may have reached R2 just before a crash. Part of one will do once the rest is gone.
    const files = await storedOutputs(context);
    const isGone = latest?.type === "erased" || latest?.type === "denied";
    if (files.length >= (isGone ? 1 : (job.outputs?.length ?? 1))) return { type: "stored", files };
    throw latest?.type === "erased"
      ? new Error(`${api.access.title} has erased the output`)
      : error;
  }
}

const sourcesOf = ({ outputs, links }: Job) => JSON.stringify([outputs, links?.inline]);

export function createEmber(env: EmberEnv): Ember {
  async function run<T>(
    submission: Submission,
    step: (provider: Provider, context: ProviderContext) => Promise<T>,
  ) {
    const { provider, model } = lookUp(env, submission.model, submission.kind);
    const publicUrl = provider.readWebhook && urlSetting(env, "AVATARS_PUBLIC_URL");
    const webhook = publicUrl && publicUrl + submission.webhookPath;
    return step(provider, { env, submission, model, shape: shapeOf(model, submission), webhook });
  }
  const transientError = (error: unknown): TransientError => ({
    type: "transient_error",
    reason: reasonOf(env, error),
  });
  const unprepared = (error: unknown): Prepared =>
    isRefusal(error)
      ? { type: "refused", failure: { code: error.code, message: error.reason } }
      : transientError(error);

  return {
    prepare: (submission) => run(submission, prepare).catch(unprepared),
    poll: (submission, job) =>
      run(submission, (provider, context) => poll(provider, context, job)).catch(transientError),
    copy: (submission, job) =>
      run(submission, (provider, context) => copy(provider, context, job)).catch(transientError),
    search: (submission, sentAt) =>
      run(submission, (provider, context) => search(provider, context, sentAt)).catch(
        transientError,
      ),
    cancel: (submission, job) =>
      run(submission, async (provider, context) => {
        await provider.cancel?.(context, job);
        return { type: "asked" } as const;
      }).catch(transientError),
  };
}
