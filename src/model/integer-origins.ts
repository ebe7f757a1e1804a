import { UsageError } from './errors.ts';
import { isList, type JsonObject, member, textAt } from './json.ts';
import { canonicalJson } from './json-text.ts';

interface Step {
  /** A map or a list. */
  readonly holder: JsonObject;
  readonly key: string;
}

/** A number beyond 2^53, and where it is. */
export interface Place extends Step {
  /** From the root down to the number. */
  readonly steps: readonly Step[];
  readonly rounded: number;
  exact: bigint | undefined;
}

/**
 * Computes a lookup key from a number's position, such as its path or field name, or `undefined` if it does not apply.
 * A rounded number is matched to the originals that have the same key.
 */
type Matcher = (place: Place) => string | undefined;

/**
 * Recovers the exact value of each rounded number from the objects that were read. Up to 2,048 integers round to the
 * same number. If several of those were read, it matches by path and neighbouring fields, and throws if that is still
 * ambiguous.
 */
export function traceOrigins(places: readonly Place[], read: (rounded: number) => readonly Place[]): void {
  const pathOf = pathsByItem();
  const clues: readonly (readonly [matcher: Matcher, keepsOrder: boolean])[] = [
    [(place) => versionOf(place) && `${versionOf(place)} ${pathOf(place)}`, true],
    [(place) => (isInList(place) ? pathOf(place) : undefined), true],
    [namedField, false],
    [fieldOf, false],
  ];
  for (const [rounded, alike] of groupBy(places, (place) => place.rounded)) {
    const candidates = read(rounded);
    if (candidates.length === 0) continue;
    const only = onlyValueOf(candidates);
    for (const place of alike) place.exact ??= only;
    for (const [matcher, keepsOrder] of clues) {
      if (alike.every(({ exact }) => exact !== undefined)) break;
      const byClue = groupBy(candidates, matcher);
      for (const [text, group] of groupBy(alike, matcher)) {
        const matches = byClue.get(text) ?? [];
        // Outside lists, a match by field name may find the old value that this write means to replace, so skip it.
        if (matcher === namedField && !group.some(isInList) && !matches.some(isInList)) continue;
        // More copies than originals means that this matcher cannot tell them apart.
        const values = group.length <= matches.length ? valuesFor(group, matches, keepsOrder) : [];
        for (const [index, place] of group.entries()) place.exact ??= values[index];
      }
    }
    const lost = alike.find(({ exact }) => exact === undefined);
    if (lost) throw ambiguity(lost);
  }
}

function onlyValueOf(places: readonly Place[]): bigint | undefined {
  return places.every(({ exact }) => exact === places[0]?.exact) ? places[0]?.exact : undefined;
}

/** The exact value for each of a group of places, or none. */
function valuesFor(group: readonly Place[], matches: readonly Place[], keepsOrder: boolean): (bigint | undefined)[] {
  const only = onlyValueOf(matches);
  if (only !== undefined) return group.map(() => only);
  if (!keepsOrder) return [];
  // Items that look the same are taken to keep their order, as long as none has come or gone.
  const [values = [], ...others] = [...groupBy(matches, ({ steps }) => steps[0]?.holder).values()].map((inObject) =>
    inObject.map(({ exact }) => exact),
  );
  return values.length === group.length && others.every((other) => other.join() === values.join()) ? values : [];
}

/** Writes list items by their name, or else by their content, so that a path holds when a list is reordered. */
function pathsByItem(): (place: Place) => string {
  const numbers = new Map<string, number>();
  const known = new Map<unknown, number>();
  const identify = (item: unknown): number => {
    if (!known.has(item)) {
      const text = canonicalJson(textAt(item, 'name') || item);
      if (!numbers.has(text)) numbers.set(text, numbers.size);
      known.set(item, numbers.get(text) ?? 0);
    }
    return known.get(item) ?? 0;
  };
  return ({ steps }) => JSON.stringify(steps.map(({ holder, key }) => (isList(holder) ? identify(holder[key]) : key)));
}

function versionOf({ steps }: Place): string | undefined {
  const metadata = member(steps[0]?.holder, 'metadata');
  const [uid, resourceVersion] = [textAt(metadata, 'uid'), textAt(metadata, 'resourceVersion')];
  return uid && resourceVersion ? `${uid}/${resourceVersion}` : undefined;
}

function isInList({ steps }: Place): boolean {
  return steps.some(({ holder }) => isList(holder));
}

/** The field, with the name of the nearest item or object around it. */
function namedField(place: Place): string | undefined {
  const names = place.steps.map(({ holder }) => textAt(holder, 'name') || textAt(holder.metadata, 'name'));
  const name = names.findLast(Boolean);
  return name && `${name} ${fieldOf(place)}`;
}

function fieldOf({ steps }: Place): string {
  return `.${steps.findLast(({ holder }) => !isList(holder))?.key}`;
}

/** Leaves out what has no key. */
function groupBy<K>(places: readonly Place[], keyOf: (place: Place) => K | undefined): Map<K, Place[]> {
  const groups = new Map<K, Place[]>();
  for (const place of places) {
    const key = keyOf(place);
    if (key !== undefined && !groups.get(key)?.push(place)) groups.set(key, [place]);
  }
  return groups;
}

function ambiguity({ steps }: Place): UsageError {
  const path = steps.map(({ holder, key }) => (isList(holder) ? `[${key}]` : `.${key}`)).join('');
  return new UsageError(
    `${path.replace(/^\./, '')} may be any of several integers beyond 2^53 that were read, which round to the same number; ` +
      'pass on the map or list that held it, or write it as a bigint',
  );
}
