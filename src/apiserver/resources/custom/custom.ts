import { toJson } from '../../../model/json-text.ts';
import { createRuleValidator } from '../../../validation/cel/validate-rules.ts';
import type { Extensions } from '../../extensions.ts';
import { fieldSet } from '../../ownership/field-set.ts';
import { decodeCustom } from '../../schema/decode-custom.ts';
import { type ApiObject, at } from '../../schema/fields.ts';
import type { Schema } from '../../../validation/schema.ts';
import { validateSchema } from '../../../validation/validate.ts';
import type { Stored } from '../../storage/collection.ts';
import { invalid } from '../../../validation/field-error.ts';
import { qualified } from '../../wire/status.ts';
import { AGE, age } from '../age.ts';
import type { Column, Resource, Strategy, ScalePaths } from '../resource.ts';
import type { Definition, Version } from './definition.ts';
import { parseJsonPath } from './json-path.ts';

/** What one CRD adds to a server. */
export interface CustomKind {
  /** The CRD's, when this was made from it. */
  readonly generation: number | undefined;
  readonly served: readonly Resource[];
  /** The stored version, through which the server reaches the objects even if it is not served. */
  readonly storage: Resource;
}

const VERBS = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch'];
/** After one of these, a CEL rule could meet a value that it was not compiled for. */
const BLOCKING = [
  'FieldValueNotSupported',
  'FieldValueRequired',
  'FieldValueTooLong',
  'FieldValueTooMany',
  'FieldValueTypeInvalid',
];

function columnsOf({ additionalPrinterColumns }: Version): Column[] {
  const columns = additionalPrinterColumns?.map(({ jsonPath, ...column }): Column => {
    const find = parseJsonPath(jsonPath);
    const cell = (object: ApiObject, now: number): unknown => {
      const value = find?.(object) ?? null;
      if (value === null) return null;
      if (column.type === 'string') return typeof value === 'string' ? value : toJson(value);
      if (column.type === 'date') return typeof value === 'string' ? age(value, now) : null;
      if (typeof value === 'bigint') return column.type === 'boolean' ? null : value;
      if (column.type === 'integer') return typeof value === 'number' ? Math.trunc(value) : null;
      return typeof value === column.type ? value : null;
    };
    return { ...column, cell };
  });
  return columns ?? [{ ...AGE, type: 'date' }];
}

function scaleOf({ subresources }: Version): ScalePaths | undefined {
  const scale = subresources?.scale;
  return (
    scale && {
      replicas: scale.specReplicasPath.slice(1),
      statusReplicas: scale.statusReplicasPath.slice(1),
      selector: scale.labelSelectorPath?.slice(1),
    }
  );
}

function rulesOf(version: Version, schema: Schema): Strategy {
  const validateRules = createRuleValidator(schema);
  const scale = scaleOf(version);
  return {
    generation: true,
    updateNeedsVersion: true,
    fields: Object.fromEntries(
      (version.selectableFields ?? []).map(({ jsonPath }) => [jsonPath.slice(1), jsonPath.slice(1)]),
    ),
    *validate(object, { old, subresource, compilers, report }) {
      const whole = { value: object, old, schema, path: '' };
      const status = {
        value: object.status,
        old: old?.status,
        schema: schema.properties?.status ?? {},
        path: 'status',
      };
      const place = subresource === 'status' ? status : whole;
      const errors = place.value === undefined ? [] : validateSchema(place, compilers.matches);
      yield* errors;
      for (const path of scale ? [scale.replicas, scale.statusReplicas] : []) {
        const replicas = at(object, path);
        if (typeof replicas === 'number' && replicas < 0)
          yield invalid(`.${path}`, replicas, 'should be a non-negative integer');
      }
      if (!validateRules) return;
      if (!errors.some(({ reason }) => BLOCKING.includes(reason)))
        yield* validateRules(whole, compilers.compileCel, report);
      else
        yield invalid(
          '',
          null,
          'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation',
        );
    },
  };
}

/** The resources that a valid CRD defines. */
export function customKind({ metadata, spec }: Definition, extensions: Extensions): CustomKind {
  const { group, names } = spec;
  const forms = (spec.versions ?? []).map((version) => {
    const apiVersion = `${group}/${version.name}`;
    const schema: Schema = { ...version.schema?.openAPIV3Schema, 'x-kubernetes-embedded-resource': true };
    const decode: Resource['decode'] = (input, decoding = {}) =>
      decodeCustom({ metadata: {}, ...input, apiVersion, kind: names.kind }, schema, decoding) as ApiObject;
    return { version, apiVersion, schema, decode };
  });
  const storage = forms.find(({ version }) => version.storage);
  if (!storage) throw new Error(`${metadata.name} has no storage version`);

  const resourceOf = ({ version, apiVersion, schema, decode }: typeof storage): Resource => {
    const views = new WeakMap<Stored, Stored>();
    const subresources = (['status', 'scale'] as const).filter((name) => version.subresources?.[name]);
    return {
      id: qualified(names.plural, group),
      group,
      version: version.name,
      apiVersion,
      kind: names.kind,
      listKind: names.listKind ?? '',
      plural: names.plural,
      singular: names.singular ?? '',
      shortNames: names.shortNames,
      categories: names.categories,
      namespaced: spec.scope === 'Namespaced',
      custom: true,
      verbs: VERBS,
      subresources,
      scale: scaleOf(version),
      deprecation: version.deprecated
        ? (version.deprecationWarning ?? `${apiVersion} ${names.kind} is deprecated`)
        : undefined,
      schema,
      rules: rulesOf(version, schema),
      columns: columnsOf(version),
      empty: { apiVersion, kind: names.kind, metadata: {} },
      ignored: {
        main: subresources.includes('status') ? fieldSet('status') : undefined,
        status: fieldSet('spec'),
      },
      decode,
      toStorage: (object, store) => ({
        object: storage.decode(extensions.convert(object, storage.apiVersion, store)),
        schema: storage.schema,
      }),
      fromStorage(stored, store) {
        if (stored.schema === schema) return stored;
        // Other copies of the server share the views, and may call other webhooks or none.
        const isShared = stored.object.apiVersion === apiVersion || !extensions.webhooks.has(store);
        let view = isShared ? views.get(stored) : undefined;
        if (!view) {
          // Defaults are those of the version that the object was stored in, as that version is defined now.
          const written = forms.find((form) => form.apiVersion === stored.object.apiVersion) ?? storage;
          const object = decode(extensions.convert(written.decode(stored.object), apiVersion, store), {
            withoutDefaults: true,
          });
          view = { object, json: toJson(object), schema };
          // A conversion may read CRDs, which change, and differ between the copies of a server.
          if (isShared && (written.apiVersion === apiVersion || !extensions.converts({ apiVersion, kind: names.kind })))
            views.set(stored, view);
        }
        return view;
      },
    };
  };
  return {
    generation: metadata.generation,
    served: forms.filter(({ version }) => version.served).map(resourceOf),
    storage: resourceOf(storage),
  };
}
