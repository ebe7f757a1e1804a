import { messageOf, UsageError } from '../errors.ts';
import { type Frozen, isList, isRecord, jsonCopy, type JsonObject, member, textAt } from '../json.ts';
import { exactCopy, IntegerSources, roundedCopy } from '../large-integers.ts';
import type { ObjectMeta } from '../object.ts';
import { checkOptions } from '../options.ts';
import type { CrdLookup } from './crd-lookup.ts';
import { refuse } from './refusal.ts';
import type { Column, ScalePaths, Schema } from './types.ts';
import { definitionOf, isZodSchema } from './zod.ts';

/** What a conversion is given. During a server-side apply, any field of `spec` may be absent, whatever its type says. */
export interface Convertible<Spec, Status> {
  readonly metadata: Frozen<Partial<ObjectMeta>>;
  readonly spec: Spec;
  readonly status: Partial<Status> | undefined;
  /** Returns the labels and annotations of the CRD with this name, or `undefined` if there is no such CRD. */
  readonly crd: (name: string) => Frozen<Pick<ObjectMeta, 'labels' | 'annotations'>> | undefined;
}

/** What a conversion gives. */
export interface Converted<Spec, Status> {
  /** `undefined` leaves the spec out, for a CRD that refuses an empty one. */
  readonly spec: Spec | undefined;
  /** The default is the status as it is. `conditions` is carried over, unless the older version has its own. */
  readonly status?: Partial<Status> | undefined;
  /** Where to keep what the other version has no field for. `undefined` removes one. The default is to change none. */
  readonly annotations?: Readonly<Record<string, string | undefined>>;
  /** Labels to set or remove, in the same way. The default is to change none. */
  readonly labels?: Readonly<Record<string, string | undefined>>;
}

/** An older version of a resource, which is served by converting to and from the current one. */
export interface OlderVersion<OldSpec, Spec, Status> {
  readonly spec: Schema<OldSpec>;
  /** If it has a field `conditions`, the functions convert those too. The default is the current version's. */
  readonly status?: Schema<object>;
  /** What `kubectl get` shows at this version. The default is nothing. */
  readonly columns?: readonly Column[];
  /** Serves the `scale` subresource at this version. The default is not to. */
  readonly scale?: ScalePaths;
  /** Makes the API server warn whoever uses it. A string is the warning's text. The default is false. */
  readonly deprecated?: boolean | string;
  toCurrent(object: Convertible<NoInfer<OldSpec>, Record<string, unknown>>): Converted<Spec, Status>;
  fromCurrent(object: Convertible<Spec, Status>): Converted<NoInfer<OldSpec>, Record<string, unknown>>;
}

export type AnyVersion = OlderVersion<unknown, unknown, object>;

const OPTIONS = ['spec', 'status', 'columns', 'scale', 'deprecated', 'toCurrent', 'fromCurrent'];

/** Gives an object at another `apiVersion`. An integer beyond 2^53 is a bigint in both. It throws what a conversion function throws. */
export type Converter = (object: JsonObject, apiVersion: string, crd: CrdLookup) => JsonObject;

/** The `versions` of a definition, checked, by their names. */
export function olderVersions(given: unknown, current: string): Map<string, AnyVersion> {
  if (!isRecord(given)) refuse('versions', 'is not an object', 'give each version by its name, such as v1alpha1');
  for (const [name, version] of Object.entries(given)) {
    if (name === current) refuse(`versions.${name}`, 'is the current version', 'list only the older ones');
    checkOptions(`versions.${name}`, version ?? null, OPTIONS);
    if (!isList(member(version, 'columns') ?? []))
      refuse(`versions.${name}.columns`, 'is not a list', 'put it in brackets');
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
  return (object, apiVersion, crd) => {
    if (object.apiVersion === apiVersion) return object;
    const [from, to] = [versionOf(textAt(object, 'apiVersion')), versionOf(apiVersion)];
    const hub = from ? step(object, from, 'toCurrent', crd) : object;
    return { ...(to ? step(hub, to, 'fromCurrent', crd) : hub), apiVersion };
  };
}

/** The message for a conversion that threw. It names the object, since the request may have been for a list. */
export function conversionFailure(object: unknown, apiVersion: string, error: unknown): string {
  const metadata = member(object, 'metadata');
  const name = [textAt(metadata, 'namespace'), textAt(metadata, 'name')].filter(Boolean).join('/');
  return `${name && `${name}: `}cannot convert to ${apiVersion}: ${messageOf(error)}`;
}

export function hasOwnConditions({ status }: AnyVersion): boolean {
  const definition = isZodSchema(status) ? definitionOf(status) : undefined;
  return definition?.type === 'object' && Object.hasOwn(definition.shape, 'conditions');
}

function step(
  object: JsonObject,
  version: AnyVersion,
  direction: 'toCurrent' | 'fromCurrent',
  crd: CrdLookup,
): JsonObject {
  const given = roundedCopy(object);
  const integers = new IntegerSources().addDraft(given);
  const { metadata = {}, spec = {}, status } = given;
  const result: unknown = version[direction]({ metadata, spec, status, crd } as Convertible<unknown, JsonObject>);
  if (!isRecord(result) || !('spec' in result) || !(result.spec === undefined || isRecord(result.spec)))
    throw new UsageError('a conversion must return { spec }, and must not be async');
  checkOptions('the result of a conversion', result, ['spec', 'status', 'annotations', 'labels']);
  const own = isRecord(object.metadata) ? object.metadata : {};
  const [labels, annotations] = ['labels', 'annotations'].map((key) =>
    unlessEmpty(jsonCopy({ ...(own[key] as object), ...(result[key] as object) })),
  );
  const converted = exactCopy({ spec: result.spec, status: result.status }, integers);
  const carried = hasOwnConditions(version) ? {} : { conditions: member(object.status, 'conditions') };
  const newStatus = isRecord(converted.status) ? jsonCopy({ ...converted.status, ...carried }) : undefined;
  return jsonCopy({
    ...object,
    metadata: { ...own, labels, annotations },
    spec: object.spec === undefined ? unlessEmpty(jsonCopy(converted.spec ?? {})) : converted.spec,
    // A CRD from elsewhere may refuse to update an object that was stored with an empty status.
    status: newStatus && direction === 'toCurrent' ? unlessEmpty(newStatus) : (newStatus ?? object.status),
  });
}

function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}
