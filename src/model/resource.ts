import type { Condition } from './condition.ts';
import { printerColumns } from './crd/columns.ts';
import { type Converter, converterOf, type OlderVersion, olderVersions } from './crd/conversion.ts';
import { namesOf, splitApiVersion } from './crd/names.ts';
import { problemsOf } from './crd/problems.ts';
import { refuse } from './crd/refusal.ts';
import { ensureSpec, rootSchema } from './crd/root.ts';
import { addRules } from './crd/rules.ts';
import { scaleSubresource } from './crd/scale.ts';
import type { Column, Crd, Rule, ScalePaths, Schema } from './crd/types.ts';
import type { ZodSchema } from './crd/zod.ts';
import { UsageError } from './errors.ts';
import { deepFreeze, type Frozen, isList, isRecord, jsonCopy, member } from './json.ts';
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
/** Until the webhook's address is known, this fails a conversion, where no conversion at all would lose fields. */
const NO_ADDRESS = { service: { namespace: 'system', name: 'webhook-service', path: '/convert', port: 443 } };

/**
 * A kind of our own, from zod schemas: its types, its CRD and its validation. It throws a UsageError that names the
 * field or the option that a CRD cannot express.
 */
export function defineResource<Spec extends object | undefined, Status extends object = object, Older = object>(
  options: ResourceOptions<Spec, Status, Older>,
): Resource<ResourceObject<Spec, Status>> {
  try {
    checkOptions('the definition', options ?? null, OPTIONS);
    const spec = options.spec as ZodSchema;
    const status = options.status as ZodSchema | undefined;
    const { group, version } = splitApiVersion(options.apiVersion);
    const older = olderVersions(options.versions ?? {}, version);
    const crd = crdOf({ ...options, versions: undefined }, spec, status);
    for (const [name, each] of older) {
      const schemas = { spec: each.spec as ZodSchema, status: (each.status as ZodSchema | undefined) ?? status };
      addVersion(crd, splitApiVersion(`${group}/${name}`).version, { ...schemas, deprecated: each.deprecated });
    }
    return Object.freeze({
      ...(older.size > 0 && { convert: converterOf(group, version, older) }),
      apiVersion: options.apiVersion,
      kind: options.kind,
      crd: deepFreeze(jsonCopy(crd)),
      problems: (object: unknown) => problemsOf(object, spec, status),
    });
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const kind = member(options, 'kind');
    throw new UsageError(`defineResource${typeof kind === 'string' ? ` ${kind}` : ''}: ${error.message}`);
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

function addVersion(
  { spec: crd }: Crd,
  name: string,
  { spec, status, deprecated }: { spec: ZodSchema; status: ZodSchema | undefined; deprecated?: boolean | string },
): void {
  const root = rootSchema(spec, status);
  ensureSpec(root, spec);
  crd.conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig: NO_ADDRESS } };
  crd.versions.push({
    name,
    served: true,
    storage: false,
    ...(deprecated && { deprecated: true }),
    ...(typeof deprecated === 'string' && { deprecationWarning: deprecated }),
    schema: { openAPIV3Schema: root },
    subresources: { status: {} },
    additionalPrinterColumns: printerColumns(root, []),
  });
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
