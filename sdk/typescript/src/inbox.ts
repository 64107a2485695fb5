import type { Inbox, InboxItem } from "./types.js";

export type { InboxItem };

export interface InboxView extends Inbox {
  /** It is false until the first reading, and while the connection is lost. */
  connected: boolean;
  /** Why the last action did not work. */
  error?: string;
}

export const defaultUrl = "/api/rouse";
const retryMilliseconds = 2000;

/** The signed-in user's inbox, which stays up to date for as long as anyone subscribes. */
export class LiveInbox {
  view: InboxView = { badge: 0, items: [], connected: false };
  private readonly listeners = new Set<() => void>();
  private events?: EventSource;
  private retry?: ReturnType<typeof setTimeout>;
  private reading: Promise<void> = Promise.resolve();
  private readingIsQueued = false;

  constructor(private readonly url = defaultUrl) {}

  subscribe = (listener: () => void): (() => void) => {
    if (this.listeners.add(listener).size === 1) {
      document.addEventListener("visibilitychange", this.connect);
      this.connect();
    }
    return () => {
      if (this.listeners.delete(listener) && this.listeners.size === 0) {
        document.removeEventListener("visibilitychange", this.connect);
        this.disconnect();
      }
    };
  };

  /** Reads the inbox again. Call it after a change to your own state, of which Rouse sends no event. */
  refresh = (): Promise<void> => {
    if (this.readingIsQueued) return this.reading;
    this.readingIsQueued = true;
    // One reading at a time, so that an old answer never replaces a newer one.
    return (this.reading = this.reading.then(async () => {
      this.readingIsQueued = false;
      try {
        const response = await fetch(`${this.url}?action=inbox`, { signal: AbortSignal.timeout(30_000) });
        // Whoever has signed out is shown nothing of theirs.
        if (response.status === 401) this.show({ badge: 0, items: [] });
        if (!response.ok) throw new Error(response.statusText);
        this.show({ ...((await response.json()) as Inbox), connected: true });
      } catch {
        this.connectLater();
      }
    }));
  };

  /** Applies a held result, in spite of the reasons in this very item and no others. */
  accept = async (item: InboxItem): Promise<void> => {
    await this.act("accept", item);
    if (!this.view.error && this.view.items.some(({ id, status }) => id === item.id && status === "held")) {
      this.show({ error: "It was not applied. See what has changed, and decide again." });
    }
  };
  dismiss = (item: InboxItem): Promise<void> => this.act("dismiss", item);
  cancel = (item: InboxItem): Promise<void> => this.act("cancel", item);
  read = (item: InboxItem): Promise<void> => this.act("read", item);

  private async act(action: string, { id, seen = "" }: InboxItem): Promise<void> {
    const response = await fetch(`${this.url}?${new URLSearchParams({ action, id, seen })}`, { method: "POST" }).catch(() => undefined);
    await this.refresh();
    this.show({ error: response?.ok ? undefined : "That did not go through. Try again." });
  }

  private show(change: Partial<InboxView>): void {
    this.view = { ...this.view, ...change };
    for (const listener of this.listeners) listener();
  }

  /** A hidden tab holds no connection, since a browser has only six to a site over HTTP/1.1. */
  private connect = (): void => {
    this.disconnect();
    if (document.hidden || this.listeners.size === 0) return;
    this.events = new EventSource(`${this.url}?action=events`);
    this.events.addEventListener("changed", () => void this.refresh());
    // EventSource would give up for good on an error's status, as a proxy sends during a deploy.
    this.events.onerror = () => this.connectLater();
  };

  private connectLater(): void {
    this.disconnect();
    this.show({ connected: false });
    this.retry = setTimeout(this.connect, retryMilliseconds * (0.5 + Math.random()));
  }

  private disconnect(): void {
    this.events?.close();
    clearTimeout(this.retry);
  }
}
