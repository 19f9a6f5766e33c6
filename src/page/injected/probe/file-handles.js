// Stand-ins for the handles and entries by which a page reads a person's files. No script can make real ones.
import { defineProperty } from "./hook.js";

const FileAccessError = DOMException;

/**
 * Its members are not enumerable, so a page that stores it, as it may a real one, gets no error.
 * @param {string} type
 * @param {object} members
 */
function standInFor(type, members) {
  const standIn = Object.create(/** @type {any} */ (window)[type]?.prototype ?? Object.prototype);
  for (const [name, value] of Object.entries(members)) defineProperty(standIn, name, { value, configurable: true });
  return standIn;
}

/**
 * It can't be written through: an upload gives a page no right to change the file.
 * @param {File} file
 */
export function fileHandleFor(file) {
  const permission = async (/** @type {{mode?: string} | undefined} */ asked) =>
    asked?.mode === "readwrite" ? "denied" : "granted";
  /** @type {object} */
  const handle = standInFor("FileSystemFileHandle", {
    kind: "file",
    name: file.name,
    getFile: async () => file,
    isSameEntry: async (/** @type {unknown} */ other) => other === handle,
    queryPermission: permission,
    requestPermission: permission,
    createWritable: () => Promise.reject(new FileAccessError("The file is read-only.", "NotAllowedError")),
  });
  return handle;
}

/** @param {File} file */
export const fileEntryFor = (file) =>
  standInFor("FileSystemFileEntry", {
    isFile: true,
    isDirectory: false,
    name: file.name,
    fullPath: `/${file.name}`,
    file: (/** @type {(file: File) => void} */ give) => void Promise.resolve(file).then(give),
  });
