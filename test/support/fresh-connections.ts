// The runtime closes a used connection after 5 s without a request. On a busy machine it can stall
// for that long, and then closes one on which a request is already waiting. Avatars' client sends
// again, but plain `fetch` and the MCP clients do not, so in tests no connection is used twice.

import { Agent, setGlobalDispatcher } from "undici";

setGlobalDispatcher(new Agent({ pipelining: 0 }));
