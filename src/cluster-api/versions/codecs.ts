import type { CrdSchema } from 'evenkeel';
import { isEmpty, isFields, isList, mapFields, valueAt } from './json.ts';
import { type Codec, SAME } from './table.ts';

const unlessEmpty = (value: unknown): unknown => (isEmpty(value) ? undefined : value);

/** A field whose value is never changed, even if it is empty. */
export const VERBATIM: Codec = { ...SAME, up: (value) => value, down: (value) => value };

/** A field that is left out if it is empty, and whose parts are never changed. */
export const WHOLE: Codec = { ...SAME, up: unlessEmpty, down: unlessEmpty };

/** A field in which the older version cannot tell `false` or 0 from absence. */
export const UNLESS_ZERO: Codec = { ...SAME, up: (value) => value || undefined, down: (value) => value || undefined };

/** A field that v1beta2 does not have. */
export const DROPPED: Codec = { up: () => undefined, down: () => undefined, schema: () => undefined };

/** A field that the older version always has. It is `zero` where v1beta2 has nothing. */
export function always(zero: '' | 0 | false | object, codec: Codec = SAME): Codec {
  const type = zero === 0 ? 'integer' : (typeof zero as CrdSchema['type']);
  return {
    ...codec,
    down: (value, field) => codec.down(value ?? zero, field) ?? zero,
    schema: (current) => codec.schema(current) ?? (type === 'object' ? undefined : { type }),
  };
}

/** A flag that the older version always has, and that v1beta2 has once it is true. */
export const FLAG = always(false, UNLESS_ZERO);

/** Like `codec`, but an object or a list is kept when it is empty, because its presence has a meaning. */
export function evenIfEmpty(codec: Codec): Codec {
  const keeping =
    (convert: Codec['up']): Codec['up'] =>
    (value, field) =>
      convert(value, field) ?? (isFields(value) ? {} : value);
  return { ...codec, up: keeping(codec.up), down: keeping(codec.down) };
}

/** A map in the older version, and in v1beta2 a list that is sorted by `name`. Of two equal names, the last one counts. */
export function namedList(entry: Codec): Codec {
  return {
    up(value, field) {
      if (!isFields(value)) return value;
      // Kubernetes sorts by bytes.
      const names = Object.keys(value).toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
      return unlessEmpty(names.map((name) => ({ name, ...(entry.up(value[name], field) as object) })));
    },
    down(value, field) {
      if (!isList(value)) return value;
      const entries = value.filter(isFields).map(({ name, ...rest }) => [String(name), rest] as const);
      return unlessEmpty(mapFields(Object.fromEntries(entries), (rest) => entry.down(rest, field)));
    },
    schema(current) {
      const { name: _, ...properties } = current?.items?.properties ?? {};
      return current && { type: 'object', additionalProperties: entry.schema({ type: 'object', properties }) };
    },
  };
}

/** The arguments of a program. */
export const ARGS = namedList({
  up: (value) => ({ value: value ?? '' }),
  down: (entry) => valueAt(entry, ['value']) ?? '',
  schema: () => ({ type: 'string' }),
});
