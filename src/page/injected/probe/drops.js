// While the agent drags files: makes them look like files from a disk, and tells what the page does with them.
import { receive, send } from "../wire.js";
import { fileEntryFor, fileHandleFor } from "./file-handles.js";
import { apply, defineProperty, hook, observe, observeSetter } from "./hook.js";

let areFilesDragged = false;
let areDropsHooked = false;

/**
 * @param {string} name
 * @param {(value: any) => any} answer Gives the page its value while files are dragged.
 */
function hookTransferGetter(name, answer) {
  const property = /** @type {PropertyDescriptor} */ (Reflect.getOwnPropertyDescriptor(DataTransfer.prototype, name));
  hook(property, "get", (original, data) => {
    const value = apply(original, data, []);
    return areFilesDragged ? answer(value) : value;
  });
  defineProperty(DataTransfer.prototype, name, property);
}

function hookDrops() {
  areDropsHooked = true;
  const noteRead = () => areFilesDragged && send("files read");
  hookTransferGetter("files", (files) => (noteRead(), files));
  // A transfer that a script made allows no effect, and a zone that asks would refuse it.
  hookTransferGetter("effectAllowed", () => "all");
  observeSetter(DataTransfer.prototype, "dropEffect", (_, effect) => areFilesDragged && send("drop effect", effect));
  observe(DataTransferItem.prototype, "getAsFile", noteRead);
  // Engines give these only for a drag that began outside the browser.
  const standIns = {
    webkitGetAsEntry: fileEntryFor,
    getAsFileSystemHandle: async (/** @type {File} */ file) => fileHandleFor(file),
  };
  for (const [name, standIn] of Object.entries(standIns)) {
    hook(DataTransferItem.prototype, name, (original, item, args) => {
      const file = areFilesDragged && item.getAsFile();
      return file ? standIn(file) : apply(original, item, args);
    });
  }
}

/** Nothing is hooked in a document on which no file is dropped. */
export function serveDrops() {
  receive("files dragged", () => {
    if (!areDropsHooked) hookDrops();
    areFilesDragged = true;
  });
  receive("files gone", () => (areFilesDragged = false));
}
