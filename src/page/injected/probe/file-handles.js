// Stand-ins for the handles and entries by which a page reads and writes a person's files. No script can make real ones.
import { doc } from "../dom.js";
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

/**
 * A file to write, which is offered as a download once it is closed.
 * @param {string} name
 */
export function downloadHandleFor(name) {
  let saved = new Blob([]);
  const save = (/** @type {Blob} */ content) => {
    const href = URL.createObjectURL((saved = content));
    const link = Object.assign(doc.createElement("a"), { href, download: name });
    link.click();
  };
  return standInFor("FileSystemFileHandle", {
    kind: "file",
    name,
    getFile: async () => new File([saved], name),
    queryPermission: async () => "granted",
    requestPermission: async () => "granted",
    createWritable: async (/** @type {{keepExistingData?: boolean} | undefined} */ options) =>
      writableFile(options?.keepExistingData ? saved : new Blob([]), save),
  });
}

/**
 * @param {Blob} content
 * @param {(content: Blob) => void} save
 */
function writableFile(content, save) {
  let cursor = 0;
  /** @param {number} size */
  const resized = (size) => new Blob([content.slice(0, size), new Uint8Array(Math.max(0, size - content.size))]);
  /** @param {any} chunk Data, or a command. */
  const write = (chunk) => {
    const isCommand = !(chunk instanceof Blob) && typeof chunk?.type === "string";
    const { type, data, size, position } = isCommand ? chunk : { type: "write", data: chunk, size: 0, position: null };
    cursor = position ?? cursor;
    if (type === "truncate") [content, cursor] = [resized(size), Math.min(cursor, size)];
    if (type !== "write") return;
    const added = new Blob([data]);
    content = new Blob([resized(cursor), added, content.slice((cursor += added.size))]);
  };
  const stream = new WritableStream({ write, close: () => save(content) });
  /** @param {unknown} chunk */
  const put = (chunk) => {
    const writer = stream.getWriter();
    const written = writer.write(chunk);
    writer.releaseLock();
    return written;
  };
  return Object.assign(stream, {
    write: put,
    seek: (/** @type {number} */ position) => put({ type: "seek", position }),
    truncate: (/** @type {number} */ size) => put({ type: "truncate", size }),
  });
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
