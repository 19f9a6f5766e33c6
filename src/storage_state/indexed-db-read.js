// Reads the IndexedDB databases of the document's origin, as JSON. The site may be using them meanwhile, and may have
// replaced `Promise`, so all that must happen within a transaction happens in its event handlers.
(async function (/** @type {string} */ request, /** @type {StructuredValues} */ { encode, toJson }) {
  /** @type {{origin: string, skip: string[], databaseLimit: number, totalLimit: number, timeout: number}} */
  const { origin, skip, databaseLimit, totalLimit, timeout } = JSON.parse(request);
  if (location.origin !== origin) throw new Error(`the page moved to ${location.origin}`);
  const TOO_LARGE = new Error("too large");
  const LARGEST_BATCH = 512;
  let total = 0;

  /** @type {(name: string) => Promise<IDBDatabase>} */
  const open = (name) =>
    new Promise((resolve, reject) => {
      const opening = indexedDB.open(name);
      // It was deleted just now, and must not be made again.
      opening.onupgradeneeded = () => opening.transaction?.abort();
      opening.onerror = (event) => (event.preventDefault(), reject(opening.error));
      opening.onsuccess = () => {
        opening.result.onversionchange = () => opening.result.close();
        resolve(opening.result);
      };
    });

  /** @type {(store: IDBObjectStore, take: (key: IDBValidKey, value: unknown) => void) => Promise<void>} */
  const eachRecord = (store, take) =>
    new Promise((resolve, reject) => {
      /** @type {(range: IDBKeyRange | null, count: number) => void} */
      const readBatch = (range, count) => {
        const [keys, values] = [store.getAllKeys(range, count), store.getAll(range, count)];
        values.onerror = () => reject(values.error);
        values.onsuccess = () => {
          try {
            const [allKeys, allValues] = [keys.result, values.result];
            allKeys.forEach((key, index) => take(key, allValues[index]));
            if (allKeys.length < count) return resolve();
            readBatch(IDBKeyRange.lowerBound(allKeys[count - 1], true), Math.min(count * 2, LARGEST_BATCH));
          } catch (error) {
            reject(error);
          }
        };
      };
      readBatch(null, 8);
    });

  /**
   * A key generator can be read only by using it. Aborting turns it back.
   * @type {(database: IDBDatabase, name: string) => Promise<unknown>}
   */
  const nextKey = (database, name) =>
    new Promise((resolve) => {
      const transaction = database.transaction(name, "readwrite");
      const adding = transaction.objectStore(name).add({});
      /** @type {unknown} */
      let key;
      adding.onsuccess = () => ((key = adding.result), transaction.abort());
      transaction.onabort = () => resolve(key);
    });

  /** @param {IDBObjectStore | IDBIndex} owner */
  const keyPathOf = ({ keyPath }) =>
    keyPath === null ? {} : typeof keyPath === "string" ? { keyPath } : { keyPathArray: [...keyPath] };

  /** @type {(store: IDBObjectStore, spend: (size: number) => void, leftOut: string[]) => Promise<string>} */
  async function readStore(store, spend, leftOut) {
    const { name, autoIncrement, keyPath, transaction } = store;
    const indexes = [...store.indexNames]
      .map((name) => store.index(name))
      .map((index) => ({ name: index.name, ...keyPathOf(index), multiEntry: index.multiEntry, unique: index.unique }));
    const leaveOut = (/** @type {any} */ error) => {
      if (error === TOO_LARGE) throw error;
      leftOut.push(`${error?.message}`);
      return "";
    };
    /** @type {(string | Promise<string>)[]} */
    const records = [];
    let highestKey = 0;
    await eachRecord(store, (key, value) => {
      try {
        const ownKey = keyPath === null ? [...encode("key", key, spend), ","] : [];
        const pieces = ["{", ...ownKey, ...encode("value", value, spend), "}"];
        const isReady = pieces.every((piece) => typeof piece === "string");
        records.push(isReady ? pieces.join("") : Promise.all(pieces).then((all) => all.join(""), leaveOut));
        if (typeof key === "number") highestKey = Math.max(highestKey, Math.floor(key));
      } catch (error) {
        leaveOut(error);
      }
    });
    const next = autoIncrement ? await nextKey(transaction.db, name) : undefined;
    // Where the last records were deleted, their keys must not be given out again.
    const generator = typeof next === "number" && next > highestKey + 1 ? { nextKey: next } : {};
    const head = toJson({ name, autoIncrement, ...keyPathOf(store), ...generator, indexes }).slice(0, -1);
    return `${head},"records":[${(await Promise.all(records)).filter(Boolean).join()}]}`;
  }

  /** @param {string} name */
  async function readDatabase(name) {
    const database = await open(name);
    let size = 0;
    const spend = (/** @type {number} */ more) => {
      if (size + more > databaseLimit || total + more > totalLimit) throw TOO_LARGE;
      size += more;
      total += more;
    };
    try {
      const names = [...database.objectStoreNames];
      /** @type {string[]} */
      const leftOut = [];
      const transaction = names.length ? database.transaction(names) : null;
      const stores = transaction ? names.map((name) => readStore(transaction.objectStore(name), spend, leftOut)) : [];
      const head = toJson({ name, version: database.version }).slice(0, -1);
      const whole = `${head},"stores":[${(await Promise.all(stores)).join()}]}`;
      const skipped = leftOut.length ? { count: leftOut.length, cause: leftOut[0].toWellFormed() } : null;
      return `{"read":{"database":${whole},"leftOut":${toJson(skipped)}}}`;
    } catch (error) {
      total -= size;
      size = Infinity;
      throw error;
    } finally {
      database.close();
    }
  }

  /** @type {number | undefined} */
  let timer;
  /** @type {Promise<never>} */
  const overdue = new Promise((_, reject) => {
    timer = window.setTimeout(() => reject(new Error("the site keeps it busy")), timeout);
  });
  /** @param {string} name */
  async function outcomeOf(name) {
    if (skip.includes(name)) return '"skipped"';
    try {
      if (!name.isWellFormed()) throw new Error("its name is not Unicode");
      return await Promise.race([readDatabase(name), overdue]);
    } catch (/** @type {any} */ error) {
      return error === TOO_LARGE ? '"tooLarge"' : toJson({ failed: `${error?.message}`.toWellFormed() });
    }
  }
  try {
    const names = (await Promise.race([indexedDB.databases(), overdue])).map(({ name }) => `${name}`).sort();
    const entry = async (/** @type {string} */ name) => `[${toJson(name.toWellFormed())},${await outcomeOf(name)}]`;
    return `[${(await Promise.all(names.map(entry))).join()}]`;
  } finally {
    clearTimeout(timer);
  }
})
