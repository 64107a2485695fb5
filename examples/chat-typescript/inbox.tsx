import { useEffect } from "react";
import { useInbox } from "rouse-sdk/react";

/** Shows only what needs the user. An applied result just appears in the document, through onChange. */
export function Inbox({ onChange }: { onChange: () => void }) {
  const { badge, items, accept, dismiss } = useInbox();
  useEffect(onChange, [items, onChange]);
  return (
    <section id="inbox">
      <h2>Background work {badge > 0 && <mark>{badge}</mark>}</h2>
      {items.filter((item) => item.status !== "applied").map((item) => (
        <article key={item.id}>
          <p><b>{item.headline}</b> · {item.title} · {item.reasons?.join("; ")}</p>
          {item.status === "held" && <p><q>{item.preview}</q> <button onClick={() => accept(item)}>Accept</button> <button onClick={() => dismiss(item)}>Dismiss</button></p>}
        </article>
      ))}
    </section>
  );
}
