// Tells whether a page did anything about a turn of the wheel.
import { listen } from "./wire.js";

/** @type {{event?: Event, isAnswered: boolean, observer: MutationObserver} | null} */
let wheelWatch = null;

/** @param {Event} event */
function noteWheel(event) {
  if (wheelWatch && event.type === "wheel") wheelWatch.event = event;
  else if (wheelWatch) wheelWatch.isAnswered = true;
}

/** @param {boolean} isOverCanvas What is drawn there can't be watched. */
export function watchWheel(isOverCanvas) {
  wheelWatch?.observer.disconnect();
  const observer = new MutationObserver(() => {
    observer.disconnect();
    if (wheelWatch) wheelWatch.isAnswered = true;
  });
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  wheelWatch = { isAnswered: isOverCanvas, observer };
  for (const type of ["wheel", "scroll"]) listen(window, type, noteWheel, { capture: true, passive: true });
}

/** Whether the page had the wheel and left everything as it was. */
export function wasWheelIgnored() {
  const seen = wheelWatch;
  wheelWatch = null;
  seen?.observer.disconnect();
  return !!seen?.event && !seen.event.defaultPrevented && !seen.isAnswered;
}
