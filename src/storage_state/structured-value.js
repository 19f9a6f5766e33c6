// IndexedDB's keys and values as JSON, in Playwright's encoding. What that has no form for gets a tag of our own, which
// Playwright loads as a plain object. Only strings are stringified: a page may have given other types a `toJSON`.
(function () {
  const DEEPEST = 500;
  /** @type {Record<string, string>} */
  const TYPED_ARRAYS = {
    i8: "Int8Array",
    ui8: "Uint8Array",
    ui8c: "Uint8ClampedArray",
    i16: "Int16Array",
    ui16: "Uint16Array",
    i32: "Int32Array",
    ui32: "Uint32Array",
    f16: "Float16Array",
    f32: "Float32Array",
    f64: "Float64Array",
    bi64: "BigInt64Array",
    bui64: "BigUint64Array",
  };
  const ERRORS = ["EvalError", "RangeError", "ReferenceError", "SyntaxError", "TypeError", "URIError"];
  /** @type {any} */
  const globals = globalThis;
  const quote = (/** @type {unknown} */ text) => JSON.stringify(`${text}`);
  const typeOf = (/** @type {unknown} */ value) => Object.prototype.toString.call(value).slice(8, -1);
  const isScalar = (/** @type {unknown} */ value) =>
    typeof value === "string" || typeof value === "boolean" || (Number.isFinite(value) && !Object.is(value, -0));

  /** @param {ArrayBufferLike | ArrayBufferView} data */
  function toBase64(data) {
    const view = ArrayBuffer.isView(data) ? data : new Uint8Array(data);
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    let binary = "";
    for (let at = 0; at < bytes.length; at += 8192) {
      binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 8192));
    }
    return `"${btoa(binary)}"`;
  }

  /** @param {string} base64 */
  function fromBase64(base64) {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
    return bytes.buffer;
  }

  /** @type {(value: any, seen: Set<object>, depth: number) => boolean} */
  function isJson(value, seen, depth) {
    if (value === null || isScalar(value)) return true;
    if (depth > DEEPEST || seen.has(value) || !["Array", "Object"].includes(typeOf(value))) return false;
    seen.add(value);
    const keys = Object.keys(value);
    if (Array.isArray(value) && keys.length !== value.length) return false;
    return keys.every((key) => isJson(value[key], seen, depth + 1));
  }

  /** @type {(value: any) => string} */
  function toJson(value) {
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    if (Array.isArray(value)) return `[${value.map(toJson).join()}]`;
    const members = Object.keys(value).map((key) => `${quote(key)}:${toJson(value[key])}`);
    return `{${members.join()}}`;
  }

  /** @param {CryptoKey} key */
  async function exportKey(key) {
    /** @type {any} */
    const { name, hash, namedCurve } = key.algorithm;
    const algorithm = { name, ...(hash && { hash: hash.name }), ...(namedCurve && { namedCurve }) };
    return toJson({ cryptoKey: { jwk: await crypto.subtle.exportKey("jwk", key), algorithm, usages: [...key.usages] } });
  }

  /**
   * A record's member, `name` or `nameEncoded`, in pieces: those of blobs and keys come later. Throws for a value that
   * can't be saved.
   * @param {string} name
   * @param {unknown} root
   * @param {(size: number) => void} spend Told each size before the work is done, and may throw.
   */
  function encode(name, root, spend) {
    /** @type {(string | Promise<string>)[]} */
    const pieces = [];
    const add = (/** @type {string} */ text) => void (spend(text.length), pieces.push(text));
    if (isJson(root, new Set(), 0)) return add(`"${name}":${toJson(root)}`), pieces;

    /** @type {Map<object, number>} */
    const ids = new Map();
    /** @type {(before: string, data: ArrayBuffer | ArrayBufferView, after: string) => void} */
    const addBytes = (before, data, after) => {
      spend((data.byteLength * 4) / 3);
      pieces.push(before + toBase64(data) + after);
    };
    /** @type {(tag: string, container: object, members: Iterable<unknown>, depth: number) => void} */
    const addContainer = (tag, container, members, depth) => {
      if (depth > DEEPEST) throw new Error(`a value nested over ${DEEPEST} deep`);
      ids.set(container, ids.size + 1);
      add(`["${tag}"`);
      for (const member of members) {
        add(",");
        addValue(member, depth + 1);
      }
      add("]");
    };
    /** @type {(value: any, depth: number) => void} */
    const addValue = (value, depth) => {
      if (isScalar(value)) return add(JSON.stringify(value));
      if (typeof value === "bigint") return add(`{"bi":"${value}"}`);
      if (typeof value !== "object" || value === null) return add(`{"v":"${Object.is(value, -0) ? "-0" : value}"}`);
      if (ids.has(value)) return add(`{"ref":${ids.get(value)}}`);
      const type = typeOf(value);
      switch (type) {
        case "Array":
          return addContainer("a", value, value, depth);
        case "Set":
          return addContainer("s", value, value, depth);
        case "Map":
          return addContainer("m", value, [...value].flat(), depth);
        case "Object":
          return addContainer("o", value, Object.entries(value).flat(), depth);
        case "Date":
          return add(`{"d":"${Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString()}"}`);
        case "RegExp":
          return add(toJson({ r: { p: value.source, f: value.flags } }));
        case "Error":
        case "DOMException":
          return add(toJson({ e: { n: value.name, m: value.message, s: `${value.stack ?? ""}` } }));
        case "ArrayBuffer":
          return addBytes('{"ab":{"b":', value, "}}");
        case "DataView":
          return addBytes('{"dataView":', value, "}");
        case "Boolean":
        case "Number":
        case "String":
        case "BigInt":
          return add('{"boxed":'), addValue(value.valueOf(), depth), add("}");
        case "Blob":
        case "File": {
          const file = type === "File" ? `"name":${quote(value.name)},"lastModified":${value.lastModified},` : "";
          spend((value.size * 4) / 3);
          add(`{"blob":{${file}"type":${quote(value.type)},"base64":`);
          pieces.push(value.arrayBuffer().then(toBase64));
          return add("}}");
        }
        case "CryptoKey":
          if (!value.extractable) throw new Error("a CryptoKey that is not extractable");
          return void pieces.push(exportKey(value));
      }
      const kind = Object.keys(TYPED_ARRAYS).find((kind) => TYPED_ARRAYS[kind] === type);
      if (!kind) throw new Error(`a value of the type ${type}`);
      addBytes('{"ta":{"b":', value, `,"k":"${kind}"}}`);
    };
    add(`"${name}Encoded":`);
    addValue(root, 0);
    return pieces;
  }

  /** @type {(record: any, name: string) => Promise<any>} */
  async function decode(record, name) {
    if (Object.hasOwn(record, name)) return record[name];
    /** @type {Map<number, object>} */
    const containers = new Map();

    /** @type {(tag: string, id: number, members: any[]) => Promise<object>} */
    async function container(tag, id, members) {
      /** @type {any} */
      const made = { a: [], s: new Set(), m: new Map(), o: {} }[tag];
      if (!made) throw new Error(`a value with the unknown tag ${quote(tag)}`);
      containers.set(id, made);
      for (let at = 0; at < members.length; at++) {
        const first = await read(members[at]);
        if (tag === "a") made.push(first);
        else if (tag === "s") made.add(first);
        else if (tag === "m") made.set(first, await read(members[++at]));
        // An assignment would take `__proto__` for the prototype.
        else Object.defineProperty(made, first, { value: await read(members[++at]), enumerable: true });
      }
      return made;
    }

    /** @type {(json: any) => any} */
    function read(json) {
      if (typeof json !== "object" || json === null) return json;
      if (Array.isArray(json)) return container(json[0], containers.size + 1, json.slice(1));
      // Earlier versions of Playwright wrote these two.
      if ("a" in json) return container("a", json.id, json.a);
      if ("o" in json) {
        const members = json.o.flatMap((/** @type {{k: string, v: unknown}} */ { k, v }) => [k, v]);
        return container("o", json.id, members);
      }
      if ("ref" in json) return containers.get(json.ref);
      if ("v" in json) return json.v === "undefined" ? undefined : json.v === "null" ? null : Number(json.v);
      if ("d" in json) return new Date(json.d ?? NaN);
      if ("bi" in json) return BigInt(json.bi);
      if ("r" in json) return new RegExp(json.r.p, json.r.f);
      if ("e" in json) {
        const error = new globals[ERRORS.includes(json.e.n) ? json.e.n : "Error"](json.e.m);
        return Object.assign(error, { stack: json.e.s });
      }
      if ("ta" in json) return new globals[TYPED_ARRAYS[json.ta.k]](fromBase64(json.ta.b));
      if ("ab" in json) return fromBase64(json.ab.b);
      if ("dataView" in json) return new DataView(fromBase64(json.dataView));
      if ("boxed" in json) return Object(read(json.boxed));
      if ("blob" in json) {
        const { name, base64, ...options } = json.blob;
        const data = [fromBase64(base64)];
        return name === undefined ? new Blob(data, options) : new File(data, name, options);
      }
      if ("cryptoKey" in json) {
        const { jwk, algorithm, usages } = json.cryptoKey;
        return crypto.subtle.importKey("jwk", jwk, algorithm, true, usages);
      }
      throw new Error(`a value with the unknown tag ${quote(Object.keys(json)[0])}`);
    }
    return read(record[`${name}Encoded`]);
  }

  return { encode, decode, toJson };
})
