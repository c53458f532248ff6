export { type Delivery, remoteEnvironment, type ToolEnvironment } from "./environment.ts";
export { createToolServer } from "./server.ts";
