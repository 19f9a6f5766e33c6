// Writes the given items to the document's local storage, or else returns all that it holds, as JSON.
(function (/** @type {string} */ request) {
  /** @type {{origin: string, items: {name: string, value: string}[] | null}} */
  const { origin, items } = JSON.parse(request);
  if (location.origin !== origin) throw new Error(`the page moved to ${location.origin}`);
  // An item named `key` or `length` must not hide the method.
  const { key, getItem, setItem } = Storage.prototype;
  if (items) {
    for (const { name, value } of items) setItem.call(localStorage, name, value);
    // Chromium sends the items on in the background, and loses them if the page closes first. The first read of session
    // storage waits for an answer from the same process, so they have arrived by then.
    key.call(sessionStorage, 0);
    return "[]";
  }
  // Only strings are stringified: a page may have given arrays and objects a `toJSON`.
  let json = "";
  for (let index = 0, name; (name = key.call(localStorage, index)) !== null; index++) {
    const value = getItem.call(localStorage, name);
    json += `${index ? "," : ""}{"name":${JSON.stringify(name)},"value":${JSON.stringify(value)}}`;
  }
  return `[${json}]`;
})
