import { UsageError } from '../errors.ts';
import { type Frozen, isRecord, jsonCopy, type JsonObject, member, textAt } from '../json.ts';
import { exactCopy, IntegerSources, roundedCopy } from '../large-integers.ts';
import type { ObjectMeta } from '../object.ts';
import { checkOptions } from '../options.ts';
import { refuse } from './refusal.ts';
import type { Schema } from './types.ts';

/** What a conversion is given. During a server-side apply, any field of `spec` may be absent, whatever its type says. */
export interface Convertible<Spec, Status> {
  readonly metadata: Frozen<Partial<ObjectMeta>>;
  readonly spec: Spec;
  readonly status: Partial<Status> | undefined;
}

/** What a conversion gives. */
export interface Converted<Spec, Status> {
  readonly spec: Spec;
  /** The default is the status as it is. `conditions` is always carried over. */
  readonly status?: Partial<Status> | undefined;
  /** Where to keep what the other version has no field for. `undefined` removes one. The default is to change none. */
  readonly annotations?: Readonly<Record<string, string | undefined>>;
}

/** An older version of a resource, which is served by converting to and from the current one. */
export interface OlderVersion<OldSpec, Spec, Status> {
  readonly spec: Schema<OldSpec>;
  /** The default is the current version's. */
  readonly status?: Schema<object>;
  /** Makes the API server warn whoever uses it. A string is the warning's text. The default is false. */
  readonly deprecated?: boolean | string;
  toCurrent(object: Convertible<NoInfer<OldSpec>, Record<string, unknown>>): Converted<Spec, Status>;
  fromCurrent(object: Convertible<Spec, Status>): Converted<NoInfer<OldSpec>, Record<string, unknown>>;
}

type AnyVersion = OlderVersion<unknown, unknown, object>;

/** Gives an object at another `apiVersion`. An integer beyond 2^53 is a bigint in both. It throws what a conversion function throws. */
export type Converter = (object: JsonObject, apiVersion: string) => JsonObject;

/** The `versions` of a definition, checked, by their names. */
export function olderVersions(given: unknown, current: string): Map<string, AnyVersion> {
  if (!isRecord(given)) refuse('versions', 'is not an object', 'give each version by its name, such as v1alpha1');
  for (const [name, version] of Object.entries(given)) {
    if (name === current) refuse(`versions.${name}`, 'is the current version', 'list only the older ones');
    checkOptions(`versions.${name}`, version ?? null, ['spec', 'status', 'deprecated', 'toCurrent', 'fromCurrent']);
    const deprecated = member(version, 'deprecated') ?? false;
    const isText =
      typeof deprecated === 'string' && Buffer.byteLength(deprecated) <= 256 && /^\P{C}+$/u.test(deprecated);
    if (typeof deprecated !== 'boolean' && !isText)
      refuse(`versions.${name}.deprecated`, 'cannot be a warning', 'give true, or one line of up to 256 bytes');
    for (const direction of ['toCurrent', 'fromCurrent'])
      if (typeof member(version, direction) !== 'function')
        refuse(`versions.${name}.${direction}`, 'is not a function', 'give one');
  }
  return new Map(Object.entries(given as Record<string, AnyVersion>));
}

/** Converts between any two versions, by way of the current one. */
export function converterOf(group: string, current: string, older: ReadonlyMap<string, AnyVersion>): Converter {
  const versionOf = (apiVersion: string): AnyVersion | undefined => {
    const version = older.get(apiVersion.slice(group.length + 1));
    if (version || apiVersion === `${group}/${current}`) return version;
    throw new UsageError(`${apiVersion} is not among its versions; add it to "versions"`);
  };
  return (object, apiVersion) => {
    if (object.apiVersion === apiVersion) return object;
    const [from, to] = [versionOf(textAt(object, 'apiVersion')), versionOf(apiVersion)];
    const hub = from ? step(object, (given) => from.toCurrent(given)) : object;
    return { ...(to ? step(hub, (given) => to.fromCurrent(given)) : hub), apiVersion };
  };
}

function step(object: JsonObject, convert: (given: Convertible<unknown, JsonObject>) => unknown): JsonObject {
  const given = roundedCopy(object);
  const integers = new IntegerSources().addDraft(given);
  const { metadata = {}, spec = {}, status } = given;
  const result = convert({ metadata, spec, status } as Convertible<unknown, JsonObject>);
  if (!isRecord(result) || !isRecord(result.spec))
    throw new UsageError('a conversion must return { spec }, and must not be async');
  checkOptions('the result of a conversion', result, ['spec', 'status', 'annotations']);
  const conditions = member(object.status, 'conditions');
  const own = isRecord(object.metadata) ? object.metadata : {};
  const annotations = jsonCopy({ ...(own.annotations as object), ...(result.annotations as object) });
  const converted = exactCopy({ spec: result.spec, status: result.status }, integers);
  return jsonCopy({
    ...object,
    metadata: { ...own, annotations: Object.keys(annotations).length > 0 ? annotations : undefined },
    spec: object.spec === undefined && Object.keys(jsonCopy(result.spec)).length === 0 ? undefined : converted.spec,
    status: isRecord(converted.status) ? { ...converted.status, conditions } : object.status,
  });
}
