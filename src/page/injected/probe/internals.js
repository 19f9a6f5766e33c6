// Reports the role and states that a custom element gives itself through `ElementInternals`, which no attribute shows.
import { isConnected } from "../dom.js";
import { pointAt, send } from "../wire.js";
import { deref, observe, observeSetter, stringify, weakGet, weakSet } from "./hook.js";

const ARIA_PROPERTIES =
  `role ariaChecked ariaCurrent ariaDisabled ariaExpanded ariaHasPopup ariaHidden ariaInvalid ariaLabel
  ariaLevel ariaModal ariaPlaceholder ariaPressed ariaReadOnly ariaSelected ariaValueNow ariaValueText`.split(/\s+/);
const { setPrototypeOf } = Reflect;

/** @typedef {{owner: WeakRef<Element>, attributes: Record<string, string | null>, changed: boolean}} Semantics */

/** @type {WeakMap<ElementInternals, Semantics>} */
const semanticsByInternals = new WeakMap();
/** @type {Semantics[]} */
let changedSemantics = [];

/** Points out each element whose semantics changed since the last time, if it is in the document by now. */
export function reportInternals() {
  const waiting = changedSemantics;
  changedSemantics = [];
  for (let i = 0; i < waiting.length; i++) {
    const element = deref(waiting[i].owner);
    if (element && isConnected(element)) {
      waiting[i].changed = false;
      pointAt(element);
      send("internals", stringify(waiting[i].attributes));
    } else if (element) changedSemantics[changedSemantics.length] = waiting[i];
  }
}

export function trackInternals() {
  observe(HTMLElement.prototype, "attachInternals", (element, _, internals) => {
    const attributes = {};
    setPrototypeOf(attributes, null);
    weakSet(semanticsByInternals, internals, { owner: new WeakRef(element), attributes, changed: false });
  });
  for (const property of ARIA_PROPERTIES) {
    const name = property.replace("aria", "aria-").toLowerCase();
    observeSetter(ElementInternals.prototype, property, (internals) => {
      const semantics = weakGet(semanticsByInternals, internals);
      if (!semantics) return;
      semantics.attributes[name] = internals[property];
      if (!semantics.changed) changedSemantics[changedSemantics.length] = semantics;
      semantics.changed = true;
    });
  }
}
