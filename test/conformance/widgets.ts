import { widgetDefinition } from '../support/embedded.ts';
import { twins } from './twins.ts';

// Short ways to write schemas. `short` and `few` have bounds, without which a CEL rule is judged too costly.
export const [text, integer] = [{ type: 'string' }, { type: 'integer' }];
export const object = (properties, more) => ({ type: 'object', properties, ...more });
export const list = (items, more) => ({ type: 'array', items, ...more });
export const keyed = (items, more) =>
  list(
    { required: ['name'], ...items },
    { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'], ...more },
  );
export const ruled = (schema, ...rules) => ({
  ...schema,
  'x-kubernetes-validations': rules.map((rule) => (typeof rule === 'string' ? { rule } : rule)),
});
export const short = { ...text, maxLength: 40 };
export const few = (items, more) => list(items, { maxItems: 5, ...more });

/** Both servers with a CRD for Widgets, whose `spec` has this schema. */
export async function widgets(spec, version) {
  const both = await twins();
  await both.define(widgetDefinition(both.group, spec, version));
  const path = both.in(`${both.group}/v1`, 'widgets');
  const widget = (content, name = 'a') => ({
    apiVersion: `${both.group}/v1`,
    kind: 'Widget',
    metadata: { name },
    spec: content,
  });
  const verdict = async (content, options) => (await both.post(`${path}?dryRun=All`, widget(content), options)).status;
  return { both, path, widget, verdict };
}
