// The admin token stays in its field, and is gone with the page.

const texts = /** @type {Record<string, string>} */ (document.querySelector("main")?.dataset);
/** @type {Record<number, string>} */
const CAUSES = { 400: texts.wrongName, 401: texts.wrongAdmin, 409: texts.takenName, 429: texts.tooMany };

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * @param {string} cause In the page's language.
 * @param {unknown} detail In English.
 */
function showError(cause, detail) {
  byId("problem").textContent = document.documentElement.lang === "en" ? `${cause}\n${detail}` : cause;
}

/**
 * Calls the API. If that fails, says why and returns null.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
async function send(method, path, body) {
  const headers = { authorization: `Bearer ${byId("admin").value.trim()}`, "content-type": "application/json" };
  byId("problem").textContent = "";
  try {
    const response = await fetch(path, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json();
    if (response.ok) return answer;
    showError(CAUSES[response.status] ?? `${texts.failed} (HTTP ${response.status})`, answer.error);
  } catch (error) {
    showError(texts.failed, error);
  }
  return null;
}

/** @param {{user: string, createdAt: string | number | null}} entry */
function rowOf({ user, createdAt }) {
  const name = Object.assign(document.createElement("strong"), { textContent: user });
  const time = document.createElement("time");
  time.textContent = createdAt ? new Date(createdAt).toLocaleString(document.documentElement.lang) : "";
  const button = Object.assign(document.createElement("button"), { textContent: texts.revoke, className: "danger" });
  button.ariaLabel = `${texts.revoke} ${user}`;
  button.onclick = async () => {
    if (!confirm(`${user}\n${texts.confirm}`) || !(await send("DELETE", `/tokens/${encodeURIComponent(user)}`))) return;
    if (byId("owner").textContent === user) byId("fresh").hidden = true;
    await refresh();
  };
  const row = document.createElement("li");
  row.append(name, time, button);
  return row;
}

async function refresh() {
  const answer = await send("GET", "/tokens");
  if (!answer) return;
  byId("list").replaceChildren(...answer.tokens.map(rowOf).reverse());
  byId("none").hidden = answer.tokens.length > 0;
  byId("unlock").hidden = true;
  byId("unlocked").hidden = false;
}

byId("unlock").onsubmit = async (event) => {
  event.preventDefault();
  await refresh();
  byId("user").focus();
};

byId("issue").onsubmit = async (event) => {
  event.preventDefault();
  const issued = await send("POST", "/tokens", { user: byId("user").value, reuse: byId("reuse").checked });
  if (!issued) return;
  byId("user").value = "";
  byId("reuse").checked = false;
  byId("owner").textContent = issued.user;
  byId("token").value = issued.token;
  byId("command").textContent =
    `claude mcp add --transport http browser ${location.origin}/mcp --header "Authorization: Bearer ${issued.token}"`;
  byId("copy").textContent = texts.copy;
  byId("fresh").hidden = false;
  byId("copy").focus();
  await refresh();
};

byId("copy").onclick = async () => {
  // Over plain http there is no clipboard, and the selection is left for the person to copy.
  byId("token").select();
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(byId("token").value);
  byId("copy").textContent = texts.copied;
};

if (texts.locked === "true") {
  byId("unlock").hidden = false;
  byId("admin").focus();
} else {
  refresh();
}
