import type { components } from "./wire.js";

export type Wire = components["schemas"];
export type Task = Wire["Task"];
export type Notice = Wire["Notice"];
export type Inbox = Wire["Inbox"] & { items: InboxItem[] };
export type InboxItem = Wire["InboxItem"];
export type Awaitable<T> = T | Promise<T>;
export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
