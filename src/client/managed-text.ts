// `managedFields` is up to two thirds of an object's JSON, and is rarely needed. So it is cut out before parsing, and
// parsed on demand.

import { isList, isRecord, member } from '../model/json.ts';
import { parseRounding } from '../model/large-integers.ts';
import type { ManagedFields } from '../model/managed-fields.ts';

const KEY = '"managedFields":';
/** Matches a JSON array with no nested array. `managedFields` never has one. */
const FLAT_LIST = /\[[^"[\]]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[^"[\]]*)*\]/y;
/** Longer texts are parsed whole, because the pattern's use of the stack grows with the text. */
const LONGEST = 2 ** 20;
const PLACEHOLDER = 0;

/** An object's `managedFields`, as the JSON that the server sent. */
export class ManagedText {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** An object's `managedFields`, parsed or not. */
export type Managers = ManagedText | readonly ManagedFields[];

/** Parses `managedFields`. Invalid JSON counts as no entries. */
export function entriesOf(managers: Managers | undefined): readonly ManagedFields[] {
  if (!(managers instanceof ManagedText)) return managers ?? [];
  const entries = parseOrNothing(managers.text);
  return isList(entries) ? entries.filter(isRecord) : [];
}

/**
 * Parses the JSON of an object, or of a watch event with the object in `field`. The object's `managedFields` become a
 * `ManagedText`, unless the text has an unusual form. It gives `undefined` for what is not JSON.
 */
export function parseLeavingManagers(text: string, field?: string): unknown {
  const start = text.indexOf(KEY) + KEY.length;
  FLAT_LIST.lastIndex = start;
  if (start < KEY.length || text.length > LONGEST || !FLAT_LIST.test(text)) return parseOrNothing(text);
  const end = FLAT_LIST.lastIndex;
  const value = parseOrNothing(`${text.slice(0, start)}${PLACEHOLDER}${text.slice(end)}`);
  const metadata = member(field === undefined ? value : member(value, field), 'metadata');
  // The first `managedFields` in the text may belong to something else, such as a Pod template.
  if (!isRecord(metadata) || metadata.managedFields !== PLACEHOLDER) return parseOrNothing(text);
  // V8 would keep the whole network buffer alive for a plain slice. Concatenating forces a copy.
  metadata.managedFields = new ManagedText(` ${text.slice(start, end)}`.slice(1));
  return value;
}

export function parseOrNothing(text: string): unknown {
  try {
    return parseRounding(text);
  } catch {
    return undefined;
  }
}
