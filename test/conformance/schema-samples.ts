import { RE2JS } from 're2js';

const FORMATS = {
  'date-time': '2019-01-01T00:00:00Z',
  byte: 'YQ==',
  uuid: '123e4567-e89b-12d3-a456-426614174000',
  ipv4: '10.0.0.1',
};
const TEXTS = ['a', '1', 'a/v1', '1s', '[1-2]', '10.0.0.0/8', 'https://a', 'A', '1%', 'Linux', FORMATS.uuid];

/** The smallest value that meets a schema's own constraints. `nth` makes it differ from its neighbours in a list. */
export function sample(schema, nth = 0) {
  if (schema.enum) return schema.enum[nth % schema.enum.length];
  if (schema['x-kubernetes-int-or-string']) return 1;
  if (schema.type === 'boolean') return true;
  if (schema.type === 'integer' || schema.type === 'number')
    return (schema.minimum ?? 0) + 1 > schema.maximum ? schema.maximum : (schema.minimum ?? 0) + 1;
  if (schema.type === 'array')
    return Array.from({ length: schema.minItems ?? 0 }, (_, index) => sample(schema.items, index));
  if (schema.type === 'string') {
    if (schema.pattern) return TEXTS.find((text) => RE2JS.compile(schema.pattern).test(text)) ?? 'a';
    return FORMATS[schema.format] ?? 'abcdefgh'[nth].repeat(schema.minLength || 1);
  }
  if (schema.additionalProperties) return schema.minProperties ? { a: sample(schema.additionalProperties) } : {};
  const keys = new Set([...(schema.required ?? []), ...(schema.oneOf?.[0].required ?? [])]);
  for (const key of Object.keys(schema.properties ?? {})) if (keys.size < schema.minProperties) keys.add(key);
  return Object.fromEntries([...keys].map((key) => [key, sample(schema.properties[key], nth)]));
}

/** Every schema within one, each with a function that builds the smallest whole value with a given value in that place. */
export function* placesIn(schema, within = (value) => value, path = '') {
  yield { schema, within, path };
  for (const [key, child] of Object.entries(schema.properties ?? {})) {
    yield* placesIn(child, (value) => within({ ...sample(schema), [key]: value }), `${path}.${key}`);
  }
  if (schema.items) yield* placesIn(schema.items, (value) => within([value]), `${path}[0]`);
  if (schema.additionalProperties?.type)
    yield* placesIn(schema.additionalProperties, (value) => within({ a: value }), `${path}.a`);
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** For each keyword, a value that breaks it, or `undefined` if this schema has none that is small enough. */
export const VIOLATIONS = {
  type: ({ type }) => (type === 'string' ? 1 : 'text'),
  required: (schema) => ({ ...sample(schema), [schema.required[0]]: undefined }),
  enum: ({ type }) => (type === 'string' ? 'none of them' : undefined),
  format: ({ type, format }) => (type === 'string' && FORMATS[format] ? '!' : undefined),
  pattern: ({ pattern }) => ['!', ''].find((text) => !RE2JS.compile(pattern).test(text)),
  minLength: ({ minLength }) => (minLength > 0 ? '' : undefined),
  maxLength: ({ maxLength }) => (maxLength < 20_000 ? 'a'.repeat(maxLength + 1) : undefined),
  minimum: ({ minimum }) => minimum - 1,
  maximum: ({ maximum }) => maximum + 1,
  minItems: ({ minItems }) => (minItems > 0 ? [] : undefined),
  maxItems: ({ maxItems, items }) => (maxItems <= 100 ? times(maxItems + 1, () => sample(items)) : undefined),
  minProperties: () => ({}),
  maxProperties: ({ maxProperties, additionalProperties, properties }) =>
    Object.fromEntries(
      properties
        ? Object.entries(properties).map(([key, child]) => [key, sample(child)])
        : times(maxProperties + 1, (index) => [`k${index}`, sample(additionalProperties)]),
    ),
  anyOf: () => true,
  'x-kubernetes-list-type': (schema) =>
    schema['x-kubernetes-list-type'] === 'atomic' ? undefined : times(2, () => sample(schema.items)),
};

/** Values that between them take a CEL rule down each of its branches. */
export function probesFor(schema, rule) {
  if (schema.type === 'string')
    return ['Other', ...[...rule.matchAll(/'(\w+)'/g)].map(([, word]) => word).slice(0, 2), 'Linux'];
  if (schema.type === 'array') {
    const item = (nth) =>
      schema.items.properties?.name ? { ...sample(schema.items, nth), name: 'ab'[nth] } : sample(schema.items, nth);
    return [
      [item(0), item(0)],
      [item(0), item(1)],
    ];
  }
  const named = new Set([...rule.matchAll(/self\.(\w+)/g)].map(([, key]) => key));
  return [...named].reduce(
    (values, key) => {
      const field = schema.properties[key];
      const inner = [...rule.matchAll(new RegExp(`self\\.${key}\\.(\\w+)`, 'g'))].map(([, name]) => ({
        ...sample(field),
        [name]: sample(field.properties[name]),
      }));
      const choices = field.enum ?? (field.type === 'boolean' ? [true, false] : [sample(field), ...inner]);
      return values.flatMap((value) => [undefined, ...choices].map((choice) => ({ ...value, [key]: choice })));
    },
    [sample(schema)],
  );
}
