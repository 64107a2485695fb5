import { useCallback, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import type { Document, Message } from "./data.ts";
import { Inbox } from "./inbox.tsx";

type View = { documents: Document[]; messages: Message[] };

function Chat() {
  const [view, setView] = useState<View>({ documents: [], messages: [] });
  const call = useCallback((name: string, body: object = {}) => {
    fetch(`/api/${name}`, { method: "POST", body: JSON.stringify(body) }).then((response) => response.json()).then(setView, console.warn);
  }, []);
  const reload = useCallback(() => call("view"), [call]);
  useEffect(reload, [reload]);
  const open = view.documents.find((document) => document.open);
  return (
    <main>
      <select id="doc" aria-label="Document" value={open?.name} onChange={({ target }) => call("edit", { doc: target.value })}>
        {view.documents.map(({ name }) => <option key={name}>{name}</option>)}
      </select>
      <textarea id="text" aria-label="Text" key={`${open?.name} ${open?.text}`} defaultValue={open?.text} rows={4} style={{ width: "100%" }}
        onBlur={({ target }) => target.value !== open?.text && call("edit", { doc: open?.name, text: target.value })} />
      <div id="messages">{view.messages.map(({ role, content }, i) => <p key={i}><b>{role}:</b> {content}</p>)}</div>
      <form action={(form) => call("chat", { text: form.get("ask") })}>
        <input id="ask" name="ask" aria-label="Message" /> <button>Send</button>
      </form>
      <Inbox onChange={reload} />
    </main>
  );
}

createRoot(document.getElementById("app") as HTMLElement).render(<Chat />);
