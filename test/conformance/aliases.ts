const UID = /[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[\da-f]{4}-[\da-f]{12}/g;
const TIME = /^20[2-9]\d-\d\d-\d\dT\d\d:\d\d:\d\dZ$/;
const SOME_TIME = '2000-01-01T00:00:00Z';
const byJson = (a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1);

/**
 * Hides what one server chooses freely. UIDs, versions, continue tokens and addresses get names in the order of their
 * appearance, so it still shows whether a write made a new version, and a test can send such a name back.
 */
export class Aliases {
  #names = new Map();
  #values = new Map();
  #exactTimes;

  constructor(exactTimes) {
    this.#exactTimes = exactTimes;
  }

  #alias(sort, value) {
    if (!this.#names.has(sort + value)) {
      const name = `~${sort}${[...this.#values.keys()].filter((other) => other.startsWith(`~${sort}`)).length}~`;
      this.#names.set(sort + value, name);
      this.#values.set(name, value);
    }
    return this.#names.get(sort + value);
  }

  /** A request with this server's own values in place of their names. */
  resolve(request) {
    const restore = (text) =>
      typeof text === 'string' ? text.replaceAll(/~[a-z]+\d+~/g, (name) => this.#values.get(name)) : text;
    return { ...request, path: restore(request.path), body: restore(request.body) };
  }

  /** A reply, or part of one, in the form in which it is compared. */
  hide(value, key = '') {
    if (typeof value === 'string') return this.#hideText(value, key);
    if (key === 'nodePort') return this.#alias('port', value);
    if (Array.isArray(value)) {
      const items = value.map((item) => this.hide(item, key));
      // Causes come in any order and some come twice. Managers are ordered by the second in which they wrote.
      if (key === 'causes')
        return [...new Map(items.sort(byJson).map((item) => [JSON.stringify(item), item])).values()];
      return key === 'managedFields' && !this.#exactTimes ? items.sort(byJson) : items;
    }
    if (typeof value !== 'object' || value === null) return value;
    const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
    // With several causes, the message only repeats them in their order.
    const shown = entries.filter(
      ([name]) =>
        !(name === 'message' && new Set(value.details?.causes?.map((cause) => JSON.stringify(cause))).size > 1),
    );
    // A list has the version of the whole server, which other tests move on.
    const isList = 'items' in value || value.type === 'BOOKMARK' || 'rows' in value;
    const hidden = shown.map(([name, part]) => [
      name,
      this.hide(isList && name !== 'items' && name !== 'rows' ? unversioned(part) : part, name),
    ]);
    return Object.fromEntries(hidden);
  }

  #hideText(text, key) {
    if (key === 'resourceVersion' && text !== '' && text !== '1') return this.#alias('version', text);
    if (key === 'continue' && text !== '') return this.#alias('token', text);
    if (/^clusterIPs?$/.test(key) && text !== 'None') return this.#alias('address', text);
    if (TIME.test(text)) return key === 'time' && this.#exactTimes ? text : SOME_TIME;
    const named = text.replaceAll(UID, (uid) => this.#alias('uid', uid));
    return key === 'message' ? named.replaceAll(/(?<=precondition \(|record \(|current: )\d+/g, 'N') : named;
  }
}

function unversioned(part) {
  if (part?.metadata) return { ...part, metadata: unversioned(part.metadata) };
  return part?.resourceVersion ? { ...part, resourceVersion: '' } : part;
}
