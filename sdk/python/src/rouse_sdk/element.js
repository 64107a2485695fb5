// Generated from sdk/typescript by .ci/generate-sdk.

// sdk/typescript/src/inbox.ts
var defaultUrl = "/api/rouse";
var retryMilliseconds = 2e3;
var LiveInbox = class {
  constructor(url = defaultUrl) {
    this.url = url;
  }
  url;
  view = { badge: 0, items: [], connected: false };
  listeners = /* @__PURE__ */ new Set();
  events;
  retry;
  reading = Promise.resolve();
  readingIsQueued = false;
  subscribe = (listener) => {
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
  refresh = () => {
    if (this.readingIsQueued) return this.reading;
    this.readingIsQueued = true;
    return this.reading = this.reading.then(async () => {
      this.readingIsQueued = false;
      try {
        const response = await fetch(`${this.url}?action=inbox`, { signal: AbortSignal.timeout(3e4) });
        if (response.status === 401) this.show({ badge: 0, items: [] });
        if (!response.ok) throw new Error(response.statusText);
        this.show({ ...await response.json(), connected: true });
      } catch {
        this.connectLater();
      }
    });
  };
  /** Applies a held result, in spite of the reasons in this very item and no others. */
  accept = async (item) => {
    await this.act("accept", item);
    if (!this.view.error && this.view.items.some(({ id, status }) => id === item.id && status === "held")) {
      this.show({ error: "It was not applied. See what has changed, and decide again." });
    }
  };
  dismiss = (item) => this.act("dismiss", item);
  cancel = (item) => this.act("cancel", item);
  read = (item) => this.act("read", item);
  async act(action, { id, seen = "" }) {
    const response = await fetch(`${this.url}?${new URLSearchParams({ action, id, seen })}`, { method: "POST" }).catch(() => void 0);
    await this.refresh();
    this.show({ error: response?.ok ? void 0 : "That did not go through. Try again." });
  }
  show(change) {
    this.view = { ...this.view, ...change };
    for (const listener of this.listeners) listener();
  }
  /** A hidden tab holds no connection, since a browser has only six to a site over HTTP/1.1. */
  connect = () => {
    this.disconnect();
    if (document.hidden || this.listeners.size === 0) return;
    this.events = new EventSource(`${this.url}?action=events`);
    this.events.addEventListener("changed", () => void this.refresh());
    this.events.onerror = () => this.connectLater();
  };
  connectLater() {
    this.disconnect();
    this.show({ connected: false });
    this.retry = setTimeout(this.connect, retryMilliseconds * (0.5 + Math.random()));
  }
  disconnect() {
    this.events?.close();
    clearTimeout(this.retry);
  }
};

// sdk/typescript/src/style.ts
var style = `
:host { display: block; font: inherit; overflow-wrap: anywhere;
  --accent: var(--rouse-accent, #1d4ed8); --held: var(--rouse-held, #b45309);
  --line: var(--rouse-line, color-mix(in srgb, currentColor 22%, transparent)); --radius: var(--rouse-radius, 8px); }
[hidden] { display: none !important; }
h2 { display: flex; gap: .5em; align-items: center; margin: 0; font-size: 1em; }
[part=badge] { min-width: 1.5em; border-radius: 1em; background: var(--held); color: #fff; font-size: .85em; line-height: 1.5; text-align: center; }
ul { margin: 0; padding: 0; }
li[part] { list-style: none; margin-top: .5em; padding: .5em .75em; border: 1px solid var(--line); border-radius: var(--radius); }
li[part~=held] { padding: .75em; border-color: var(--held); border-left-width: 4px; background: color-mix(in srgb, var(--held) 8%, transparent); }
li[part~=overtaken], li[part~=cancelled] { border-style: dashed; }
li[part~=failed] strong { color: var(--rouse-failed, #dc2626); }
li:not([part~=held]) { display: grid; grid-template-columns: minmax(0, 1fr) auto; column-gap: .5em; }
li:not([part~=held]) > * { grid-column: 1; }
li:not([part~=held]) > [part=actions] { grid-area: 1 / 2 / span 2; margin: 0; align-items: start; }
strong { display: block; }
p, summary { margin: .25em 0 0; }
[part=reasons] { margin-top: .25em; padding-left: 1.25em; list-style: disc; }
[part=preview] { max-height: 12em; margin: .25em 0 0; padding: .5em; overflow: auto; border: 1px solid var(--line); border-radius: var(--radius); font: inherit; white-space: pre-wrap; }
progress { width: 100%; accent-color: var(--accent); }
[part=actions] { display: flex; flex-wrap: wrap; gap: .5em; margin-top: .5em; }
button { min-height: 2.5em; padding: 0 1em; border: 1px solid var(--line); border-radius: var(--radius); background: none; color: inherit; font: inherit; cursor: pointer; }
button[part~=accept] { border-color: var(--accent); background: var(--accent); color: #fff; }
button[aria-disabled] { opacity: .5; cursor: progress; }
`;

// sdk/typescript/src/element.ts
var labels = { accept: "Accept", dismiss: "Dismiss", cancel: "Cancel", read: "Clear" };
function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
var isUnderWay = (item) => item.status === "queued" || item.status === "running";
function progressOf({ progress, title }) {
  const { done, of } = progress ?? {};
  const amount = typeof done === "number" && typeof of === "number" ? { value: `${done}`, max: `${of}` } : {};
  return [make("progress", { ...amount, "aria-label": title }), ...typeof progress === "string" ? [make("p", {}, progress)] : []];
}
var Base = globalThis.HTMLElement ?? Object;
var RouseInbox = class extends Base {
  inbox;
  unsubscribe;
  wasConnected = false;
  badge = make("span", { part: "badge" });
  heading = make("h2", { part: "heading", tabindex: "-1" }, make("slot", {}, "Background work"), this.badge);
  status = make("p", { part: "status", role: "status" });
  list = make("ul", { part: "list" });
  /** A card is made again only if its item has changed, so that focus and selection stay. */
  cards = /* @__PURE__ */ new Map();
  connectedCallback() {
    const root = this.shadowRoot ?? this.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(style);
    root.adoptedStyleSheets = [sheet];
    root.replaceChildren(this.heading, this.status, this.list);
    const inbox = this.inbox = new LiveInbox(this.getAttribute("src") ?? void 0);
    this.unsubscribe = inbox.subscribe(() => this.render(inbox));
    this.badge.hidden = true;
  }
  disconnectedCallback() {
    this.unsubscribe?.();
  }
  /** Reads the inbox again. Call it after a change to your own state. */
  async refresh() {
    await this.inbox?.refresh();
  }
  render(inbox) {
    const { badge, items, connected, error } = inbox.view;
    const hadFocus = this.shadowRoot?.activeElement;
    this.wasConnected ||= connected;
    this.badge.hidden = badge === 0;
    this.badge.textContent = `${badge}`;
    const waiting = badge === 1 ? "One result waits for you." : badge > 1 ? `${badge} results wait for you.` : "";
    const status = connected ? error ?? (items.length > 0 ? waiting : "Nothing for now.") : this.wasConnected ? "Reconnecting\u2026" : "Connecting\u2026";
    if (this.status.textContent !== status) this.status.textContent = status;
    const earlier = this.cards;
    this.cards = /* @__PURE__ */ new Map();
    for (const item of items) {
      const made = JSON.stringify({ ...item, progress: void 0 });
      const known = earlier.get(item.id);
      const shown = known?.made === made ? known : { made, ...this.card(inbox, item) };
      if (item.status === "running") shown.progress.replaceChildren(...progressOf(item));
      this.cards.set(item.id, shown);
    }
    for (const [id, { card }] of earlier) if (this.cards.get(id)?.card !== card) card.remove();
    [...this.cards.values()].forEach(({ card }, i) => {
      if (this.list.children[i] !== card) this.list.insertBefore(card, this.list.children[i] ?? null);
    });
    if (hadFocus && !this.shadowRoot?.activeElement) this.heading.focus();
    if (connected) this.dispatchEvent(new CustomEvent("rouse-change", { detail: inbox.view, bubbles: true }));
  }
  card(inbox, item) {
    const progress = make("div", { part: "progress" });
    const card = make("li", { part: `item ${item.status}` }, make("strong", { part: "headline" }, item.headline), make("p", { part: "title" }, item.title), progress);
    if (item.reasons) card.append(make("ul", { part: "reasons", "aria-label": "What has changed" }, ...item.reasons.map((reason) => make("li", {}, reason))));
    if (item.preview && item.status !== "applied") {
      const preview = make("pre", { part: "preview", tabindex: "0" }, item.preview);
      card.append(item.status === "held" || item.status === "ready" ? preview : make("details", {}, make("summary", {}, "Show the result"), preview));
    }
    const actions = item.status === "held" ? ["accept", "dismiss"] : isUnderWay(item) ? ["cancel"] : ["read"];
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
};
if (globalThis.customElements && !customElements.get("rouse-inbox")) customElements.define("rouse-inbox", RouseInbox);
export {
  RouseInbox
};
