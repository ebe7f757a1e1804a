import { isList, type JsonObject, member } from '../json.ts';
import { refuse } from './refusal.ts';
import { addValidations } from './rules.ts';
import type { CrdSchema } from './types.ts';

interface Setting {
  /** The type of the fields that may have it. The default is all. */
  readonly on?: CrdSchema['type'];
  readonly takes: string;
  readonly accepts: (value: unknown) => boolean;
}

const oneOf = (...values: unknown[]): Omit<Setting, 'on'> => ({
  takes: values.join(' or '),
  accepts: (value) => values.includes(value),
});
const TEXT: Setting = { takes: 'a string', accepts: (value) => typeof value === 'string' };
const COUNT: Setting = {
  on: 'object',
  takes: 'a whole number',
  accepts: (value) => Number.isSafeInteger(value) && Number(value) >= 0,
};

const SETTINGS: Readonly<Record<string, Setting>> = {
  title: TEXT,
  description: TEXT,
  minProperties: COUNT,
  maxProperties: COUNT,
  'x-kubernetes-list-type': { on: 'array', ...oneOf('atomic', 'set', 'map') },
  'x-kubernetes-list-map-keys': {
    on: 'array',
    takes: 'a list of distinct field names',
    accepts: (value) => isList(value) && value.length > 0 && new Set(value).size === value.length,
  },
  'x-kubernetes-map-type': { on: 'object', ...oneOf('atomic', 'granular') },
  'x-kubernetes-embedded-resource': { on: 'object', ...oneOf(true) },
  'x-kubernetes-preserve-unknown-fields': { on: 'object', ...oneOf(true) },
};

/** A schema with what `.meta()` says of it. Keys that are meant for other tools are ignored. */
export function withMeta(schema: CrdSchema, meta: JsonObject, path: string): CrdSchema {
  const result = { ...schema };
  for (const [key, value] of Object.entries(meta)) {
    if (value === undefined) continue;
    const setting = member(SETTINGS, key) as Setting | undefined;
    if (key === 'x-kubernetes-validations') addValidations(result, value, path);
    else if (setting) {
      if (setting.on && setting.on !== schema.type) refuse(path, `has ${key}, but is no ${setting.on}`, 'remove it');
      if (!setting.accepts(value)) refuse(path, `has a wrong ${key}`, `it takes ${setting.takes}`);
      Object.assign(result, { [key]: value === '' ? undefined : value });
    } else if (key.startsWith('x-kubernetes-')) {
      const known = Object.keys(SETTINGS).filter((name) => name.startsWith('x-'));
      refuse(path, `has the unknown extension ${key}`, `use x-kubernetes-validations, ${known.join(', ')}`);
    }
  }
  checkList(result, path);
  if (result['x-kubernetes-embedded-resource']) checkEmbedded(result, path);
  return result;
}

function checkList(list: CrdSchema, path: string): void {
  const { items = {}, 'x-kubernetes-list-type': type, 'x-kubernetes-list-map-keys': keys } = list;
  if ((type === 'map') !== (keys !== undefined)) {
    refuse(path, 'is half a list map', `give both 'x-kubernetes-list-type': 'map' and 'x-kubernetes-list-map-keys'`);
  }
  if (type === undefined || type === 'atomic') return;
  if (items.nullable)
    refuse(path, `is a ${type} whose items may be null`, 'give the items a type that is not nullable');
  const atomic =
    items.type === 'object'
      ? items['x-kubernetes-map-type'] === 'atomic'
      : (items['x-kubernetes-list-type'] ?? 'atomic') === 'atomic';
  if (type === 'set' && !atomic) refuse(path, 'is a set of items that are not atomic', 'make it a list map');
  for (const key of keys ?? []) {
    const field = member(items.properties, key) as CrdSchema | undefined;
    const scalar = field && !field.nullable && field.type !== 'object' && field.type !== 'array';
    if (!scalar || !(items.required?.includes(key) || field.default !== undefined)) {
      refuse(path, `cannot be keyed by ${key}`, 'a key is a scalar field of the items, required or with a default');
    }
  }
}

function checkEmbedded(schema: CrdSchema, path: string): void {
  const { apiVersion, kind, metadata } = schema.properties ?? {};
  const described = schema.properties ?? schema['x-kubernetes-preserve-unknown-fields'];
  const typed = [apiVersion, kind].every((field) => !field || field.type === 'string');
  if (!described || !typed || (metadata && metadata.type !== 'object')) {
    refuse(path, 'cannot hold an embedded resource', 'use z.looseObject({})');
  }
}
