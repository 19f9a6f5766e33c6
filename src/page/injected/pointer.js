// The first step of a click, hover or drag: aims, sets the guard, and says what the pointer will be on.
import { aimAt, isControl } from "./aim.js";
import { describeElement } from "./describe.js";
import { closest, isWithin } from "./dom.js";
import { elementAt } from "./drawn.js";
import { requireOutsideCanvas } from "./fallback.js";
import { armGuard } from "./guard.js";
import { elementOf } from "./refs.js";
import { roleOf } from "./roles.js";
import { isAsSeen } from "./stale-refs.js";
import { shownWithRef } from "./tree.js";

/**
 * @param {Element} element
 * @param {import("./aim.js").Aim} aim
 */
function describeAim(element, { point, surface, isLayer, offset }) {
  const at = offset ? ` at (${offset.x}, ${offset.y})` : "";
  if (isLayer && !isWithin(element, surface))
    return `${describeElement(element)}${at} (${describeElement(surface)} lies over it and took the pointer)`;
  // The reply names the control that takes the press, which may be around the target or fill it.
  const hit = elementAt(point.x, point.y);
  const receiver = (surface === element || isLayer) && hit && closest(hit, isControl);
  const isPart = !roleOf(element) && !shownWithRef.has(element);
  const named = receiver && (isWithin(receiver, element) || isPart) ? receiver : element;
  if (!offset || named === element) return `${describeElement(named)}${at}`;
  return `${describeElement(element)}${at} (on ${describeElement(named)})`;
}

/** @param {import("./aim.js").Needs & {target: import("./refs.js").Target, resumed: boolean}} params */
export function aimPointer(params) {
  const element = elementOf(params.target);
  requireOutsideCanvas(element);
  const aim = aimAt(element, { ...params, mayTurnWheel: true });
  const { point, surface, scrolled, wheel } = aim;
  if (wheel) return { point, scrolled, wheel };
  const isUnchanged = () => !("ref" in params.target) || isAsSeen(element, false);
  armGuard(surface, { isUnchanged, isResumed: params.resumed });
  return { point, scrolled, what: describeAim(element, aim) };
}
