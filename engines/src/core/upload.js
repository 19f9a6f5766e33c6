/* exported giveFiles */

/**
 * @param {HTMLInputElement} input
 * @param {string} files JSON: each with its name, type, time and bytes.
 */
function giveFiles(input, files) {
  const transfer = new DataTransfer();
  for (const { name, type, lastModified, base64 } of JSON.parse(files)) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    transfer.items.add(new File([bytes], name, { type, lastModified }));
  }
  input.files = transfer.files;
  input.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  input.dispatchEvent(new Event("change", { bubbles: true }));
  return "";
}
