// The viewer: draws the page's pictures, and sends the person's input back in order.
import { connectChooser } from "./chooser.js";
import { keepFocus } from "./focus.js";
import { connectKeyboard } from "./keyboard.js";
import { connectPointer } from "./pointer.js";

/** @typedef {{origin: string, kind: string, message: string, text: string}} PageDialog */
/** @typedef {{tabs: string[], current: number, dialog: PageDialog | null, secondsLeft: number}} Status */

const MOST_EVENTS_A_REQUEST = 100;
const NARROW_SCREEN = 700;
const NOTICE_MS = 4000;
const NEXT_DIALOG_MS = 2000;

const base = location.pathname.replace(/\/$/, "");
/** @type {(id: string) => any} */
const part = (id) => document.getElementById(id);
const texts = /** @type {Record<string, string>} */ (part("viewer").dataset);
const screen = /** @type {HTMLCanvasElement} */ (part("screen"));

/** @type {any[]} */
const waiting = [];
let sending = Promise.resolve();
/** @type {EventSource | null} */
let source = null;
let isOver = false;
let failures = 0;
let endsAt = 0;
let drawn = 0;
let shownTab = "";
/** As the server last told it. @type {PageDialog | null} */
let pageDialog = null;
let shownDialog = "null";
let isFitted = innerWidth < NARROW_SCREEN;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let noticeTimer;

/**
 * @param {string} text
 * @param {boolean} [lasts]
 */
function notify(text, lasts) {
  clearTimeout(noticeTimer);
  part("notice").textContent = text;
  if (!lasts) noticeTimer = setTimeout(() => (part("notice").textContent = ""), NOTICE_MS);
}

/** @param {string} outcome The id of what to say. */
function finish(outcome) {
  if (isOver) return;
  isOver = true;
  source?.close();
  for (const id of ["dialog", "chooser"]) part(id).close();
  part("viewer").hidden = true;
  part(outcome).hidden = false;
  part(outcome).focus();
}

/**
 * @param {string} path
 * @param {object} body
 */
