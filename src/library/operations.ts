// All that can be asked of the Library. Each operation is one synchronous transaction.

import {
  admitRetry,
  cancelJointPlan,
  noteDialogShown,
  planJointly,
  quote,
  repeat,
  type Waits,
} from "../billing/mod.ts";
import {
  agentWithToken,
  changeActor,
  createActor,
  listActors,
  revokeActor,
  rotateToken,
} from "./actors.ts";
import { getAsset, getFile, getLineage } from "./assets.ts";
import { beginExport, endExport, exportedPage, unfiledAmong } from "./backup-export.ts";
import {
  beginImport,
  finishImport,
  importRows,
  requireImport,
  requireNoImport,
} from "./backup-import.ts";
import {
  admitWithTurn,
  confirmBatch,
  getSnapshot,
  reportAndRead,
  takeReceipt,
} from "./batch-operations.ts";
import { batchRecord, listSnapshots } from "./batches.ts";
import type { Context } from "./context.ts";
import { deleteAsset } from "./deletion.ts";
import { fileUpload } from "./filing.ts";
import { getPackage, listPackages, publishPackage } from "./packages.ts";
import { setProtection } from "./protection.ts";
import {
  findPublishedReference,
  getPublication,
  listPublications,
  listVersions,
  publish,
  rollBack,
  unpublish,
} from "./publications.ts";
import { applyReports } from "./reports.ts";
import { searchAssets } from "./search.ts";
import { getSoul, listSouls, putSoul, requireSoul } from "./souls.ts";
import { getSpend } from "./spend.ts";

/** These can change what is public, so they answer only once R2 agrees. */
export const PUBLIC_OPERATIONS = {
  fileUpload,
  setProtection,
  deleteAsset,
  putSoul,
  publish,
  publishPackage,
  rollBack,
  unpublish,
  finishImport,
};

/** A second run of these would answer otherwise than the first: "taken", "nothing is published". */
export const UNREPEATABLE_OPERATIONS = {
  createActor,
  rotateToken,
  unpublish,
  deleteAsset,
  setProtection,
};

/** The Library adds their last argument, having asked the Batch objects who is still waiting. */
export const ADMISSIONS = { admit: admitWithTurn, planJointly };

/** All that a Library does while an import is half done. */
const DURING_IMPORT = {
  beginImport,
  requireImport,
  importRows,
  finishImport,

  agentWithToken,
  listActors,
  createActor,
  changeActor,
  rotateToken,
  revokeActor,
};

const ALL = {
  ...PUBLIC_OPERATIONS,
  ...DURING_IMPORT,

  ...ADMISSIONS,
  repeat,
  quote,
  admitRetry,
  confirmBatch,
  noteDialogShown,
  cancelJointPlan,
  takeReceipt,
  report: applyReports,
  reportAndRead,
  batchRecord,
  getSnapshot,
  listSnapshots,
  getSpend,

  getAsset,
  getFile,
  getLineage,
  searchAssets,
  getSoul,
  requireSoul,
  listSouls,
  getPackage,
  listPackages,
  getPublication,
  listPublications,
  listVersions,
  findPublishedReference,

  beginExport,
  exportedPage,
  endExport,
  unfiledAmong,
};

export type Operation = (context: Context, ...rest: unknown[]) => unknown;

function outsideImport(operation: Operation): Operation {
  return (context, ...rest) => {
    requireNoImport(context);
    return operation(context, ...rest);
  };
}

export const OPERATIONS = Object.fromEntries(
  (Object.entries(ALL) as [string, Operation][]).map(([name, operation]) => [
    name,
    name in DURING_IMPORT ? operation : outsideImport(operation),
  ]),
);

type Operations = typeof ALL;

export type LibraryOperations = {
  [Name in keyof Operations]: Operations[Name] extends (
    context: Context,
    ...rest: infer Rest
  ) => infer Result
    ? (...rest: Rest extends [...infer Given, Waits] ? Given : Rest) => Promise<Result>
    : never;
};
