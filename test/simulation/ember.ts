// The Ember port over the fake providers and bucket, taking the same steps as the real one.

import { Outage } from "./network.ts";
import { MODELS } from "./provider.ts";

const orElse = (type) => (error) => {
  if (error instanceof Outage) return { type, reason: "No answer." };
  throw error;
};

export function emberFor(life, provider, bucket) {
  const ask = (work) => provider.ask(life, work);

  async function keep(file, costUsd) {
    await bucket.ask(life, () => bucket.originals.set(file.id, file));
    return { type: "stored", files: [file], costUsd };
  }

  async function alreadyKept(submission) {
    const find = () => bucket.originals.get(provider.jobs.get(submission.id)?.file.id);
    const file = await bucket.ask(life, find);
    return file && { type: "stored", files: [file] };
  }

  async function send(submission) {
    const submit = (answer, fail) => provider.submit(submission, answer, fail);
    const status = await provider.carry(life, submit, { mayRepeat: false });
    if (status.type !== "finished") return status;
    return keep(provider.jobs.get(submission.id).file, status.costUsd);
  }

  async function prepare(submission) {
    await ask(() => {});
    return { type: "ready", seeded: true, send: () => send(submission).catch(orElse("unknown")) };
  }

  async function search(submission) {
    const status = await alreadyKept(submission);
    if (status) return { type: "match", status, detail: "In storage." };
    if (MODELS[submission.model].isSearchable) return ask(() => provider.search(submission));
    return { type: "unsearchable", detail: "No history." };
  }

  async function copy(submission) {
    const file = await ask(() => provider.download(submission)).catch(() => undefined);
    if (file) return keep(file);
    return (await alreadyKept(submission)) ?? { type: "transient_error", reason: "No download." };
  }

  async function cancel(submission) {
    await ask(() => provider.cancel(submission));
    return { type: "asked" };
  }

  const poll = (submission) => ask(() => provider.poll(submission));
  const free = (step) => (submission) => step(submission).catch(orElse("transient_error"));
  return {
    prepare: free(prepare),
    poll: free(poll),
    search: free(search),
    copy: free(copy),
    cancel: free(cancel),
  };
}
