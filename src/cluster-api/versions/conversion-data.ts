// An older version cannot say all that v1beta2 can, and a client writes back what it has read. So an object carries its
// v1beta2 form along in an annotation. The name and the format are upstream's, so that either can read the other's.

import { isDeepStrictEqual } from 'node:util';
import { type Fields, isEmpty, isFields, isList, mapFields, valueAt } from './json.ts';

export const CONVERSION_DATA = 'cluster.x-k8s.io/conversion-data';

const LONG_TEXT = 256;
/** The fields that identify an item of a list, in order of preference. */
const ITEM_KEYS = ['name', 'path', 'class', 'from', 'type'];

/** The annotation's value, or `undefined` if it cannot fit into `room` bytes. */
export function encodeData(object: Fields, room: number): string | undefined {
  const fits = (text: string): string | undefined => (Buffer.byteLength(text) <= room ? text : undefined);
  // Long texts, such as the contents of files, are in the older version too.
  const shortened = (_: string, value: unknown) => (typeof value === 'string' && value.length > LONG_TEXT ? '' : value);
  return fits(JSON.stringify(object)) ?? fits(JSON.stringify(object, shortened));
}

export function decodeData(text: string): Fields {
  try {
    const data: unknown = JSON.parse(text);
    if (isFields(data)) return data;
  } catch {
    // The error below names the annotation, which JSON.parse cannot.
  }
  throw new Error(`the annotation ${CONVERSION_DATA} is not a JSON object; remove it`);
}

/**
 * A three-way merge. `saved` is the value in the annotation, `unedited` is what a round trip makes of that, and
 * `written` is what the client's object converts to. Whatever the client did not change comes back as it was saved.
 */
export function restore(written: unknown, unedited: unknown, saved: unknown): unknown {
  if (isDeepStrictEqual(written, unedited)) return saved;
  if (isList(written) && isList(unedited) && isList(saved)) return restoreItems(written, unedited, saved);
  if (!isFields(saved) || !(written === undefined || isFields(written))) return written;
  const merged = mapFields({ ...saved, ...written }, (_, key) => {
    const value = restore(valueAt(written, [key]), valueAt(unedited, [key]), valueAt(saved, [key]));
    // An explicit `false` or an empty value must not bring back an object that the client has removed.
    return !written && (value === false || isEmpty(value)) ? undefined : value;
  });
  return written || !isEmpty(merged) ? merged : undefined;
}

function restoreItems(written: readonly unknown[], unedited: readonly unknown[], saved: readonly unknown[]): unknown[] {
  return written.flatMap((item, index) => {
    const key = ITEM_KEYS.find((name) => valueAt(item, [name]) !== undefined);
    if (key === undefined) {
      const isAligned = written.length === saved.length && unedited.length === saved.length;
      return [isAligned ? restore(item, unedited[index], saved[index]) : item];
    }
    const [twins = [], before = [], originals = []] = [written, unedited, saved].map((list) =>
      list.filter((other) => valueAt(other, [key]) === valueAt(item, [key])),
    );
    if (twins.length !== 1 || before.length !== 1) return [item];
    // An argument that is given twice is one entry of a map in the older version.
    return isDeepStrictEqual(item, before[0]) ? originals : [restore(item, before[0], originals.at(-1))];
  });
}
