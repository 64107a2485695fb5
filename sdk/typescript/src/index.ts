export { RouseError, type Settings } from "./client.js";
export { Conflict, Final, type Context, type Job, type JobDefinition, type StartOptions } from "./job.js";
export type { Handler, HandlerOptions, Wake } from "./handler.js";
export { Rouse } from "./rouse.js";
export type { Inbox, InboxItem, Notice, Task } from "./types.js";
