"use client";

import { useMemo, useSyncExternalStore } from "react";
import { defaultUrl, LiveInbox, type InboxView } from "./inbox.js";

export type { InboxItem } from "./inbox.js";

const inboxes = new Map<string, LiveInbox>();
const onServer: InboxView = { badge: 0, items: [], connected: false };

/** Returns the signed-in user's inbox, and renders again when it changes. All who use one address share a connection. */
export function useInbox(url = defaultUrl): InboxView & Pick<LiveInbox, "accept" | "dismiss" | "cancel" | "read" | "refresh"> {
  const inbox = useMemo(() => {
    const shared = inboxes.get(url) ?? new LiveInbox(url);
    inboxes.set(url, shared);
    return shared;
  }, [url]);
  const view = useSyncExternalStore(inbox.subscribe, () => inbox.view, () => onServer);
  const { accept, dismiss, cancel, read, refresh } = inbox;
  return { ...view, accept, dismiss, cancel, read, refresh };
}
