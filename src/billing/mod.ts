// One intent, one bill. The whole rule is in this folder, and every surface only shows what it
// decides. Read it in this order:
//
//   admission.ts    The one way to spend money. It asks the next five, in turn:
//   request-ids.ts    Has this request id been used?
//   twins.ts          Has the same picture been asked for under another id?
//   outputs.ts        Is another picture on its way to the same file?
//   unseen.ts         Has the caller missed the ending of an earlier batch?
//   plans.ts          Must somebody agree to the price first?
//   joint-plans.ts  The same for many requests with one total, and quotes.
//   ledger.ts       Reserves each attempt's price within the budget. cost.ts says how much.
//   attempts.ts     What becomes of an attempt, from queued to its ending.
//   actions.ts      Who may then confirm, reconcile, retry or cancel it.
//
// A function that takes a `Context` runs inside one transaction of the Library. The others are pure,
// and Batch objects use them too.

export {
  actionsFor,
  decideCancel,
  decideRetry,
  mayTakeAgain,
  needsReconciling,
  type Role,
} from "./actions.ts";
export { type Admission, admit, admitRetry, repeat } from "./admission.ts";
export {
  admitPlannedRequest,
  cancelJointPlan,
  nextPlannedRequests,
  planJointly,
  quote,
} from "./joint-plans.ts";
export { markSaved } from "./outputs.ts";
export { confirmPlan, dropPlannedRequest, noteDialogShown } from "./plans.ts";
export {
  inRequestOrder,
  type RequestRecord,
  requestKey,
  requireSameRequest,
} from "./request-ids.ts";
export { clearNamed, markSeen, unseenBatches, type Waits } from "./unseen.ts";
