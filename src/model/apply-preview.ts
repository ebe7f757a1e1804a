import { isApplyOf, withCanonicalSteps } from './field-sets.ts';
import { isList, isRecord, type JsonObject, member } from './json.ts';
import { canonicalJson, parseExactJson } from './json-text.ts';
import type { ManagedFields } from './managed-fields.ts';

/** A part of an object that an apply leaves in place, although the manifest does not have it. */
export interface RetainedField {
  /** Its path in `managedFields`. */
  readonly steps: readonly string[];
  /** The field names along that path. */
  readonly fields: readonly string[];
  readonly value: unknown;
  readonly isItem: boolean;
  /** Whether some manager owns a part of it. If none does, it is a default that the server filled in. */
  readonly isOwned: boolean;
  /** Those of its parts that could be removed while the rest stays. */
  readonly parts: readonly RetainedField[];
}

/** A replacement for a retained field: another value, and optionally another name. */
export interface Substitute {
  readonly value: unknown;
  readonly name?: string;
}

/** What an apply would make of an object. */
export interface ApplyPreview {
  readonly retained: readonly RetainedField[];
  readonly without: (
    removed: ReadonlySet<RetainedField>,
    substitutes?: ReadonlyMap<RetainedField, Substitute>,
  ) => JsonObject;
}

/** A place in the object, with what each manager owns there. */
interface Position {
  readonly steps: readonly string[];
  readonly ours: JsonObject | undefined;
  readonly others: readonly JsonObject[];
}

interface Edits {
  readonly removed: ReadonlySet<RetainedField>;
  readonly substitutes: ReadonlyMap<RetainedField, Substitute> | undefined;
}

/**
 * Returns a value with the edits made, or `undefined` if the value itself is removed. It calls `rename` if its key in
 * the parent map changes.
 */
type Render = (edits: Edits, rename?: (name: string) => void) => unknown;

/**
 * Merges a manifest into an object as server-side apply does. It needs no schema, since `managedFields` show which lists
 * have keys. They do not always show which maps are atomic, so the result may have more than the server's would.
 */
export function previewApply(
  manifest: JsonObject,
  live: JsonObject,
  entries: readonly ManagedFields[],
  manager: string,
): ApplyPreview {
  const fieldsOf = (isOurs: boolean): JsonObject[] =>
    entries.filter((entry) => isApplyOf(manager, entry) === isOurs).map(({ fieldsV1 }) => withCanonicalSteps(fieldsV1));
  const retained: RetainedField[] = [];
  const render = merge(manifest, live, { steps: [], ours: fieldsOf(true)[0], others: fieldsOf(false) }, retained);
  return { retained, without: (removed, substitutes) => render({ removed, substitutes }) as JsonObject };
}

/** Either value may be absent. Fields that only `have` holds are appended to `retained`. */
function merge(want: unknown, have: unknown, at: Position, retained: RetainedField[]): Render {
  if (want === undefined) return keep(have, at, retained);
  return mergeParts(want, have, at, retained) ?? (() => want);
}

function keep(have: unknown, at: Position, retained: RetainedField[]): Render {
  const { steps, ours, others } = at;
  const isItem = !steps.at(-1)?.startsWith('f:');
  // The server removes what we applied before, unless somebody else holds it too.
  if (ours && !(isItem ? others.some(ownsItself) : others.length > 0)) return () => undefined;
  const parts: RetainedField[] = [];
  const render = (stepsBelow(at).length > 0 && mergeParts(isList(have) ? [] : {}, have, at, parts)) || (() => have);
  const field = {
    steps,
    fields: steps.filter((step) => step.startsWith('f:')).map((step) => step.slice(2)),
    value: have,
    isItem,
    isOwned: others.length > 0,
    // An item without one of its plain fields would be another item, such as a port that has lost its name.
    parts: isItem ? parts.filter(({ fields }) => typeof member(have, fields.at(-1) ?? '') === 'object') : parts,
  };
  retained.push(field);
  return (edits, rename) => {
    const substitute = edits.substitutes?.get(field);
    if (substitute?.name) rename?.(substitute.name);
    if (substitute) return substitute.value;
    return edits.removed.has(field) ? undefined : render(edits);
  };
}

/** Gives nothing for values that are replaced whole. */
function mergeParts(want: unknown, have: unknown, at: Position, retained: RetainedField[]): Render | undefined {
  if (isList(want) && isList(have) && stepsBelow(at).length > 0) return mergeItems(want, have, at, retained);
  if (!isRecord(want) || !isRecord(have)) return undefined;
  const members = Object.keys({ ...have, ...want }).map(
    (key) => [key, merge(member(want, key), member(have, key), below(at, `f:${key}`), retained)] as const,
  );
  return (edits) =>
    Object.fromEntries(
      members.flatMap(([key, render]) => {
        let name = key;
        const value = render(edits, (other) => (name = other));
        return name === key
          ? [[key, value]]
          : [
              [key, undefined],
              [name, value],
            ];
      }),
    );
}

function mergeItems(
  want: readonly unknown[],
  have: readonly unknown[],
  at: Position,
  retained: RetainedField[],
): Render {
  const keys = stepsBelow(at).filter((step) => step.startsWith('k:'));
  const names = [...new Set(keys.flatMap((step) => Object.keys(parseExactJson(step.slice(2)) as JsonObject)))];
  const stepTo = (item: unknown, by: readonly string[]): string =>
    keys.length === 0
      ? `v:${canonicalJson(item)}`
      : `k:${canonicalJson(Object.fromEntries(by.map((name) => [name, member(item, name)])))}`;
  const unmatched = new Map(want.map((item) => [stepTo(item, names), item]));
  const items = have.map((item) => {
    const position = below(at, stepTo(item, names));
    // A manifest may leave out a key that has a default. One that somebody else set need not have that value.
    const isDefault = (name: string): boolean =>
      position.ours ? !position.ours[`f:${name}`] : below(position, `f:${name}`).others.length === 0;
    const forms = [names, ...names.filter(isDefault).map((omitted) => names.filter((name) => name !== omitted))];
    const step = forms.map((by) => stepTo(item, by)).find((form) => unmatched.has(form)) ?? '';
    const wanted = unmatched.get(step);
    unmatched.delete(step);
    return merge(wanted, item, position, retained);
  });
  return (edits) => [
    ...items.map((render) => render(edits)).filter((item) => item !== undefined),
    ...unmatched.values(),
  ];
}

function below({ steps, ours, others }: Position, step: string): Position {
  return {
    steps: [...steps, step],
    ours: member(ours, step) as JsonObject | undefined,
    others: others.map((fields) => member(fields, step)).filter(isRecord),
  };
}

function stepsBelow({ ours = {}, others }: Position): string[] {
  return [ours, ...others].flatMap((fields) => Object.keys(fields)).filter((step) => step !== '.');
}

function ownsItself(fields: JsonObject): boolean {
  return '.' in fields || Object.keys(fields).length === 0;
}
