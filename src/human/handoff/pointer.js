// Turns a mouse or a finger on the picture into events for the page. A finger taps to click and swipes up or down to
// scroll. It drags if it starts sideways, as on a slider, or after a short hold.

const TAP_SLACK = 8;
const HOLD_MS = 350;
const DOUBLE_CLICK_MS = 400;
const LINE_PIXELS = 30;

/**
 * @param {HTMLCanvasElement} screen
 * @param {object} viewer
 * @param {(event: object) => void} viewer.send
 * @param {(event: PointerEvent) => void} viewer.beforePress
 */
export function connectPointer(screen, { send, beforePress }) {
  /** @type {{start: PointerEvent, last: PointerEvent, mode: "undecided" | "drag" | "scroll", double: boolean} | null} */
  let stroke = null;
  /** @type {PointerEvent | null} */
  let lastClick = null;

  /** @param {MouseEvent} event */
  function placeOf({ clientX, clientY }) {
    const box = screen.getBoundingClientRect();
    return { x: (clientX - box.x) / box.width, y: (clientY - box.y) / box.height };
  }
  /** @type {(one: MouseEvent, other: MouseEvent) => number} */
  const distance = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);

  /** @param {NonNullable<typeof stroke>} current */
  function press(current) {
    current.mode = "drag";
    beforePress(current.start);
    send({ type: "down", ...placeOf(current.start), double: current.double });
  }

  screen.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    screen.setPointerCapture(event.pointerId);
    const double =
      !!lastClick && event.timeStamp - lastClick.timeStamp < DOUBLE_CLICK_MS && distance(event, lastClick) < TAP_SLACK;
    lastClick = double ? null : event;
    stroke = { start: event, last: event, mode: "undecided", double };
    if (event.pointerType !== "touch") press(stroke);
  });

  screen.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    if (stroke?.mode === "undecided") {
      const { start } = stroke;
      if (distance(event, start) < TAP_SLACK) return;
      const sideways = Math.abs(event.clientX - start.clientX) > Math.abs(event.clientY - start.clientY);
      if (sideways || event.timeStamp - start.timeStamp > HOLD_MS) press(stroke);
      else stroke.mode = "scroll";
    }
    if (stroke?.mode === "scroll") {
      const dy = ((stroke.last.clientY - event.clientY) * screen.height) / screen.clientHeight;
      send({ type: "wheel", ...placeOf(stroke.start), dx: 0, dy });
      stroke.last = event;
    } else send({ type: "move", ...placeOf(event) });
  });

  /** @param {PointerEvent} event */
  function endStroke(event) {
    if (!event.isPrimary || !stroke) return;
    // A second finger cancels the first, and the browser zooms.
    if (stroke.mode === "undecided" && event.type === "pointerup") press(stroke);
    if (stroke.mode === "drag") send({ type: "up", double: stroke.double });
    stroke = null;
  }
  screen.addEventListener("pointerup", endStroke);
  screen.addEventListener("pointercancel", endStroke);

  /** @param {WheelEvent} event */
  function turnWheel(event) {
    if (event.ctrlKey) return;
    event.preventDefault();
    const unit = [1, LINE_PIXELS, screen.height][event.deltaMode];
    send({ type: "wheel", ...placeOf(event), dx: event.deltaX * unit, dy: event.deltaY * unit });
  }
  screen.addEventListener("wheel", turnWheel, { passive: false });
  // These would take the focus from the keyboard's field, or open a menu about the picture.
  for (const type of ["mousedown", "contextmenu"]) screen.addEventListener(type, (event) => event.preventDefault());
}
