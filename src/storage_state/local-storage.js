// Writes the given items to the document's local storage, or else returns all that it holds, as JSON.
(function (/** @type {string} */ request) {
  /** @type {{origin: string, items: {name: string, value: string}[] | null}} */
  const { origin, items } = JSON.parse(request);
  if (location.origin !== origin) throw new Error(`the page moved to ${location.origin}`);
  // An item named `key` or `length` must not hide the method.
  const { key, getItem, setItem } = Storage.prototype;
  if (items) {
    for (const { name, value } of items) setItem.call(localStorage, name, value);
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
