// A CEL rule or a webhook can refuse another writer's field for two reasons: it contradicts our manifest, or both
// together exceed a limit. The message does not say which, so this finds out by dry runs with that field changed.

import type { RetainedField, Substitute } from './apply-preview.ts';
import { namesIn, type Validity } from './clash-search.ts';
import { isList, isRecord } from './json.ts';

const MAX_VARIANTS = 16;

/**
 * Whether a field is refused because of its content, and not because of a size or count limit. False when in doubt.
 * `refused` has the paths that the server named, and `dryRun` tries the object with a substitute for the field.
 */
export async function isContradiction(
  { value, fields, isItem }: RetainedField,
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
