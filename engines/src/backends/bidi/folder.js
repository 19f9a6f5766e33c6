/* exported giveFolder */

/**
 * Firefox takes no folder, and lets no script set a file's relative path. A form sends a file under its real name, so
 * that is the path, and the page is shown the name and the path that a chosen folder would give.
 *
 * @param {HTMLInputElement} input
 * @param {HTMLInputElement} carrier Holds the folder's files.
 * @param {string[]} paths The relative path of each.
 */
function giveFolder(input, carrier, paths) {
  const chosen = new DataTransfer();
  for (const [index, file] of [...(carrier.files ?? [])].entries()) {
    chosen.items.add(new File([file], paths[index], { type: file.type, lastModified: file.lastModified }));
  }
  input.files = chosen.files;
  for (const file of input.files) {
    const [path, seenByPage] = [file.name, /** @type {any} */ (file).wrappedJSObject];
    Object.defineProperty(seenByPage, "webkitRelativePath", { value: path });
    Object.defineProperty(seenByPage, "name", { value: path.split("/").pop() });
  }
  input.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  input.dispatchEvent(new Event("change", { bubbles: true }));
}
