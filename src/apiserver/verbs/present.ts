import { stringify } from 'yaml';
import type { JsonObject } from '../../model/json.ts';
import { toJson, parseExactJson } from '../../model/json-text.ts';

import type { Column } from '../resources/resource.ts';
import type { ApiObject } from '../schema/fields.ts';
import type { Stored } from '../storage/collection.ts';
import { notAcceptable } from '../wire/accept.ts';
import { type HttpResponse, JSON_TYPE } from '../wire/exchange.ts';
import { badRequest } from '../wire/status.ts';
import type { Call } from './call.ts';

/** A list's own metadata. */
export interface ListMeta {
  readonly resourceVersion?: string;
  readonly continue?: string;
  readonly remainingItemCount?: number;
}

const META = 'meta.k8s.io/v1';
const NAME: Column = { name: 'Name', type: 'string', format: 'name', cell: ({ metadata }) => metadata.name };

function partial({ metadata }: ApiObject): JsonObject {
  return { kind: 'PartialObjectMetadata', apiVersion: META, metadata };
}

function table({ state, resource, query }: Call, objects: readonly ApiObject[], metadata: ListMeta): JsonObject {
  const include = query.get('includeObject') || 'Metadata';
  if (!['Metadata', 'None', 'Object'].includes(include))
    throw badRequest(`unrecognized includeObject value: "${include}"`);
  // As in a real server, the table of Events has no leading Name column.
  const columns =
    resource.id === 'events' ? [...resource.columns, { ...NAME, priority: 1 }] : [NAME, ...resource.columns];
  const now = state.clock.now();
  return {
    kind: 'Table',
    apiVersion: META,
    metadata,
    columnDefinitions: columns.map(({ name, type, format = '', description = '', priority = 0 }) => ({
      name,
      type,
      format,
      description,
      priority,
    })),
    rows: objects.map((object) => ({
      cells: columns.map(({ cell }) => cell(object, now)),
      object: include === 'None' ? null : include === 'Object' ? object : partial(object),
    })),
  };
}

/** One object as JSON, in the form that the client asked for. */
export function renderObject(call: Call, { object, json }: Pick<Stored, 'object' | 'json'>): string {
  const { as } = call.form;
  if (as === '') return json;
  if (as === 'Table') return toJson(table(call, [object], { resourceVersion: object.metadata.resourceVersion }));
  if (as === 'PartialObjectMetadata') return toJson(partial(object));
  throw notAcceptable(`you requested ${as}, but the requested object is not a list`);
}

function renderList(call: Call, items: readonly Stored[], metadata: ListMeta): string {
  const { form, resource } = call;
  const { apiVersion, listKind: kind } = resource;
  const objects = items.map(({ object }) => object);
  if (form.as === 'Table') return toJson(table(call, objects, metadata));
  if (form.as === 'PartialObjectMetadata')
    throw notAcceptable(`you requested ${form.as}, but the requested object is a list`);
  if (form.as)
    return toJson({
      kind: form.as,
      apiVersion: META,
      metadata,
      items: items.length > 0 ? objects.map(partial) : null,
    });
  if (!resource.custom) {
    // The items of a built-in list do not repeat their kind.
    return toJson({
      kind,
      apiVersion,
      metadata,
      items: objects.map((object) => ({ ...object, kind: undefined, apiVersion: undefined })),
    });
  }
  const rest = toJson({ kind, metadata: { ...metadata, continue: metadata.continue ?? '' } }).slice(1);
  return `{"apiVersion":"${apiVersion}","items":[${items.map(({ json }) => json).join(',')}],${rest}`;
}

function answer({ form }: Call, status: number, json: string): HttpResponse {
  if (!form.yaml) return { status, headers: { 'content-type': JSON_TYPE }, body: json };
  return {
    status,
    headers: { 'content-type': 'application/yaml' },
    body: stringify(parseExactJson(json), { version: '1.1' }),
  };
}

/** A reply with one object. */
export function answerObject(call: Call, status: number, stored: Pick<Stored, 'object' | 'json'>): HttpResponse {
  return answer(call, status, renderObject(call, stored));
}

/** A reply with a list. */
export function answerList(call: Call, items: readonly Stored[], metadata: ListMeta): HttpResponse {
  return answer(call, 200, renderList(call, items, metadata));
}
