export const ENDED = ["succeeded", "failed", "cancelled"];
export const UNRESOLVED = ["uncertain", "copy_failed", "history_missing"];
export const AT_REST = [...ENDED, ...UNRESOLVED];

export const attemptsIn = ({ progress }) => [...progress.earlier, progress.current];

/** Reads the batches' disks, and matches their attempts with the providers' jobs. */
export class Records {
  constructor(service) {
    this.service = service;
  }

  batch(id) {
    return this.service.batchHosts.get(id)?.disk.stored;
  }

  task(batchId, taskId) {
    return this.batch(batchId)?.tasks?.find(({ spec }) => spec.id === taskId);
  }

  /** Every attempt, as `{ header, task, attempt, job }`. */
  attempts(batchIds = [...this.service.batchHosts.keys()]) {
    return batchIds.flatMap((id) => {
      const { header, tasks = [] } = this.batch(id) ?? {};
      return tasks.flatMap((task) =>
        attemptsIn(task).map((attempt) => ({ header, task, attempt, job: this.jobOf(attempt) })),
      );
    });
  }

  jobOf({ secret }) {
    for (const job of this.service.provider.jobs.values()) {
      if (job.submission.webhookPath.endsWith(`/${secret}`)) return job;
    }
  }

  /** What the Library has set aside or booked for an attempt. */
  ledgerEntry({ task, attempt }) {
    return this.service.libraryHost.disk.read(
      "SELECT day, reserved FROM ledger JOIN tasks ON seq = task_seq WHERE id = ? AND attempt = ?",
      task.spec.id,
      attempt.number,
    )[0];
  }
}
