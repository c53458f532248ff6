/** Each fault's usual probability, at each chance that it has. */
export const FAULTS = {
  // Whenever an object has written something.
  crashBeforeCommit: 0.025,
  crashAfterCommit: 0.025,
  // At each alarm.
  alarmLate: 0.05,
  // At each call: between objects, to R2, to a provider, and each webhook.
  callLost: 0.03,
  answerLost: 0.03,
  callSlow: 0.04,
  callLandsAfterTimeout: 0.03,
  callRepeated: 0.04,
  // At each caller's act: the Library's index answers before the request's own object.
  flood: 0.05,
  // Between callers' acts.
  libraryOutage: 0.04,
  bucketOutage: 0.06,
  providerOutage: 0.05,
  restart: 0.06,
  blackout: 0.02,
  // At each paid call.
  throttled: 0.1,
  throttledForMinutes: 0.02,
  refused: 0.12,
  paidAnswerLost: 0.25,
  // For each job.
  jobFails: 0.15,
  jobStuck: 0.002,
  jobListedLate: 0.4,
  jobDeniedAtFirst: 0.1,
  jobForgotten: 0.06,
  outputUnreachable: 0.15,
  outputErased: 0.1,
};

/** A seed has some faults off and some doubled: a rare path needs one fault often and another never. */
export function mixOfFaults(random) {
  return Object.fromEntries(
    Object.entries(FAULTS).map(([name, usual]) => [name, usual * random.pick([0, 1, 1, 2])]),
  );
}
