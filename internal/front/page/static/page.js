// The server renders every page. This keeps it fresh, posts its forms, and adds keys.
import { dropBlanks, isBeingRead, keepingPlace, morph } from "./morph.js";

const seenInterval = Number(document.getElementById("main").dataset.interval ?? 1000);
const unseenInterval = 10000;
const toastTime = 5000;
const undoTime = 4000;
// A click this soon after a button came or moved, or what it acts on changed, was aimed at what was there before.
const glanceTime = 700;

const byId = (id) => document.getElementById(id);
const posted = () => [...document.querySelectorAll("form[method=post]")];
const busy = new Set();
const proof = byId("proof").content;
let timer, toastTimer, newsShown, latest = 0;
// settleUndo ends the wait of the dismissal that can still be undone. It is given whether to send it.
let settleUndo = () => {};

// ask fails unless the answer is the worker's. While that is down, another program may have its port.
async function ask(address, options) {
  const response = await fetch(address, { ...options, redirect: "error" });
  if (response.headers.get("Rouse-Proof") !== proof) throw new Error("not the worker");
  // A new worker serves the page under a new name, and loading the page leads there.
  if (response.status === 410) location.reload();
  return response;
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  const unseen = document.hidden;
  let fresh;
  try {
    const response = await ask(location.href, { headers: { "Rouse-Refresh": newsShown ?? "-", ...(unseen && { "Rouse-Unseen": "1" }) } });
    fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    // Said below, as for an answer that is not a page.
  }
  if (turn !== latest) return;
  const live = fresh?.getElementById("live");
  byId("offline").hidden = Boolean(live);
  if (live && !unseen) newsShown = fresh.getElementById("main").dataset.news;
  if (live) draw(fresh, live);
  timer = setTimeout(refresh, document.hidden ? unseenInterval : seenInterval);
}

function draw(fresh, live) {
  const focused = document.activeElement;
  const focusedTask = focused.closest("[data-task]")?.id;
  const before = offers();
  document.title = fresh.title;
  dropBlanks(fresh);
  keepingPlace(() => morph(byId("live"), live));
  markPaused();
  for (const [id, now] of offers()) {
    if (before.get(id) !== now) hold(id, new Promise((done) => setTimeout(done, glanceTime)));
  }
  markBusy();
  if (focusedTask && document.activeElement !== focused) {
    (focused.isConnected ? focused : byId(focusedTask))?.focus({ preventScroll: true });
  }
}

// offers says, for each form, in which place it stands and what it acts on.
function offers() {
  return new Map(posted().map((form, place) => [form.id, `${place} ${new URLSearchParams(new FormData(form))}`]));
}

// hold keeps a form from being sent until a promise settles.
async function hold(id, until) {
  const claim = { id };
  busy.add(claim);
  markBusy();
  await until;
  busy.delete(claim);
  markBusy();
}

// markPaused shows on a job's output that it no longer follows the job.
function markPaused() {
  for (const box of document.querySelectorAll(".follows")) {
    box.classList.toggle("paused", isBeingRead(box) && box.matches(".behind, .running *"));
  }
}

function markBusy() {
  for (const form of posted()) {
    form.querySelector("button").ariaDisabled = [...busy].some(({ id }) => id === form.id) ? "true" : null;
  }
}

async function post(form) {
  const toast = byId("toast");
  let said = "The worker did not answer.", ok = false;
  try {
    const response = await ask(form.action, { method: "POST", keepalive: form.hasAttribute("data-undo"), body: new URLSearchParams(new FormData(form)) });
    [said, ok] = [await response.text(), response.ok];
  } catch {
    // The default sentence says it.
  }
  await refresh();
  toast.textContent = said;
  toast.classList.toggle("alarm", !ok);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), toastTime);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.querySelector("button").ariaDisabled) return;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  if (form.hasAttribute("data-decides")) decide(form);
  else hold(form.id, post(form));
});

// decide sends an accept or a dismissal, and moves the focus to the next result that waits.
async function decide(form) {
  const card = form.closest("[data-task]");
  const waiting = [...document.querySelectorAll("[data-task]:has([data-decides])")].map(({ id }) => id);
  const place = waiting.indexOf(card.id);
  const hadFocus = card.contains(document.activeElement);
  const sent = (async () => {
    if (form.hasAttribute("data-undo") && !(await notUndone(hadFocus))) return false;
    await post(form);
    return true;
  })();
  for (const { id } of card.querySelectorAll("[data-decides]")) hold(id, sent);
  const wasSent = await sent;
  // The person may have gone on to another task meanwhile.
  if (!hadFocus || ![undefined, card.id].includes(document.activeElement.closest("[data-task], #undo:not([hidden])")?.id)) return;
  const order = wasSent ? [card.id, ...waiting.slice(place + 1), ...waiting.slice(0, place)] : [card.id];
  order.map(byId).find((next) => next?.querySelector("[data-decides]"))?.focus();
}

// notUndone gives a moment in which to take a dismissal back. Another dismissal, or leaving the page, ends it.
async function notUndone(takeFocus) {
  settleUndo(true);
  await Promise.resolve();
  const undo = byId("undo");
  undo.hidden = false;
  if (takeFocus) undo.querySelector("button").focus();
  const send = await new Promise((settle) => {
    settleUndo = settle;
    setTimeout(settle, undoTime, true);
  });
  undo.hidden = true;
  return send;
}

byId("undo").querySelector("button").addEventListener("click", (event) => event.detail > 1 || settleUndo(false));
addEventListener("pagehide", () => settleUndo(true));

document.addEventListener("click", ({ target }) => {
  if (!target.matches(".resume")) return;
  getSelection().removeAllRanges();
  target.previousElementSibling.scrollTop = 0;
  refresh();
});

// The second click of a double click would hit whichever button has moved into the place of the first.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post]")) event.preventDefault();
});

document.addEventListener("scroll", markPaused, true);
document.addEventListener("selectionchange", markPaused);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  const tasks = [...document.querySelectorAll("[data-task]")];
  const current = document.activeElement.closest("[data-task]");
  const step = (by) => tasks[current ? tasks.indexOf(current) + by : 0]?.focus();
  if (event.key === "j") step(1);
  if (event.key === "k") step(-1);
  if (event.key === "Enter" && event.target === current) current.querySelector(".title").click();
  const mark = !event.repeat && [...(current?.querySelectorAll("[data-key]") ?? [])].find((form) => form.dataset.key === event.key);
  if (mark) {
    // A key acts on the task that has the focus, wherever that has moved to.
    hold(mark.id, post(mark));
    step(1);
  }
});

document.addEventListener("visibilitychange", refresh);
dropBlanks(document);
byId("here")?.scrollIntoView({ block: "center" });
document.querySelector("#hits [aria-current]")?.scrollIntoView({ block: "nearest" });
// It is the first refresh of a task's own page that marks its result as read.
timer = setTimeout(refresh, byId("main").dataset.news ? 0 : seenInterval);
