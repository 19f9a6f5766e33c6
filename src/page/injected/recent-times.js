// Times that the page marks as such and that will read otherwise later, in whatever language: "now", "vor 1 Minute".
import { allElements } from "./css.js";
import { attribute, tagOf } from "./dom.js";
import { oneLine } from "./outcome.js";
import { visibleText } from "./text.js";

const DAY_MS = 86_400_000;

/** Not those that show a mistake. */
export const recentTimes = () =>
  allElements().filter((element) => {
    const age = Date.now() - Date.parse(attribute(element, "datetime") ?? "");
    const isRelative = age > 0 && /relative|ago/.test(tagOf(element));
    if (!(isRelative || Math.abs(age) < DAY_MS) || ["ins", "del"].includes(tagOf(element))) return false;
    const text = oneLine(visibleText(element).body);
    return text && !/Invalid|NaN|undefined/.test(text);
  });
