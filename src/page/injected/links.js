// The links that a crawl may follow. Those of closed menus count too.
import { allElements } from "./css.js";
import { attribute, doc, matches, textContentOf } from "./dom.js";
import { nameOf } from "./names.js";
import { oneLine } from "./outcome.js";

const MOST_LINKS = 5000;
/** A script turns a click on these into a request of another kind, or asks first. */
const ACTS =
  "[download], [role=button], [data-method], [data-turbo-method], [data-confirm], [data-turbo-confirm], [hx-post], [hx-delete]";

/** Each one's address and its words. */
export function pageLinks() {
  const links = allElements().filter((element) => matches(element, `:is(a, area)[href]:not(${ACTS})`));
  const described = links.slice(0, MOST_LINKS).map((link) => {
    const words = `${nameOf(link, "link")} ${attribute(link, "title") ?? ""} ${textContentOf(link)}`;
    return [attribute(link, "href"), oneLine(words).slice(0, 200)];
  });
  return { base: doc.baseURI, links: described };
}
