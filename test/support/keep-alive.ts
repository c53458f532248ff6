// The runtime closes a connection that has been idle for 5 s, and `fetch` reuses one for up to 4 s.
// A busy test process can stall for the second between, and then writes to a closed connection.

import { Agent, setGlobalDispatcher } from "undici";

setGlobalDispatcher(new Agent({ keepAliveTimeout: 500 }));
