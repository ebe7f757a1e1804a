import type { Condition } from './condition.ts';
import { printerColumns } from './crd/columns.ts';
import { type Converter, converterOf, type OlderVersion, olderVersions } from './crd/conversion.ts';
import { namesOf, splitApiVersion } from './crd/names.ts';
import { addVersions } from './crd/older-versions.ts';
import { problemsOf } from './crd/problems.ts';
import { refuse } from './crd/refusal.ts';
import { ensureSpec, rootSchema } from './crd/root.ts';
import { addRules } from './crd/rules.ts';
import { scaleSubresource } from './crd/scale.ts';
import type { Column, Crd, Rule, ScalePaths, Schema } from './crd/types.ts';
import type { ZodSchema } from './crd/zod.ts';
import { UsageError } from './errors.ts';
import { deepFreeze, type Frozen, isList, isRecord, jsonCopy, listAt, member } from './json.ts';
import { isKind, type Kind } from './kind.ts';
import type { KubeObject } from './object.ts';
import { checkOptions } from './options.ts';

export type { Converted, Convertible, OlderVersion } from './crd/conversion.ts';
export type { Column, Crd, CrdSchema, Rule, ScalePaths, Schema, Validation } from './crd/types.ts';

/** The options of `defineResource`. */
export interface ResourceOptions<Spec, Status, Older = object> {
  /** A group and a version, such as `example.com/v1`. */
  readonly apiVersion: string;
  /** In CamelCase, such as `Website`. */
  readonly kind: string;
  /** With `.optional()`, an object may have no spec, and the server supplies none. */
  readonly spec: Schema<Spec>;
  /** The fields beside `conditions`, each of which becomes optional. The default is none. */
  readonly status?: Schema<Status>;
  /** The default is `'Namespaced'`. */
  readonly scope?: 'Namespaced' | 'Cluster';
  /** The default is the kind in lower case, with a regular English ending. */
  readonly plural?: string;
  /** Other names for kubectl. The default is none. */
  readonly shortNames?: readonly string[];
  /** Names under which kubectl lists it with other kinds. The default is none. */
  readonly categories?: readonly string[];
  /** Those of the CRD itself. The default is none. */
  readonly labels?: Readonly<Record<string, string>>;
  /** What `kubectl get` shows between the name and the age. The default is nothing. */
  readonly columns?: readonly Column[];
  /** Serves the `scale` subresource. The default is not to. */
  readonly scale?: ScalePaths;
  /** CEL rules that the API server enforces. The default is none. */
  readonly rules?: readonly Rule[];
  /** Older versions, by names such as `v1alpha1`. Serving them takes the webhook server. The default is none. */
  readonly versions?: {
    readonly [Name in keyof Older]: OlderVersion<Older[Name], NoInfer<NonNullable<Spec>>, NoInfer<Status>>;
  };
}

/** An object of a kind that `defineResource` made. */
export type ResourceObject<Spec, Status> = KubeObject & {
  spec: Spec;
  status?: Partial<Status> & { conditions?: Condition[] };
};

/** A kind of our own, with its definition. */
export interface Resource<T = KubeObject> extends Kind<T> {
  /** The CustomResourceDefinition, ready for server-side apply. */
  readonly crd: Frozen<Crd>;
  /**
   * What the schemas, with their refinements, find wrong with an object: empty if it is valid. Each entry has a field's
   * path and what was expected, never the value. It changes nothing and never throws.
   */
  readonly problems: (object: unknown) => string[];
}

const OPTIONS = [
  'apiVersion',
  'kind',
  'spec',
  'status',
  'scope',
  'plural',
  'shortNames',
  'categories',
  'labels',
  'columns',
  'scale',
  'rules',
  'versions',
];
/** The status schema of each resource, which is also that of an older version that has none of its own. */
const STATUS_SCHEMAS = new WeakMap<object, ZodSchema | undefined>();

/**
 * A kind of our own, from zod schemas: its types, its CRD and its validation. It throws a UsageError that names the
 * field or the option that a CRD cannot express.
 */
export function defineResource<Spec extends object | undefined, Status extends object = object, Older = object>(
  options: ResourceOptions<Spec, Status, Older>,
): Resource<ResourceObject<Spec, Status>> {
  return naming('defineResource', options, () => {
    checkOptions('the definition', options ?? null, OPTIONS);
    const spec = options.spec as ZodSchema;
    const status = options.status as ZodSchema | undefined;
    const resource: Resource<ResourceObject<Spec, Status>> = Object.freeze({
      apiVersion: options.apiVersion,
      kind: options.kind,
      crd: deepFreeze(jsonCopy(crdOf({ ...options, versions: undefined }, spec, status))),
      problems: (object: unknown) => problemsOf(object, spec, status),
    });
    STATUS_SCHEMAS.set(resource, status);
    return Object.freeze(versioned(resource, options.versions ?? {}));
  });
}