async function post(path, body) {
  const response = await fetch(`${base}/${path}`, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw response;
  return response.json();
}

/** @type {import("./chooser.js").Choice[] | undefined} */
let heldChoices;

/** One request at a time keeps the order. What comes meanwhile goes together. @param {any} event */
function send(event) {
  const last = waiting.at(-1);
  if (event.type === "text" && last?.type === "text") last.text += event.text;
  else if (event.type === "wheel" && last?.type === "wheel") {
    Object.assign(last, event, { dx: last.dx + event.dx, dy: last.dy + event.dy });
  } else if (event.type === "move" && last?.type === "move") Object.assign(last, event);
  else waiting.push(event);
  sending = sending.then(async () => {
    const events = waiting.splice(0, MOST_EVENTS_A_REQUEST);
    if (!events.length || isOver) return;
    try {
      const { choices, withheldForm } = await post("input", { events });
      if (withheldForm) notify(texts.withheldForm);
      const presses = events.filter(({ type }) => type === "down" || type === "up");
      if (choices || presses.some(({ type }) => type === "down")) heldChoices = choices;
      // The list waits for the release, which could close it again. A later press has closed it already.
      if (presses.at(-1)?.type === "up") {
        if (heldChoices && !waiting.some(({ type }) => type === "down")) offerChoices(heldChoices);
        heldChoices = undefined;
      }
    } catch {
      // What was typed next must not land wherever the caret happens to be.
      waiting.length = 0;
      failures++;
      // It stays, since a person who types a password may be looking at their keys.
      notify(texts.notSent, true);
    }
  });
}

/** @param {PageDialog | null} dialog */
function showDialog(dialog) {
  pageDialog = dialog;
  if (JSON.stringify(dialog) === shownDialog) return;
  shownDialog = JSON.stringify(dialog);
  if (!dialog) return part("dialog").close();
  part("dialog-origin").textContent = dialog.origin;
  part("dialog-message").textContent = dialog.kind === "beforeunload" ? texts.leave : dialog.message;
  Object.assign(part("dialog-text"), { hidden: dialog.kind !== "prompt", value: dialog.text });
  part("dialog-cancel").hidden = dialog.kind === "alert";
  if (!part("dialog").open) part("dialog").showModal();
}

/** It closes at once, or it would swallow the next click and keys. @param {boolean} accept */
async function answerDialog(accept) {
  const answered = pageDialog;
  shownDialog = "";
  part("dialog").close();
  send({ type: "dialog", accept, text: part("dialog-text").value });
  await sending;
  // With no new status since, the answer was lost or the next dialog looks the same.
  setTimeout(() => isOver || pageDialog !== answered || showDialog(answered), NEXT_DIALOG_MS);
}

function fit() {
  part("fit").ariaPressed = String(isFitted);
  const { clientWidth: width, clientHeight: height } = part("stage");
  send(isFitted ? { type: "fit", width, height } : { type: "unfit" });
}

/** @param {Status} status */
function showStatus({ tabs, current, dialog, secondsLeft }) {
  const origin = tabs[current] ?? texts.noPage;
  part("origin").textContent = origin;
  part("insecure").hidden = !origin.startsWith("http:");
  part("tabs").replaceChildren(...tabs.map((each, index) => new Option(`${index + 1}. ${each}`)));
  Object.assign(part("tabs"), { hidden: tabs.length < 2, selectedIndex: current });
  if (shownTab !== `${current}/${tabs.length}` && !dialog) {
    shownTab = `${current}/${tabs.length}`;
    if (isFitted) fit();
  }
  endsAt = Date.now() + secondsLeft * 1000;
  showTime();
  showDialog(dialog);
}

function showTime() {
  const seconds = Math.max(0, Math.round((endsAt - Date.now()) / 1000));
  if (endsAt) part("time").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** @param {MessageEvent} event */
async function draw({ data, lastEventId }) {
  const seen = Number(lastEventId);
  const image = Object.assign(new Image(), { src: data });
  try {
    await image.decode();
    if (seen < drawn) return;
    drawn = seen;
    if (screen.width !== image.width || screen.height !== image.height) {
      Object.assign(screen, { width: image.width, height: image.height });
    }
    screen.getContext("2d")?.drawImage(image, 0, 0);
    screen.hidden = false;
    part("connecting").hidden = true;
  } finally {
    post("input", { seen }).catch(() => {});
  }
}

/** While the person is in another app, to fetch a code, no pictures are taken. */
function listen() {
  source?.close();
  if (isOver || document.hidden) return;
  const events = (source = new EventSource(`${base}/events`));
  events.addEventListener("open", () => notify(""));
  events.addEventListener("status", ({ data }) => showStatus(JSON.parse(data)));
  events.addEventListener("frame", draw);
  events.addEventListener("ended", ({ data }) => finish(JSON.parse(data) === "done" ? "finished" : "ended"));
  events.addEventListener("replaced", () => finish("replaced"));
  events.addEventListener("error", () =>
    events.readyState === EventSource.CLOSED ? finish("ended") : notify(texts.reconnecting, true),
  );
}

const offerChoices = connectChooser(part("chooser"), part("choices"), (index) => send({ type: "choose", index }));
const focusKeys = keepFocus(part("keys"));
const startAfresh = connectKeyboard(part("keys"), {
  send,
  showComposing: (text) => notify(text, true),
  leave: () => part("done").focus(),
});
connectPointer(screen, {
  send,
  beforePress({ pointerType }) {
    startAfresh();
    if (part("notice").textContent === texts.notSent) notify("");
    if (pointerType !== "touch") focusKeys();
  },
});

part("back").onclick = () => send({ type: "back" });
part("reload").onclick = () => send({ type: "reload" });
part("tabs").onchange = () => send({ type: "tab", index: part("tabs").selectedIndex });
part("keyboard").onclick = () => {
  // A phone's keyboard that was put away comes back only with a new focus.
  part("keys").blur();
  focusKeys();
};
part("paste").onclick = async () => {
  startAfresh();
  const text = await navigator.clipboard?.readText().catch(() => "");
  if (text) send({ type: "paste", text });
  else notify(texts.noClipboard);
};
part("fit").onclick = () => {
  isFitted = !isFitted;
  fit();
};
part("dialog-cancel").onclick = () => answerDialog(false);
part("dialog").oncancel = part("dialog").onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  answerDialog(event.type === "submit");
};
part("done").onclick = async () => {
  part("done").disabled = true;
  const failuresBefore = failures;
  startAfresh();
  await sending;
  try {
    if (failures > failuresBefore) throw new Error("the last input was lost");
    const { unsaved } = await post("done", {});
    part("unsaved").textContent = unsaved ?? "";
    finish("finished");
  } catch (failure) {
    if (failure instanceof Response && failure.status === 410) return finish("ended");
    part("done").disabled = false;
    notify(texts.notSent);
  }
};
document.addEventListener("visibilitychange", listen);
setInterval(showTime, 1000);
listen();
