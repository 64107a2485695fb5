// The server renders every page. This keeps it fresh, posts its forms, and adds keys.
import { dropBlanks, morph } from "./morph.js";

const seenInterval = 1000;
const unseenInterval = 10000;
const toastTime = 5000;
// A click this soon after a decision's buttons came or moved, or its reasons changed, was aimed at what was there before.
const glanceTime = 700;

const byId = (id) => document.getElementById(id);
const busy = new Set();
let timer, toastTimer, latest = 0;

async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  let fresh;
  try {
    const response = await fetch(location.href, { headers: document.hidden ? { "Rouse-Unseen": "1" } : {} });
    fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    // Said below, as for an answer that is not a page.
  }
  if (turn !== latest) return;
  const live = fresh?.getElementById("live");
  byId("offline").hidden = Boolean(live);
  if (live) draw(fresh, live);
  timer = setTimeout(refresh, document.hidden ? unseenInterval : seenInterval);
}

function draw(fresh, live) {
  const focused = document.activeElement;
  const focusedTask = focused.closest("[data-task]")?.id;
  const before = offers();
  document.title = fresh.title;
  dropBlanks(fresh);
  morph(byId("live"), live);
  for (const [id, now] of offers()) {
    if (before.get(id) !== now) hold(id, new Promise((done) => setTimeout(done, glanceTime)));
  }
  markBusy();
  if (focusedTask && document.activeElement !== focused) {
    (focused.isConnected ? focused : byId(focusedTask))?.focus({ preventScroll: true });
  }
}

// offers says, for each form that decides on a result, in which place it stands and for which reasons.
function offers() {
  const forms = [...document.querySelectorAll(".card.waiting form")];
  return new Map(forms.map((form, place) => [form.id, place + form.parentNode.querySelector("[name=reasons]").value]));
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

function markBusy() {
  for (const form of document.forms) {
    form.querySelector("button").ariaDisabled = [...busy].some(({ id }) => id === form.id) ? "true" : null;
  }
}

async function post(form) {
  const toast = byId("toast");
  let said = "The worker did not answer.", ok = false;
  try {
    const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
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
  event.preventDefault();
  if (form.querySelector("button").ariaDisabled) return;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  hold(form.id, post(form));
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const tasks = [...document.querySelectorAll("[data-task]")];
  const current = document.activeElement.closest("[data-task]");
  const step = (by) => tasks[current ? tasks.indexOf(current) + by : 0]?.focus();
  if (event.key === "j") step(1);
  if (event.key === "k") step(-1);
  if (event.key === "Enter" && event.target === current) current.querySelector(".title").click();
  const read = event.key === "r" && current?.querySelector("[data-key=r]");
  if (read) {
    read.requestSubmit();
    step(1);
  }
});

document.addEventListener("visibilitychange", refresh);
dropBlanks(document);
timer = setTimeout(refresh, seenInterval);
