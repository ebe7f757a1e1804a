// A kind's conversion is one table that says where each field of the older version is in v1beta2. The table gives both
// directions, and also the older version's schema. A field that no table names keeps its place.

import type { Convertible, CrdSchema } from 'evenkeel';
import { type Fields, isEmpty, isFields, isList, mapFields, valueAt, withoutValue, withValue } from './json.ts';
import { propertyAt, withoutProperty, withProperty } from './schema-paths.ts';

/** The field that is being converted, and its surroundings. */
export interface Field {
  /** The field's path in the older version. */
  readonly path: string;
  readonly namespace: string | undefined;
  readonly crd: Convertible<unknown, unknown>['crd'];
  /** Collects what `down` could not convert. It never throws, since that would fail a whole list. */
  readonly problems: string[];
}

/** Converts one field. Both functions are also called for an absent field, and return `undefined` for none. */
export interface Codec {
  /** To v1beta2. It throws for a value that cannot be converted. */
  readonly up: (value: unknown, field: Field) => unknown;
  /** To the older version. */
  readonly down: (value: unknown, field: Field) => unknown;
  /** The older version's schema, given that of v1beta2. `undefined` is a field that is stored without validation. */
  readonly schema: (current: CrdSchema | undefined) => CrdSchema | undefined;
}

/**
 * Maps each path in the older version to its path in v1beta2, to its codec, or to both. A path must come before any
 * path that contains it.
 */
export type Moves = Readonly<Record<string, string | Codec | readonly [path: string, codec: Codec]>>;

/** In these maps, an empty string is a value. */
const MAPS = new Set(['labels', 'annotations', 'matchLabels', 'attributes', 'settings', 'config']);

/** v1beta2 refuses most empty strings, lists and objects, which clients written in Go send for a field that is not set. */
function withoutEmpty(value: unknown, key = ''): unknown {
  if (isList(value) && value.length > 0)
    return value.map((item) => (isFields(item) ? (withoutEmpty(item) ?? {}) : item));
  const result = isFields(value) && !MAPS.has(key) ? mapFields(value, withoutEmpty) : value;
  // An empty selector matches everything, so it differs from none.
  return isEmpty(result) && !(isFields(result) && /selector$/i.test(key)) ? undefined : result;
}

/** A field that has the same form in both versions. */
export const SAME: Codec = {
  up: (value) => withoutEmpty(value),
  down: (value) => withoutEmpty(value),
  schema: (current) => current,
};

function inside(field: Field, step: string): Field {
  return { ...field, path: field.path + step };
}

/** Converts an object. `added` lists the paths that only v1beta2 has. */
export function table(moves: Moves, added: readonly string[] = []): Codec {
  const rows = Object.entries(moves).map(([older, target]) => {
    const [current, codec] = typeof target === 'string' ? [target, SAME] : 'up' in target ? [older, target] : target;
    return { older: older.split('.'), current: current.split('.'), codec, step: `.${older}` };
  });
  const addedPaths = added.map((path) => path.split('.'));

  // All fields are taken out before any is put back, because some trade places.
  function move(object: Fields, field: Field, direction: 'up' | 'down'): Fields {
    const [from, to] = direction === 'up' ? (['older', 'current'] as const) : (['current', 'older'] as const);
    let rest = object;
    const moved = rows.map((row) => {
      const value = valueAt(rest, row[from]) ?? undefined;
      rest = withoutValue(rest, row[from]);
      return { path: row[to], value: row.codec[direction](value, inside(field, row.step)) };
    });
    // A field that was stored under its older name has no effect, and must not seem to have one.
    if (direction === 'down') rest = [...addedPaths, ...rows.map(({ older }) => older)].reduce(withoutValue, rest);
    rest = mapFields(rest, withoutEmpty);
    return moved.reduceRight((all, { path, value }) => (value === undefined ? all : withValue(all, path, value)), rest);
  }

  return {
    up(value, field) {
      const result = isFields(value) ? move(value, field, 'up') : value;
      return isEmpty(result) ? undefined : result;
    },
    down: (value, field) => (isFields(value) ? move(value, field, 'down') : value),
    schema(current) {
      if (!current?.properties) return current;
      let rest = current;
      const moved = rows.map((row) => {
        const schema = row.codec.schema(propertyAt(rest, row.current));
        const isInPlace = schema && row.older.length === 1 && `.${row.current.join('.')}` === row.step;
        if (!isInPlace) rest = withoutProperty(rest, row.current);
        return { path: row.older, schema };
      });
      rest = addedPaths.reduce(withoutProperty, rest);
      return moved.reduceRight((all, { path, schema }) => (schema ? withProperty(all, path, schema) : all), rest);
    },
  };
}

/** Converts each item of a list. */
export function listOf(item: Codec): Codec {
  const convert = (direction: 'up' | 'down') => (value: unknown, field: Field) => {
    if (!isList(value)) return value;
    const items = value.map((each, index) => item[direction](each, inside(field, `[${index}]`)) ?? {});
    return items.length > 0 ? items : undefined;
  };
  return {
    up: convert('up'),
    down: convert('down'),
    schema: (current) => current && { ...current, items: item.schema(current.items) },
  };
}
