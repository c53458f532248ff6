import {
  McpServer,
  type ServerContext,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import { version } from "../../package.json";
import { AvatarsError, type Batch } from "../client/mod.ts";
import { messageOf, unfinished } from "../contract/mod.ts";
import { SECOND, systemClock } from "../time.ts";
import { dialogOf } from "./dialog.ts";
import type { ToolEnvironment } from "./environment.ts";
import { generationTool } from "./generation.ts";
import { LIBRARY_TOOLS } from "./library.ts";
import { errorResult } from "./results.ts";
import type { Result, Tool, ToolCall } from "./tool.ts";

/** Hosts give up at 60 s. Waiting ends first, then previews, and then the call answers regardless. */
const WAIT_MS = 36 * SECOND;
const WORK_MS = 41 * SECOND;
const ANSWER_MS = 43 * SECOND;

const toolsWhere = (hasDisk: boolean) => [
  generationTool("image", hasDisk),
  generationTool("video", hasDisk),
  ...LIBRARY_TOOLS,
];
const LOCAL_TOOLS = toolsWhere(true);
const REMOTE_TOOLS = toolsWhere(false);

/** Shows the schema but lets everything through: a tool words its own refusal of bad arguments. */
function unchecked({ jsonSchema }: Tool): StandardSchemaWithJSON<Record<string, unknown>> {
  const validate = (value: unknown) => ({ value: (value ?? {}) as Record<string, unknown> });
  return {
    "~standard": {
      version: 1,
      vendor: "avatars",
      validate,
      jsonSchema: { input: jsonSchema, output: jsonSchema },
    },
  };
}

function failure(thrown: unknown, timeUp: AbortSignal, latest: Batch | undefined): AvatarsError {
  if (thrown instanceof AvatarsError) return thrown;
  if (!timeUp.aborted) {
    return new AvatarsError("unavailable", `The tool failed: ${messageOf(thrown)}.`);
  }
  if (!latest) return new AvatarsError("unavailable", "Avatars did not answer in time.");
  const { code, reason, details } = unfinished(latest);
  return new AvatarsError(
    code,
    `${reason} Call again with action: "status", batch_id: "${latest.id}".`,
    details,
  );
}

async function answerCall(
  server: McpServer,
  environment: ToolEnvironment,
  tool: Tool,
  input: Record<string, unknown>,
  context: ServerContext,
): Promise<Result> {
  const { mcpReq } = context;
  const startedAt = Date.now();
  const msLeft = () => Math.max(0, startedAt + WAIT_MS - Date.now());
  const timeUp = AbortSignal.timeout(WORK_MS);
  const signal = AbortSignal.any([mcpReq.signal, timeUp]);
  let latest: Batch | undefined;
  let progress = 0;
  const call: ToolCall = {
    environment,
    signal,
    secondsLeft: () => msLeft() / SECOND,
    dialog: dialogOf(server, context, msLeft),
    async onProgress(batch) {
      latest = batch;
      const progressToken = mcpReq._meta?.progressToken;
      if (progressToken === undefined) return;
      const params = {
        progressToken,
        progress: ++progress,
        message: `Batch ${batch.id} is ${batch.state}.`,
      };
      // A caller that has gone away must not stop the work of saving its picture.
      await mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
    },
  };
  const refusal = (thrown: unknown) => {
    const error = failure(thrown, timeUp, latest);
    const batch = error.details.batch ?? latest;
    return errorResult(tool.name, error, environment.avatars.url, batch && { batch, files: [] });
  };
  const answered = new AbortController();
  return Promise.race([
    tool.run(input, call).catch(refusal),
    systemClock.sleep(ANSWER_MS, answered.signal).then(refusal),
  ]).finally(() => answered.abort());
}

export function createToolServer(environment: ToolEnvironment): McpServer {
  const server = new McpServer({ name: "avatars", version });
  for (const tool of environment.hasDisk ? LOCAL_TOOLS : REMOTE_TOOLS) {
    const { name, description, annotations } = tool;
    server.registerTool(
      name,
      { description, annotations, inputSchema: unchecked(tool) },
      (input, context) => answerCall(server, environment, tool, input, context),
    );
  }
  return server;
}
