// The pages under test, on loopback. The same port is the peers' proxy, and refuses whatever is meant for elsewhere.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

export const MANUAL = "/usr/share/doc/python3/html";
export const BIG_PAGE = "/library/stdtypes.html";

/** @type {Record<string, string>} */
const OWN_PAGES = {
  "/shop.html": join(import.meta.dirname, "../fixtures/hard/shop.html"),
  "/checkout.html": join(import.meta.dirname, "checkout.html"),
};
/** @type {Record<string, string>} */
const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};

// Revise changes every 20th paragraph, so that the changes grow with the page. Count changes one line.
const BUTTONS = `<button id="count">Count</button><p id="tally">Counted 0</p>
<button id="revise">Revise</button><p id="revision">Revision 0</p>
<script>
let [counts, revisions] = [0, 0];
count.onclick = () => (tally.textContent = "Counted " + ++counts);
revise.onclick = () => {
  revision.textContent = "Revision " + ++revisions;
  document.querySelectorAll("section p").forEach((paragraph, index) => index % 20 || paragraph.append(" Edited."));
};
</script>`;

/** The big page's article, without the navigation around it. */
export function bigArticle() {
  const page = readFileSync(MANUAL + BIG_PAGE, "utf8");
  return page.slice(page.indexOf("<section"), page.lastIndexOf("</section>") + "</section>".length);
}

/**
 * @param {URL} url
 * @returns {Promise<string | Buffer>}
 */
async function bodyOf({ pathname, searchParams }) {
  // A missing icon would be a console error, which some servers add to their replies.
  if (pathname === "/favicon.ico") return "";
  if (pathname === "/slow") return delay(Number(searchParams.get("ms")), searchParams.get("say") ?? "");
  if (pathname !== "/scaled.html") return readFile(OWN_PAGES[pathname] ?? MANUAL + pathname);
  const articles = bigArticle().repeat(Number(searchParams.get("times")));
  return `<!doctype html><title>Scaled</title>${BUTTONS}${articles}<p>End of the copies</p>`;
}

/** @typedef {Awaited<ReturnType<typeof startSite>>} Site */

export async function startSite() {
  /** @type {Set<string>} */
  const refused = new Set();
  const server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "/", origin);
    if (url.origin !== origin) {
      refused.add(url.host);
      response.writeHead(403).end();
      return;
    }
    const body = await bodyOf(url).catch(() => null);
    response.writeHead(body === null ? 404 : 200, { "content-type": TYPES[extname(url.pathname)] ?? "text/plain" });
    response.end(body);
  });
  server.on("connect", (request, socket) => {
    refused.add(request.url ?? "");
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const origin = `http://127.0.0.1:${port}`;
  return { origin, port, refused, close: () => server.close().closeAllConnections() };
}
