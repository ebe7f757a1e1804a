import { isList, isRecord, type JsonObject, member } from '../json.ts';
import { errorAt } from '../text.ts';
import { parseDocuments, type Path, type SourceDocument } from './parse.ts';

/** An object as a manifest has it. It can also be passed as its own kind. */
export interface ManifestObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
  [field: string]: unknown;
}

/** One object to apply, and where it starts. */
export interface ManifestDocument {
  object: ManifestObject;
  file: string;
  line: number;
}

const API_VERSION = /^(?:[a-z\d][a-z\d.-]*\/)?[a-z\d][a-z\d-]*$/i;
const BOUNDS = new Set(['minimum', 'maximum', 'multipleOf']);
const KIND = /^[a-z][a-z\d-]*$/i;

/** The objects of one document: itself, or the items of a list. Each is checked as far as a request depends on it. */
export function objectsOf(document: SourceDocument, file: string): ManifestDocument[] {
  const error = (path: Path, problem: string): Error => errorAt(file, document.lineOf(path), problem);

  function text(holder: unknown, at: Path, key: string, field: string): string {
    const value = member(holder, key) ?? '';
    if (typeof value !== 'string') throw error([...at, key], `${field} is not a string; put it in quotes`);
    return value;
  }

  function typeOf(object: JsonObject, at: Path, key: string, form: RegExp, example: string): string {
    const value = text(object, at, key, key);
    if (value === '') throw error(at, `the object has no ${key}; add one, such as "${key}: ${example}"`);
    if (!form.test(value)) throw error([...at, key], `${key} is malformed; write it like "${example}"`);
    return value;
  }

  function segment(metadata: JsonObject, at: Path, key: string): string {
    const value = text(metadata, at, key, `metadata.${key}`);
    if (value === '.' || value === '..' || /[/%]|\p{Surrogate}/u.test(value)) {
      throw error([...at, key], `metadata.${key} may not be "." or "..", or hold "/" or "%"; choose another`);
    }
    return value;
  }

  function metadataOf(object: JsonObject, at: Path): ManifestObject['metadata'] {
    const metadata = object.metadata ?? {};
    if (!isRecord(metadata)) throw error(at, 'metadata is not a map; indent "name:" below it');
    const name = segment(metadata, at, 'name');
    if (name === '') {
      const remedy = metadata.generateName ? 'generateName cannot be applied, so give it a name' : 'add one';
      throw error(at, `the object has no metadata.name; ${remedy}`);
    }
    for (const field of ['labels', 'annotations']) {
      const map = metadata[field] ?? {};
      if (!isRecord(map)) throw error([...at, field], `metadata.${field} is not a map; write "key: value" lines`);
      for (const key in map) text(map, [...at, field], key, `a value of metadata.${field}`);
    }
    const { namespace: _, ...rest } = metadata;
    const namespace = segment(metadata, at, 'namespace');
    return namespace === '' ? { ...rest, name } : { ...rest, name, namespace };
  }

  function collect(value: unknown, at: Path, implied: JsonObject): ManifestDocument[] {
    if (!isRecord(value)) {
      const remedy = isList(value)
        ? 'separate objects with ---, or make them the items of a List'
        : 'write a map with apiVersion, kind and metadata';
      throw error(at, `this is not a Kubernetes object; ${remedy}`);
    }
    // The server leaves the type off the items of a typed list.
    const object = value.apiVersion || value.kind ? value : { ...value, ...implied };
    const apiVersion = typeOf(object, at, 'apiVersion', API_VERSION, 'apps/v1');
    const kind = typeOf(object, at, 'kind', KIND, 'Deployment');
    // A custom kind may be called AllowList, or have `items`; but a list has no name.
    if (kind === 'List' || (kind.endsWith('List') && !member(object.metadata, 'name') && 'items' in object)) {
      const items = object.items ?? [];
      if (!isList(items)) throw error([...at, 'items'], 'items is not a list; start each item with "- "');
      const type = { apiVersion, kind: kind.slice(0, -'List'.length) };
      return items.flatMap((item, index) => collect(item, [...at, 'items', index], type));
    }
    const metadata = metadataOf(object, [...at, 'metadata']);
    if (kind === 'CustomResourceDefinition') roundBounds(object);
    return [{ object: { ...object, apiVersion, kind, metadata }, file, line: document.lineOf(at) }];
  }

  return collect(document.value, [], {});
}

/** A schema's bounds are floats to the server too, and generators like to write the ends of int64 there. */
function roundBounds(value: unknown): void {
  if (isList(value)) for (const item of value) roundBounds(item);
  if (!isRecord(value)) return;
  for (const [key, item] of Object.entries(value)) {
    if (typeof item === 'bigint' && BOUNDS.has(key)) value[key] = Number(item);
    else if (key !== 'default' && key !== 'enum') roundBounds(item);
  }
}

/**
 * The objects of a YAML or JSON text, as Kubernetes reads them, with Lists and arrays unpacked. It throws for a broken
 * text, with a message that gives `source` and the line, and quotes nothing. An integer beyond 2^53 is a bigint, which
 * every write takes.
 */
export function parseManifests(text: string, source: string): ManifestObject[] {
  return [...parseDocuments(text, source)].flatMap(({ value, lineOf }) => {
    const parts: SourceDocument[] = isList(value)
      ? value.map((item, index) => ({ value: item, lineOf: (path) => lineOf([index, ...path]) }))
      : [{ value, lineOf }];
    return parts.flatMap((part) => objectsOf(part, source)).map(({ object }) => object);
  });
}
