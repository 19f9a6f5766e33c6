// Adds a saved database to the IndexedDB of the document's origin. Returns, as JSON, what it had to leave out.
(async function (/** @type {string} */ request, /** @type {StructuredValues} */ { decode, toJson }) {
  /** @typedef {{name: string, keyPath?: string, keyPathArray?: string[]}} Keyed */
  /** @typedef {Keyed & {unique?: boolean, multiEntry?: boolean}} Index */
  /** @typedef {Keyed & {autoIncrement: boolean, nextKey?: number, indexes: Index[], records: object[]}} Store */
  /** @type {{origin: string, database: {name: string, version: number, stores: Store[]}}} */
  const { origin, database } = JSON.parse(request);
  if (location.origin !== origin) throw new Error(`the page moved to ${location.origin}`);

  /** @type {string[]} */
  const leftOut = [];
  const leaveOut = (/** @type {any} */ error) => void leftOut.push(`${error?.message}`);

  // A transaction would not wait for decoding.
  /** @type {{store: string, value: unknown, key?: IDBValidKey, hasBlob: boolean}[]} */
  const records = [];
  for (const store of database.stores) {
    for (const record of store.records) {
      try {
        if (!("value" in record || "valueEncoded" in record)) throw new Error('a record with no "value"');
        const hasBlob = "valueEncoded" in record && JSON.stringify(record.valueEncoded).includes('"blob":');
        const [value, key] = [await decode(record, "value"), (await decode(record, "key")) ?? undefined];
        records.push({ store: store.name, value, key, hasBlob });
      } catch (error) {
        leaveOut(error);
      }
    }
  }

  /** @type {(store: IDBObjectStore, nextKey: number) => void} */
  function advanceGenerator(store, nextKey) {
    const key = nextKey - 1;
    const path = typeof store.keyPath === "string" ? store.keyPath.split(".") : [];
    const placeholder = path.reduceRight((/** @type {unknown} */ inner, name) => ({ [name]: inner }), key);
    const adding = store.add(placeholder, path.length ? undefined : key);
    adding.onsuccess = () => store.delete(key);
    adding.onerror = (event) => (event.preventDefault(), event.stopPropagation());
  }

  /** @param {IDBTransaction} transaction */
  function fill(transaction) {
    /** @type {(record: (typeof records)[number]) => IDBRequest | undefined} */
    const put = ({ store, value, key }) => {
      try {
        const putting = transaction.objectStore(store).put(value, key);
        putting.onerror = (event) => (event.preventDefault(), event.stopPropagation(), leaveOut(putting.error));
        return putting;
      } catch (error) {
        return leaveOut(error);
      }
    };
    // Blobs go last, and one at a time: when WebKit refuses one, a request that is under way never ends.
    const withBlobs = records.filter(({ hasBlob }) => hasBlob);
    /** @type {(request?: IDBRequest) => void} */
    const goOnAfter = (request) => {
      if (request) return ["success", "error"].forEach((end) => request.addEventListener(end, () => goOnAfter()));
      const record = withBlobs.shift();
      if (record) return goOnAfter(put(record));
      for (const { name, nextKey, autoIncrement } of database.stores) {
        if (nextKey && autoIncrement) advanceGenerator(transaction.objectStore(name), nextKey);
      }
    };
    goOnAfter(records.map((record) => (record.hasBlob ? undefined : put(record))).findLast(Boolean));
  }

  /** @param {IDBDatabase} opened */
  function replaceStores(opened) {
    for (const name of [...opened.objectStoreNames]) opened.deleteObjectStore(name);
    for (const { name, keyPath, keyPathArray, autoIncrement, indexes } of database.stores) {
      const store = opened.createObjectStore(name, { keyPath: keyPathArray ?? keyPath, autoIncrement });
      for (const { name, keyPath, keyPathArray, unique, multiEntry } of indexes) {
        store.createIndex(name, keyPathArray ?? keyPath ?? "", { unique, multiEntry });
      }
    }
  }

  // Stores are made in an upgrade, and not after a deletion: one that an open tab blocks can't be taken back.
  await new Promise((resolve, reject) => {
    const opening = indexedDB.open(database.name, database.version);
    let isBlocked = false;
    let isNew = false;
    opening.onblocked = () => ((isBlocked = true), reject(new Error("a tab has an older version open; close it first")));
    opening.onerror = () =>
      reject(opening.error?.name === "VersionError" ? new Error("the browser has a newer version") : opening.error);
    opening.onupgradeneeded = () => {
      const transaction = /** @type {IDBTransaction} */ (opening.transaction);
      if (isBlocked) return transaction.abort();
      try {
        isNew = true;
        replaceStores(opening.result);
        fill(transaction);
      } catch (error) {
        reject(error);
        transaction.abort();
      }
    };
    opening.onsuccess = () => {
      try {
        if (isNew || !database.stores.length) return resolve(null);
        const names = database.stores.map(({ name }) => name);
        const transaction = opening.result.transaction(names, "readwrite");
        transaction.oncomplete = resolve;
        transaction.onabort = () => reject(transaction.error);
        fill(transaction);
      } catch (error) {
        reject(error);
      } finally {
        opening.result.close();
      }
    };
  });
  return toJson(leftOut.length ? { count: leftOut.length, cause: leftOut[0].toWellFormed() } : null);
})
