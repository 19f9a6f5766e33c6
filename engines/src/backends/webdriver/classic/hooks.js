/* exported installHooks */

/**
 * Goes into every document as soon as it is seen. It runs calls, and notes what classic WebDriver has no event for.
 *
 * @param {string} key The property of `document` that holds the hooks.
 * @param {number} id Tells this document from the next.
 * @returns {boolean} False if this document had its hooks already.
 */
function installHooks(key, id) {
  if (key in document) return false;
  /** The longest that one command waits for a promise, in milliseconds. */
  const LONGEST_WAIT = 100;
  const KEPT_OUTCOMES = 20;
  /** Invisible, and known to `dialogs.rs`. */
  const SEPARATOR = "\u2063";
  const { setTimeout, clearTimeout } = window;
  const counts = { departures: 0, traversals: 0, choosers: 0, downloads: 0 };
  /** @type {Map<number, {outcome: unknown, onEnd?: () => void}>} */
  const calls = new Map();
  /** @type {HTMLInputElement | undefined} */
  let chooser;
  let link = "";
  let downloadName = "";

  /** @type {(owner: any, name: string, around: (proceed: Function, self: any, args: any[]) => unknown) => void} */
  const wrap = (owner, name, around) => {
    if (owner[name]) owner[name] = new Proxy(owner[name], { apply: around });
  };

  // A driver shows only a dialog's text, so the rest is put there too.
  for (const kind of ["alert", "confirm", "prompt"]) {
    wrap(window, kind, (open, _, [message = "", preset = ""]) =>
      open.call(window, [`${message}`, kind, kind === "prompt" ? `${preset}` : ""].join(SEPARATOR), preset),
    );
  }

  /**
   * @param {any} element What was clicked.
   * @returns {boolean} True where the browser would show a file chooser, which no command could answer.
   */
  function notePress(element) {
    if (element?.localName === "a" && element.href) {
      link = `${element.href}`;
      if (element.hasAttribute("download")) {
        downloadName = element.download || link.split("/").pop();
        counts.downloads++;
      }
    }
    if (element?.localName !== "input" || element.type !== "file" || element.disabled) return false;
    chooser = element;
    counts.choosers++;
    return true;
  }
  addEventListener("click", (event) => {
    if (!event.defaultPrevented && event.composedPath().some(notePress)) event.preventDefault();
  });
  wrap(HTMLElement.prototype, "click", (click, element) => {
    if (element.isConnected || !notePress(element)) click.call(element);
  });
  wrap(HTMLInputElement.prototype, "showPicker", (show, input) => void (notePress(input) || show.call(input)));
  addEventListener("submit", () => (link = ""), true);
  addEventListener("beforeunload", () => void counts.departures++, true);
  addEventListener("popstate", () => void counts.traversals++, true);
  // A driver moves the focus to each frame that it looks into, which is none of the page's business.
  for (const type of ["focus", "blur"]) {
    addEventListener(type, (event) => event.target === window && event.stopImmediatePropagation(), true);
  }
  // A driver's input can't finish a native drag, which would then hold the pointer for good.
  addEventListener("dragstart", (event) => event.isTrusted && event.preventDefault(), true);

  /** Half a surrogate pair would be written as an escape that the server's parser refuses. @param {any} value */
  const wellFormed = (value) => (typeof value === "string" ? value.toWellFormed() : (value ?? null));

  /** @param {unknown} outcome */
  function report(outcome) {
    const url = document.documentURI;
    const text = /^(https?|file|data|blob):/.test(url) ? "" : (document.body?.textContent ?? "").trim().slice(0, 200);
    const { readyState } = document;
    const texts = { text: wellFormed(text), link, downloadName: wellFormed(downloadName) };
    return { document: id, url, readyState, counts, ...texts, outcome };
  }

  /** @type {(ticket: number, work: (argument: string) => any, argument: string) => void} */
  function begin(ticket, work, argument) {
    /** @type {{outcome: unknown, onEnd?: () => void}} */
    const call = { outcome: "pending" };
    calls.set(ticket, call);
    (async () => {
      try {
        const result = work(argument);
        call.outcome = { value: wellFormed(typeof result?.then === "function" ? await result : result) };
      } catch (thrown) {
        call.outcome = { thrown: wellFormed(String(thrown)) };
      }
      call.onEnd?.();
    })();
  }

  /**
   * Starts a call, or goes on waiting for it.
   * @param {{document?: number, ticket: number, argument: string}} request
   * @param {(report: object) => void} answer
   * @param {(argument: string) => unknown} work
   */
  function run({ document: meant, ticket, argument }, answer, work) {
    if (meant !== id) return answer(report(null));
    if (!calls.has(ticket)) begin(ticket, work, argument);
    const call = /** @type {{outcome: unknown, onEnd?: () => void}} */ (calls.get(ticket));
    // A dialog takes the place of an answer, which is then asked for again. So outcomes are kept for a while.
    const ended = [...calls].filter(([other, { outcome }]) => other !== ticket && outcome !== "pending");
    for (const [other] of ended.slice(0, -KEPT_OUTCOMES)) calls.delete(other);
    if (call.outcome !== "pending") return answer(report(call.outcome));
    const end = () => {
      clearTimeout(timer);
      call.onEnd = undefined;
      answer(report(call.outcome));
    };
    const timer = setTimeout(end, LONGEST_WAIT);
    call.onEnd = end;
  }

  return Reflect.defineProperty(document, key, { value: { run, chooser: () => chooser } });
}
