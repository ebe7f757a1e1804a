import { isDeepStrictEqual } from 'node:util';
import {
  type AdmissionRequest,
  type CrdSchema,
  defineWebhook,
  type Draft,
  type Frozen,
  type Resource,
  type Webhook,
} from 'evenkeel';

/** The defaulting and validation of one kind. */
export interface KindWebhookOptions<T extends { spec: object | undefined }> {
  /** Fills in defaults. It is called only for an object that fits its schema. By default, nothing is filled in. */
  readonly defaults?: (draft: Draft<T>, old: Frozen<T> | undefined, request: AdmissionRequest<T>) => unknown;
  /** Returns the reasons to refuse the object. By default, there are none. */
  readonly problems?: (object: Frozen<T>, request: AdmissionRequest<T>) => string[] | Promise<string[]>;
  /** Returns the reasons to refuse its deletion. By default, no webhook is called for that. */
  readonly deletionProblems?: (object: Frozen<T>, request: AdmissionRequest<T>) => Promise<string[]>;
  /** The fields of the spec that cannot change once they are set. The default is none. */
  readonly immutable?: readonly (keyof T['spec'] & string)[];
}

/** The paths in a value that its schema does not have. The server keeps such fields, so a misspelt one needs a warning. */
export function unknownFields(value: unknown, schema: Frozen<CrdSchema> | undefined, path: string): string[] {
  if (Array.isArray(value))
    return value.flatMap((item, index) => unknownFields(item, schema?.items, `${path}[${index}]`));
  const { properties = {} } = schema ?? {};
  if (typeof value !== 'object' || value === null || Object.keys(properties).length === 0) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    Object.hasOwn(properties, key) ? unknownFields(item, properties[key], `${path}.${key}`) : `${path}.${key}`,
  );
}

/** Deletes the known fields that are null. The server does so for most writes, but not for a server-side apply. */
function dropNulls(value: unknown, schema: Frozen<CrdSchema> | undefined): void {
  if (Array.isArray(value)) return value.forEach((item) => dropNulls(item, schema?.items));
  if (typeof value !== 'object' || value === null) return;
  const fields = value as Record<string, unknown>;
  for (const [key, part] of Object.entries(schema?.properties ?? {})) {
    if (fields[key] === null) delete fields[key];
    else dropNulls(fields[key], part);
  }
}

function specOf(object: unknown): Record<string, unknown> | undefined {
  return (object as { spec?: Record<string, unknown> } | undefined)?.spec;
}

/** Defines the webhook of a Cluster API kind. The webhook also warns of each unknown field in the spec. */
export function defineKindWebhook<T extends { spec: object | undefined }>(
  kind: Resource<T>,
  { defaults, problems, deletionProblems, immutable = [] }: KindWebhookOptions<T>,
): Webhook {
  const schema = kind.crd.spec.versions[0]?.schema.openAPIV3Schema.properties?.spec;
  return defineWebhook({
    for: kind,
    default:
      defaults &&
      (async (draft, request) => {
        dropNulls(specOf(draft), schema);
        // The API server checks the schema only after defaulting. A malformed object is left alone, because the
        // server's error names the field, and a TypeError from `defaults` would not. Only `spec.selector` may be
        // missing, since `defaults` adds it.
        const spec = { ...specOf(draft), selector: specOf(draft)?.selector ?? {} };
        if (kind.problems({ ...draft, spec }).length === 0) await defaults(draft, request.old, request);
      }),
    validateDelete: deletionProblems,
    validate(object, request) {
      // The API server has checked only the version that the client sent, and the older schemas accept more.
      const before = request.old ? kind.problems(request.old) : [];
      const misfits = kind.problems(object).filter((problem) => !before.includes(problem));
      if (misfits.length > 0) return misfits.map((problem) => `as ${kind.apiVersion}, ${problem}`);
      const [spec, old] = [specOf(object), specOf(request.old)];
      for (const path of unknownFields(spec, schema, 'spec'))
        request.warn(`${path} is not a known field; it is kept, and has no effect`);
      const changed = immutable.filter(
        (field) => old?.[field] !== undefined && !isDeepStrictEqual(old[field], spec?.[field]),
      );
      const withChanged = (own: string[]): string[] => [
        ...own,
        ...changed.map((field) => `spec.${field} cannot be changed`),
      ];
      const own = problems?.(object, request) ?? [];
      return Array.isArray(own) ? withChanged(own) : own.then(withChanged);
    },
  });
}