/**
 * Adds older versions to a resource that was defined without any, for an operator's `resources`. Programs that only use
 * the kind then need not load the conversions. These versions are served only where the operator serves its webhooks.
 */
export function withVersions<Spec, Status, Older = object>(
  resource: Resource<ResourceObject<Spec, Status>>,
  versions: { readonly [Name in keyof Older]: OlderVersion<Older[Name], NoInfer<NonNullable<Spec>>, NoInfer<Status>> },
): Resource<ResourceObject<Spec, Status>> {
  return naming('withVersions', resource, () => {
    if (!isResource(resource) || converterFor(resource))
      throw new UsageError('its first argument must be a result of defineResource that has no "versions"');
    return Object.freeze({ ...versioned(resource, versions), base: resource });
  });
}

/** The resource that `withVersions` was given. Any other resource is returned as it is. */
export function baseOf(resource: Resource<unknown>): Resource<unknown> {
  return (member(resource, 'base') as Resource<unknown> | undefined) ?? resource;
}

/** A result of `withVersions` without those versions. Any other resource is returned as it is. */
export function withoutAddedVersions(resource: Resource<unknown>): Resource<unknown> {
  const base = baseOf(resource);
  const unserved = resource.crd.spec.versions.slice(1).map(({ name }) => name);
  return base === resource ? resource : Object.freeze({ ...base, base, unserved });
}

/** The versions that `withoutAddedVersions` has taken from a resource. */
export function unservedVersionsOf(resource: Resource<unknown>): string[] {
  return listAt(resource, 'unserved').map(String);
}

function versioned<T>(resource: Resource<T>, versions: unknown): Resource<T> & { readonly convert?: Converter } {
  const { group, version } = splitApiVersion(resource.apiVersion);
  const older = olderVersions(versions, version);
  if (older.size === 0) return resource;
  const crd = jsonCopy(resource.crd) as Crd;
  addVersions(crd, older, STATUS_SCHEMAS.get(resource));
  return { ...resource, crd: deepFreeze(jsonCopy(crd)), convert: converterOf(group, version, older) };
}

/** Puts the function's name and the kind before the message of a UsageError. */
function naming<T>(name: string, subject: unknown, define: () => T): T {
  try {
    return define();
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const kind = member(subject, 'kind');
    throw new UsageError(`${name}${typeof kind === 'string' ? ` ${kind}` : ''}: ${error.message}`);
  }
}

/** Whether `defineResource` made this kind. */
export function isResource(value: unknown): value is Resource {
  return isKind(value) && isRecord(member(value, 'crd')) && typeof member(value, 'problems') === 'function';
}

/** How a resource's versions are converted, if it has several. */
export function converterFor(resource: Resource<unknown>): Converter | undefined {
  return member(resource, 'convert') as Converter | undefined;
}

/** Whether a resource has CEL rules, and older versions that clients could write at to get around them. */
export function hasRulesForOlderVersions({ crd }: Resource<unknown>): boolean {
  const [current, older] = crd.spec.versions;
  return older !== undefined && JSON.stringify(current?.schema).includes('"x-kubernetes-validations":');
}

function crdOf(
  options: ResourceOptions<object | undefined, object>,
  spec: ZodSchema,
  status: ZodSchema | undefined,
): Crd {
  const { scope = 'Namespaced', shortNames = [], categories = [], labels, columns = [], rules = [], scale } = options;
  if (scope !== 'Namespaced' && scope !== 'Cluster') refuse('scope', 'is unknown', `use 'Namespaced' or 'Cluster'`);
  for (const [name, value] of Object.entries({ shortNames, categories, columns, rules })) {
    if (!isList(value)) refuse(name, 'is not a list', 'put it in brackets');
  }
  if (labels !== undefined && !(isRecord(labels) && Object.values(labels).every((value) => typeof value === 'string')))
    refuse('labels', 'is not a map of strings', `write one such as { tier: 'core' }`);
  const { group, version } = splitApiVersion(options.apiVersion);
  const names = namesOf(group, options.kind, options.plural, { shortNames, categories });
  const root = rootSchema(spec, status);
  addRules(root, rules);
  ensureSpec(root, spec);
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${names.plural}.${group}`, labels },
    spec: {
      group,
      names,
      scope,
      conversion: { strategy: 'None' },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          schema: { openAPIV3Schema: root },
          subresources: { status: {}, scale: scale === undefined ? undefined : scaleSubresource(root, scale) },
          additionalPrinterColumns: printerColumns(root, columns),
        },
      ],
    },
  };
}
