import { isList, member } from '../model/json.ts';
import { parseJson, parseObject, protocolError } from './http.ts';

/** The longest text of one object. No API server stores one that comes near it. */
export const MAX_OBJECT = 16 * 2 ** 20;

const [QUOTE, BACKSLASH] = [0x22, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [0x5b, 0x5d, 0x7b, 0x7d];
/** The nesting depth of an item: inside the reply's object, and inside its array `items`. */
const ITEM_DEPTH = 2;
const BEFORE_ITEMS = /"items"\s*:\s*$/;

/** Parses the reply to a list as it arrives, one item at a time, so that a reply of any length can be read. */
export class ListParser {
  readonly #onItem: (item: unknown) => void;
  /** The reply so far, with a 0 in place of each item. */
  #outer = '';
  /** The part of the current item that came in earlier chunks. */
  #item = '';
  #count = 0;
  #depth = 0;
  #inItems = false;
  #inString = false;
  #escaped = false;

  constructor(onItem: (item: unknown) => void) {
    this.#onItem = onItem;
  }

  push(chunk: string): void {
    let from = 0;
    for (let i = 0; i < chunk.length; i++) {
      const code = chunk.charCodeAt(i);
      if (this.#inString) {
        if (this.#escaped) this.#escaped = false;
        else if (code === BACKSLASH) this.#escaped = true;
        else if (code === QUOTE) this.#inString = false;
      } else if (code === QUOTE) this.#inString = true;
      else if (code === OPEN_MAP || code === OPEN_LIST) {
        const depth = this.#depth++;
        if (depth !== 1 && !(depth === ITEM_DEPTH && this.#inItems)) continue;
        this.#outer += chunk.slice(from, i);
        from = i;
        if (depth === 1) this.#inItems = code === OPEN_LIST && BEFORE_ITEMS.test(this.#outer.slice(-100));
      } else if ((code === CLOSE_MAP || code === CLOSE_LIST) && --this.#depth === ITEM_DEPTH && this.#inItems) {
        const text = this.#item + chunk.slice(from, i + 1);
        from = i + 1;
        this.#item = '';
        this.#outer += '0';
        this.#count++;
        this.#onItem(parseObject(text));
      }
    }
    if (this.#inItems && this.#depth > ITEM_DEPTH) this.#item += chunk.slice(from);
    else this.#outer += chunk.slice(from);
    if (Math.max(this.#item.length, this.#outer.length) > MAX_OBJECT)
      throw protocolError(`an object of over ${MAX_OBJECT / 2 ** 20} MiB`);
  }

  /** Returns the list's metadata. It throws if the reply was not a complete list. */
  end(): unknown {
    const list = parseJson(this.#outer);
    const items = member(list, 'items');
    if (items !== null && !isList(items)) throw protocolError('a list that has no items');
    if ((items?.length ?? 0) !== this.#count) throw protocolError('a list whose items are not objects');
    return member(list, 'metadata');
  }
}
