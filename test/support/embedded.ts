import { onTestFinished } from 'vitest';
import { createApiServer } from '../../src/apiserver/api-server.ts';
import { ManualClock } from './manual-clock.ts';
import { seeded } from './seeded.ts';

/** The media types of the four kinds of patch. */
export const PATCH = {
  apply: { 'content-type': 'application/apply-patch+yaml' },
  json: { 'content-type': 'application/json-patch+json' },
  merge: { 'content-type': 'application/merge-patch+json' },
  strategic: { 'content-type': 'application/strategic-merge-patch+json' },
};

/** A request with the headers that nearly all have. A body that is not text is sent as JSON. */
export function requestOf(method, path, body, headers = {}) {
  const type = method === 'PATCH' ? PATCH.merge : { 'content-type': 'application/json' };
  const text = typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body);
  return { method, path, body: text, headers: { 'user-agent': 'tester/1', ...type, ...headers } };
}

/** Sends requests to an embedded server, and parses the replies. */
export function callerOf(server) {
  return (...parts) => {
    const { status, headers, body } = server.handle(requestOf(...parts));
    return {
      status,
      headers,
      body: typeof body === 'string' && headers['content-type']?.includes('json') ? JSON.parse(body) : body,
    };
  };
}

/** An embedded server on a manual clock, closed when the test ends. */
export function embedded(options = {}) {
  const clock = new ManualClock();
  const warnings = [];
  const server = createApiServer({ clock, random: seeded(1), warn: (message) => warnings.push(message), ...options });
  onTestFinished(() => server.close());
  return { server, clock, warnings, call: callerOf(server) };
}

/** The events in the text of a watch. */
export async function* eventsIn(chunks) {
  let rest = '';
  for await (const chunk of chunks) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}

/** Where CustomResourceDefinitions are. */
export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

/** A CRD for Widgets whose `spec` has this schema. `version` adds to its one version. */
export function widgetDefinition(group, spec, version = {}) {
  const status = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec, status } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { plural: 'widgets', kind: 'Widget' },
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} }, ...version }],
    },
  };
}

/** A Deployment that both servers accept. */
export function deployment(name, spec = {}) {
  const template = { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'web', image: 'web:1' }] } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { selector: { matchLabels: { app: 'web' } }, template, ...spec },
  };
}
