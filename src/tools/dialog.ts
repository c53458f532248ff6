// Putting a question to the user, where the host can.

import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  inputRequired,
  inputResponse,
  type McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Dialog } from "./tool.ts";

type Reply = { action: string; content?: Record<string, unknown> };

const YES_OR_NO = {
  type: "object",
  properties: { confirm: { type: "boolean", title: "Spend this", default: true } },
} as const;

function meaningOf({ action, content }: Reply): "yes" | "no" | "unanswered" {
  if (action === "cancel") return "unanswered";
  return action === "accept" && content?.confirm !== false ? "yes" : "no";
}

/** Undefined if this host cannot ask. */
export function dialogOf(
  { server }: McpServer,
  { mcpReq }: ServerContext,
  msLeft: () => number,
): Dialog | undefined {
  // Since 2026 each request says what its host can do; before, the connection did.
  const envelope: Record<string, ClientCapabilities | undefined> | undefined = mcpReq.envelope;
  const capabilities = envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities();
  if (!capabilities?.elicitation) return undefined;
  return async (key, question) => {
    const request = { message: question, requestedSchema: YES_OR_NO };
    // Before 2026 a server asks in the middle of a call, whose time runs on meanwhile.
    if (!envelope) {
      return mcpReq.elicitInput(request, { timeout: msLeft() }).then(meaningOf, () => "unanswered");
    }
    const response = inputResponse(mcpReq.inputResponses, key);
    if (response.kind === "elicit") return meaningOf(response);
    return inputRequired({ inputRequests: { [key]: inputRequired.elicit(request) } });
  };
}
