// Which of a document's frames may offer tools through WebMCP.
import { allElements } from "./css.js";
import { attribute } from "./dom.js";
import { isFrame } from "./drawn.js";
import { handleOf } from "./refs.js";

/** One of another origin, such as an advertisement, needs the permissions policy `tools`. @param {Element} frame */
const mayOfferTools = (frame) =>
  !!(/** @type {HTMLIFrameElement} */ (frame).contentDocument) ||
  /(^|;)\s*tools(?=\s|;|$)(?!\s+'(none|self)'\s*(;|$))/.test(attribute(frame, "allow") ?? "");

export const framesWithTools = () => allElements().filter((each) => isFrame(each) && mayOfferTools(each)).map(handleOf);
