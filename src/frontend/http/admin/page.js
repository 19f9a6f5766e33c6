// The admin token stays in its field, and is gone with the page.

const texts = /** @type {Record<string, string>} */ (document.querySelector("main")?.dataset);
/** @type {Record<number, string>} */
const CAUSES = { 400: texts.wrongName, 401: texts.wrongAdmin, 409: texts.takenName, 429: texts.tooMany };

/** @param {string} id */
const part = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * @param {string} cause In the page's language.
 * @param {unknown} detail In English.
 */
function complain(cause, detail) {
  part("problem").textContent = document.documentElement.lang === "en" ? `${cause}\n${detail}` : cause;
}

/**
 * Calls the API. If that fails, says why and returns null.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
async function send(method, path, body) {
  const headers = { authorization: `Bearer ${part("admin").value.trim()}`, "content-type": "application/json" };
  part("problem").textContent = "";
  try {
    const response = await fetch(path, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json();
    if (response.ok) return answer;
    complain(CAUSES[response.status] ?? `${texts.failed} (HTTP ${response.status})`, answer.error);
  } catch (error) {
    complain(texts.failed, error);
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
    if (part("owner").textContent === user) part("fresh").hidden = true;
    await refresh();
  };
  const row = document.createElement("li");
  row.append(name, time, button);
  return row;
}

async function refresh() {
  const answer = await send("GET", "/tokens");
  if (!answer) return;
  part("list").replaceChildren(...answer.tokens.map(rowOf).reverse());
  part("none").hidden = answer.tokens.length > 0;
  part("unlock").hidden = true;
  part("unlocked").hidden = false;
}

part("unlock").onsubmit = async (event) => {
  event.preventDefault();
  await refresh();
  part("user").focus();
};

part("issue").onsubmit = async (event) => {
  event.preventDefault();
  const issued = await send("POST", "/tokens", { user: part("user").value, reuse: part("reuse").checked });
  if (!issued) return;
  part("user").value = "";
  part("reuse").checked = false;
  part("owner").textContent = issued.user;
  part("token").value = issued.token;
  part("command").textContent =
    `claude mcp add --transport http browser ${location.origin}/mcp --header "Authorization: Bearer ${issued.token}"`;
  part("copy").textContent = texts.copy;
  part("fresh").hidden = false;
  part("copy").focus();
  await refresh();
};

part("copy").onclick = async () => {
  // Over plain http there is no clipboard, and the selection is left for the person to copy.
  part("token").select();
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(part("token").value);
  part("copy").textContent = texts.copied;
};

if (texts.locked === "true") {
  part("unlock").hidden = false;
  part("admin").focus();
} else {
  refresh();
}
