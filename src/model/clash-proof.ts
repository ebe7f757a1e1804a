// A custom rule or a webhook refuses an object in the same way whether two parts contradict each other or there is no
// room for both, and its message may say anything. Dry runs with a changed part tell the two apart.

import type { Leftover, Substitute } from './apply-preview.ts';
import { namesIn, type Validity } from './clash-search.ts';
import { isList, isRecord } from './json.ts';

const MAX_VARIANTS = 16;

/**
 * Whether a part is refused for what it says, and not for the room that it takes. False when in doubt. `refused` has
 * the fields that the server names while the part is there, and `dryRun` asks with a substitute in its place.
 */
export async function isContradiction(
  { value, fields, isItem }: Leftover,
  refused: readonly string[],
  dryRun: (substitute: Substitute) => Promise<Validity>,
): Promise<boolean> {
  if (isItem) {
    // An item that is no smaller would break a limit just as well.
    for (const variant of variantsOf(value).slice(0, MAX_VARIANTS))
      if ((await dryRun({ value: variant })) === 'valid') return true;
    return false;
  }
  const path = `${fields.join('.').toLowerCase()}.`;
  // The schema may not allow an empty value, although the rule does.
  const isNewAndWithin = (fault: string): boolean =>
    !refused.includes(fault) && `${namesIn(fault).join('.')}.`.startsWith(path);
  for (const smaller of isRecord(value) ? [{}, emptied(value)] : [emptied(value)]) {
    const validity = await dryRun({ value: smaller });
    if (validity === 'valid' || (validity.length > 0 && validity.every(isNewAndWithin))) return false;
  }
  // The key of a map counts under any name. The server drops a field that the schema does not have.
  return (await dryRun({ value, name: `${fields.at(-1)}x` })) === 'valid';
}

/** The value with one string made longer, or one number made larger. */
function variantsOf(value: unknown): unknown[] {
  if (typeof value === 'string') return [`${value}x`];
  if (typeof value === 'number') return [value + 1, value + 101];
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, part]) => variantsOf(part).map((other) => ({ ...value, [key]: other })));
}

function emptied(value: unknown): unknown {
  if (typeof value === 'string') return '';
  if (typeof value === 'number' || typeof value === 'bigint') return 0;
  if (isList(value)) return [];
  return isRecord(value) ? Object.fromEntries(Object.entries(value).map(([key, part]) => [key, emptied(part)])) : value;
}
