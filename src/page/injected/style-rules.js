// The few rules of a style sheet that tell what no computed style does. A sheet has thousands, and is read once.

const TELLING_SELECTOR = /:(before|after|hover)\b/;

/** @typedef {{selector: string, style: {content: string, cssText: string}}} StyleRule */

/** @type {WeakMap<CSSStyleSheet, {count: number, rules: StyleRule[]}>} */
const rulesBySheet = new WeakMap();
/** A sheet from another origin can't be read. Empty elements are where its words would matter most. */
const UNREADABLE_RULES = [{ selector: ":empty::before", style: { content: '"unknown"', cssText: "" } }];

/**
 * @param {CSSRuleList} rules
 * @param {string} parent The selector that these rules are nested in.
 * @param {StyleRule[]} found
 */
function collectRules(rules, parent, found) {
  for (let i = 0, count = rules.length; i < count; i++) {
    const rule = /** @type {any} */ (rules[i]);
    /** @type {string} */
    let selector = rule.selectorText ?? parent;
    if (selector.includes("&"))
      selector = selector.replaceAll("&", /[\s,>+~]/.test(parent) ? `:is(${parent})` : parent);
    if (TELLING_SELECTOR.test(selector) && rule.style) found.push({ selector, style: rule.style });
    const nested = rule.cssRules;
    if (nested?.length) collectRules(nested, selector, found);
    else if (!nested && rule.styleSheet) for (const each of tellingRulesOf(rule.styleSheet)) found.push(each);
  }
}

/**
 * The rules for `::before`, `::after` and `:hover`. It is the same list for as long as the sheet has as many rules.
 * @param {CSSStyleSheet} sheet
 * @returns {StyleRule[]}
 */
function tellingRulesOf(sheet) {
  let all;
  try {
    all = sheet.cssRules;
  } catch {
    return UNREADABLE_RULES;
  }
  let known = rulesBySheet.get(sheet);
  if (known?.count !== all.length) {
    rulesBySheet.set(sheet, (known = { count: all.length, rules: [] }));
    collectRules(all, "*", known.rules);
  }
  return known.rules;
}

/**
 * Makes a function that gives what `derive` makes of a sheet's telling rules, and remembers it.
 * @template T
 * @param {(rule: StyleRule) => T[]} derive
 * @returns {(sheet: CSSStyleSheet) => T[]}
 */
export function derivedFromRules(derive) {
  /** @type {WeakMap<StyleRule[], T[]>} */
  const known = new WeakMap();
  return (sheet) => {
    const rules = tellingRulesOf(sheet);
    if (!known.has(rules)) known.set(rules, rules.flatMap(derive));
    return known.get(rules) ?? [];
  };
}
