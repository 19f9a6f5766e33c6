// Lists, adds and deletes saved logins. No value comes back from the server.

/** @typedef {{name: string, domain: string, user: string}} Login */

/** @type {(id: string) => any} */
const part = (id) => document.getElementById(id);
const texts = /** @type {Record<string, string>} */ (part("vault").dataset);

/**
 * Makes a change and shows the list after it. If that fails, says why and returns false.
 * @param {string} method
 * @param {object} [body]
 */
async function send(method, body) {
  part("problem").textContent = part("saved").textContent = "";
  try {
    const path = `${location.pathname.replace(/\/$/, "")}/logins`;
    const response = await fetch(path, { method, body: JSON.stringify(body) });
    const answer = await response.json();
    if (response.ok) {
      part("logins").replaceChildren(...answer.map(rowOf));
      part("empty").hidden = answer.length > 0;
    } else part("problem").textContent = response.status === 410 ? texts.ended : answer.error;
    return response.ok;
  } catch {
    part("problem").textContent = texts.unreachable;
    return false;
  }
}

/** @param {Login} login */
function rowOf({ name, domain, user }) {
  const title = Object.assign(document.createElement("strong"), { textContent: name });
  const about = Object.assign(document.createElement("span"), { className: "quiet" });
  about.textContent = [domain, user].filter(Boolean).join(" · ");
  const button = Object.assign(document.createElement("button"), { className: "danger", textContent: texts.remove });
  button.ariaLabel = `${texts.remove} ${name}`;
  button.onclick = () => confirm(`${name}\n${texts.confirm}`) && send("DELETE", { name });
  const row = document.createElement("li");
  row.append(title, about, button);
  return row;
}

part("form").onsubmit = async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const fields = ["name", "domain", "username", "password"].map((id) => [id, part(id).value]);
  if (!(await send("POST", Object.fromEntries(fields)))) return;
  part("form").reset();
  part("saved").textContent = texts.saved;
};
send("GET");

export {};
