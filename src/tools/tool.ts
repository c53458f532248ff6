import type {
  CallToolResult,
  InputRequiredResult,
  ToolAnnotations,
} from "@modelcontextprotocol/server";
import * as z from "zod";
import type { Batch } from "../client/mod.ts";
import { parse } from "../contract/mod.ts";
import type { ToolEnvironment } from "./environment.ts";

export type Result = CallToolResult | InputRequiredResult;

/** Puts a question to the user. If it gives a result, return that: the host then repeats the call. */
export type Dialog = (
  key: string,
  question: string,
) => Promise<"yes" | "no" | "unanswered" | InputRequiredResult>;

/** One call of a tool. */
export interface ToolCall {
  environment: ToolEnvironment;
  /** Aborts when the caller goes away, or the call's time is up. */
  signal: AbortSignal;
  /** The seconds that can still be spent on waiting. */
  secondsLeft(): number;
  /** Sends progress, and remembers the batch for whatever answer the call ends in. */
  onProgress(batch: Batch): Promise<void>;
  /** Unset if the host cannot ask its user. */
  dialog: Dialog | undefined;
}

export interface Tool {
  name: string;
  description: string;
  annotations: ToolAnnotations;
  jsonSchema(): Record<string, unknown>;
  run(input: Record<string, unknown>, call: ToolCall): Promise<Result>;
}

export function tool<Schema extends z.ZodType>(
  { input, ...about }: Pick<Tool, "name" | "description" | "annotations"> & { input: Schema },
  run: (input: z.output<Schema>, call: ToolCall) => Promise<Result>,
): Tool {
  let jsonSchema: Record<string, unknown> | undefined;
  return {
    ...about,
    jsonSchema() {
      jsonSchema ??= z.toJSONSchema(input, { io: "input" });
      return jsonSchema;
    },
    async run(given, call) {
      // Some hosts make their model fill in every argument, with null or "" for those it does not mean.
      const meant = Object.entries(given).filter(([, value]) => value !== null && value !== "");
      return run(parse(input, Object.fromEntries(meant), "the arguments"), call);
    },
  };
}
