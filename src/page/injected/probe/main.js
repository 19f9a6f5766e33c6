// The probe: the small script in the page's own world. It reports the timers, requests, listeners and closed shadow
// roots that an isolated world can't see, and runs the agent's own scripts.
import { trackAnimations } from "./animations.js";
import { trackBlockingCalls } from "./blocking.js";
import { dispatch, listenForPointing, receive, receiveNode, send, wire } from "../wire.js";
import { keepChooserShut, servePicker, trackChoosers } from "./choosers.js";
import { serveDrops } from "./drops.js";
import { reportMessage, reviewChanges, trackChanges } from "./changes.js";
import { fingerprint, hasPendingSave, trackEdits } from "./idle-timers.js";
import { findIndicator } from "./indicators.js";
import { trackParts } from "./parts.js";
import { trackNavigations } from "./navigations.js";
import { reportPressables, trackElements } from "./elements.js";
import { limitFloods } from "./floods.js";
import { defineProperty } from "./hook.js";
import { reportInternals, trackInternals } from "./internals.js";
import { isExpecting, timeOfLastInput, trackOutlook } from "./outlook.js";
import { preventPrompts } from "./prompts.js";
import { trackTasks, watchForQuiet } from "./quiet.js";
import { reportAwaited, trackEventSources, trackFetch } from "./requests.js";
import { trackServices } from "./services.js";
import { isTicking, trackTimers } from "./timers.js";
import { describeThrown, writeValue } from "./values.js";

const { parse } = JSON;

/**
 * Answers with `=` and the value, or `!` and what was thrown.
 * @param {(element: Element | undefined) => Promise<unknown>} script
 * @param {boolean} withElement
 */
async function runScript(script, withElement) {
  try {
    const element = (withElement && wire.pointedAt) || undefined;
    const value = await script(element);
    return `=${writeValue(typeof value === "function" ? await value(element) : value)}`;
  } catch (thrown) {
    return `!${describeThrown(thrown)}`;
  }
}

/** @param {Node} node */
function connectToAgent(node) {
  wire.node = node;
  receive("pressables?", reportPressables);
  receive("internals?", reportInternals);
  receive("awaited?", (since) => reportAwaited(+since));
  // A spinner that input brought stands for a job, which may well be watched by a poll.
  const showsJob = () => timeOfLastInput() > 0 && !!findIndicator(timeOfLastInput());
  receive("expecting?", (within) => (isExpecting(+within) || showsJob()) && send("expecting"));
  receive("ticking?", () => isTicking() && send("ticking"));
  receive("keep chooser shut", keepChooserShut);
  receive("serve picker", servePicker);
  serveDrops();
  receive("listen for pointing", () => listenForPointing(window));
  receive("quiet?", (text) => watchForQuiet(parse(text), (outcome) => send("quiet", outcome)));
  receive("indicator?", (since) => send("indicator", findIndicator(+since)?.kind));
  receive("saving?", () => hasPendingSave() && send("maySave", "true"));
  receive("fingerprint", (text) => (fingerprint.value = text));
  receive("review?", reviewChanges);
  receive("message", reportMessage);
  send("connected");
}

// A frame's first blank document hands its window, hooks and all, to the next one.
if (!(`${KEY}probe` in window)) {
  defineProperty(window, `${KEY}probe`, { value: runScript });
  trackBlockingCalls();
  trackTimers();
  trackOutlook();
  trackFetch();
  trackEventSources();
  trackServices();
  trackTasks();
  trackAnimations();
  trackChanges();
  trackParts();
  trackEdits();
  trackNavigations();
  trackElements();
  trackInternals();
  trackChoosers();
  limitFloods();
  preventPrompts();
  receiveNode(window, `${KEY}wire`, connectToAgent);
  dispatch(window, new CustomEvent(`${KEY}wire?`));
}
