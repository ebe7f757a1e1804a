import { isList, isRecord, member } from '../../model/json.ts';
import { canonicalJson } from '../../model/json-text.ts';
import { earlierItems, identityOf } from '../correlate.ts';
import { isResourceMember, propertyOf, type Schema, valuesOf } from '../schema.ts';
import type { CelCompiler } from './compile.ts';

const RESERVED =
  /^(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;
const ESCAPES: Readonly<Record<string, string>> = {
  __: '__underscores__',
  '.': '__dot__',
  '-': '__dash__',
  '/': '__slash__',
};
const STRING: Schema = { type: 'string' };
const VISIBLE_METADATA: Schema = { type: 'object', properties: { name: STRING, generateName: STRING } };

/** The names by which a rule can reach a field. */
export function namesInCel(key: string): string[] {
  return RESERVED.test(key) ? [`__${key}__`, key] : [key.replaceAll(/__|[./-]/g, (text) => ESCAPES[text] ?? text)];
}

/** The schema of a field that a rule can see. Fields that are only preserved are not among those. */
export function visibleField(schema: Schema, key: string): Schema | undefined {
  if (!schema['x-kubernetes-embedded-resource'] || !isResourceMember(key)) return propertyOf(schema, key);
  return key === 'metadata' ? VISIBLE_METADATA : STRING;
}

/**
 * A value with the CEL types that its schema gives it. Sets and keyed lists are equal in any order, so they are put
 * in the order that they have in `like`, the value that this one will be compared with.
 */
export function toCel(value: unknown, schema: Schema, compile: CelCompiler, like?: unknown): unknown {
  if (typeof value === 'number') return schema.type !== 'number' && Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value === 'bigint') return schema.type === 'number' ? Number(value) : value;
  if (typeof value === 'string') return fromText(value, schema.format, compile);
  if (isList(value)) {
    const counterpart = earlierItems(schema, like);
    return inOrderOf(like, value, schema).map((item) => toCel(item, schema.items ?? {}, compile, counterpart(item)));
  }
  if (!isRecord(value)) return value;
  const map = new Map<string, unknown>();
  for (const [key, part] of Object.entries(value)) {
    const field = visibleField(schema, key);
    if (part === undefined || (field && part === null) || (!field && schema === VISIBLE_METADATA)) continue;
    const converted = toCel(part, field ?? valuesOf(schema) ?? {}, compile, member(like, key));
    for (const name of field ? namesInCel(key) : [key]) map.set(name, converted);
  }
  return map;
}

function inOrderOf(like: unknown, list: readonly unknown[], schema: Schema): readonly unknown[] {
  if (!isList(like) || (schema['x-kubernetes-list-type'] ?? 'atomic') === 'atomic') return list;
  const keyOf = (item: unknown): string => canonicalJson(identityOf(item, schema));
  const places = new Map(like.map((item, index) => [keyOf(item), index]));
  return list.toSorted((a, b) => (places.get(keyOf(a)) ?? like.length) - (places.get(keyOf(b)) ?? like.length));
}

function fromText(text: string, format: string | undefined, compile: CelCompiler): unknown {
  if (format === 'date' || format === 'date-time') return new Date(text);
  if (format === 'byte') return new Uint8Array(Buffer.from(text, 'base64'));
  const parser = format === 'duration' ? compile('duration(self)') : undefined;
  return parser?.state === 'ready' ? parser.run({ self: text }) : text;
}
