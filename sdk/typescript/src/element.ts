import { LiveInbox, type InboxItem } from "./inbox.js";
import { style } from "./style.js";

type Action = "accept" | "dismiss" | "cancel" | "read";
const labels: Record<Action, string> = { accept: "Accept", dismiss: "Dismiss", cancel: "Cancel", read: "Clear" };

/** Strings become text nodes, so nothing that a user or a job wrote is ever read as HTML. */
function make<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Record<string, string>, ...children: (Node | string)[]): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const isUnderWay = (item: InboxItem) => item.status === "queued" || item.status === "running";

function progressOf({ progress, title }: InboxItem): Node[] {
  const { done, of } = (progress ?? {}) as { done?: unknown; of?: unknown };
  const amount: Record<string, string> = typeof done === "number" && typeof of === "number" ? { value: `${done}`, max: `${of}` } : {};
  return [make("progress", { ...amount, "aria-label": title }), ...(typeof progress === "string" ? [make("p", {}, progress)] : [])];
}

// A server that renders the page has no elements, and may import this file all the same.
const Base = globalThis.HTMLElement ?? Object;

/** `<rouse-inbox src="/api/rouse">`. It sends the event `rouse-change`, with the inbox as its detail, each time that it has read that. */
export class RouseInbox extends Base {
  private inbox?: LiveInbox;
  private unsubscribe?: () => void;
  private wasConnected = false;
  private readonly badge = make("span", { part: "badge" });
  private readonly heading = make("h2", { part: "heading", tabindex: "-1" }, make("slot", {}, "Background work"), this.badge);
  private readonly status = make("p", { part: "status", role: "status" });
  private readonly list = make("ul", { part: "list" });
  /** A card is made again only if its item has changed, so that focus and selection stay. */
  private cards = new Map<string, { made: string; card: HTMLElement; progress: HTMLElement }>();

  connectedCallback(): void {
    const root = this.shadowRoot ?? this.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(style);
    root.adoptedStyleSheets = [sheet];
    root.replaceChildren(this.heading, this.status, this.list);
    const inbox = (this.inbox = new LiveInbox(this.getAttribute("src") ?? undefined));
    this.unsubscribe = inbox.subscribe(() => this.render(inbox));
    this.badge.hidden = true;
  }

  disconnectedCallback(): void {
    this.unsubscribe?.();
  }

  /** Reads the inbox again. Call it after a change to your own state. */
  async refresh(): Promise<void> {
    await this.inbox?.refresh();
  }

  private render(inbox: LiveInbox): void {
    const { badge, items, connected, error } = inbox.view;
    const hadFocus = this.shadowRoot?.activeElement;
    this.wasConnected ||= connected;
    this.badge.hidden = badge === 0;
    this.badge.textContent = `${badge}`;
    const waiting = badge === 1 ? "One result waits for you." : badge > 1 ? `${badge} results wait for you.` : "";
    const status = connected ? (error ?? (items.length > 0 ? waiting : "Nothing for now.")) : this.wasConnected ? "Reconnecting…" : "Connecting…";
    if (this.status.textContent !== status) this.status.textContent = status;

    const earlier = this.cards;
    this.cards = new Map();
    for (const item of items) {
      const made = JSON.stringify({ ...item, progress: undefined });
      const known = earlier.get(item.id);
      const shown = known?.made === made ? known : { made, ...this.card(inbox, item) };
      if (item.status === "running") shown.progress.replaceChildren(...progressOf(item));
      this.cards.set(item.id, shown);
    }
    for (const [id, { card }] of earlier) if (this.cards.get(id)?.card !== card) card.remove();
    [...this.cards.values()].forEach(({ card }, i) => {
      if (this.list.children[i] !== card) this.list.insertBefore(card, this.list.children[i] ?? null);
    });
    // Focus does not go to the next Accept, which a key that is still down would press unseen.
    if (hadFocus && !this.shadowRoot?.activeElement) this.heading.focus();
    if (connected) this.dispatchEvent(new CustomEvent("rouse-change", { detail: inbox.view, bubbles: true }));
  }

  private card(inbox: LiveInbox, item: InboxItem): { card: HTMLElement; progress: HTMLElement } {
    const progress = make("div", { part: "progress" });
    const card = make("li", { part: `item ${item.status}` }, make("strong", { part: "headline" }, item.headline), make("p", { part: "title" }, item.title), progress);
    if (item.reasons) card.append(make("ul", { part: "reasons", "aria-label": "What has changed" }, ...item.reasons.map((reason) => make("li", {}, reason))));
    if (item.preview && item.status !== "applied") {
      const preview = make("pre", { part: "preview", tabindex: "0" }, item.preview);
      card.append(item.status === "held" || item.status === "ready" ? preview : make("details", {}, make("summary", {}, "Show the result"), preview));
    }
    const actions: Action[] = item.status === "held" ? ["accept", "dismiss"] : isUnderWay(item) ? ["cancel"] : ["read"];
    const buttons = actions.map((action) => {
      const button = make("button", { part: `button ${action}`, "aria-label": `${labels[action]}: ${item.title}` }, labels[action]);
      button.onclick = async () => {
        if (button.ariaDisabled) return;
        for (const each of buttons) each.ariaDisabled = "true";
        await inbox[action](item);
        for (const each of buttons) each.ariaDisabled = null;
      };
      return button;
    });
    card.append(make("div", { part: "actions" }, ...buttons));
    return { card, progress };
  }
}

if (globalThis.customElements && !customElements.get("rouse-inbox")) customElements.define("rouse-inbox", RouseInbox);
