// All that can be asked of the Library. Each operation is one synchronous transaction.

import { admit, admitRetry, confirmBatch } from "../billing/admission.ts";
import { getSpend } from "../billing/ledger.ts";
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
import { batchRecord, getSnapshot, listSnapshots } from "./batches.ts";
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

  admit,
  admitRetry,
  confirmBatch,
  report: applyReports,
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

type Operation = (context: Context, ...rest: never[]) => unknown;

function outsideImport(operation: Operation): Operation {
  return (context, ...rest) => {
    requireNoImport(context);
    return operation(context, ...rest);
  };
}

export const OPERATIONS = Object.fromEntries(
  Object.entries<Operation>(ALL).map(([name, operation]) => [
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
    ? (...rest: Rest) => Promise<Result>
    : never;
};
