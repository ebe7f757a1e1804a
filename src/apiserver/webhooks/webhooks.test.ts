import { expect, onTestFinished, test } from 'vitest';
import { CRDS, deployment, embedded, eventsIn, requestOf, widgetDefinition } from '../../../test/support/embedded.ts';
import { seeded } from '../../../test/support/seeded.ts';

const CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
const clientConfig = { service: { namespace: 'system', name: 'webhooks', port: 443 } };
const EVERYTHING = { apiGroups: ['*'], apiVersions: ['*'], resources: ['*/*'], operations: ['*'] };
const configuration = (rule) => ({
  metadata: { name: 'hooks' },
  webhooks: [
    { name: 'a.example.com', clientConfig, rules: [rule], admissionReviewVersions: ['v1'], sideEffects: 'None' },
  ],
});
const refuse = () => Promise.reject(new Error('connection refused'));
const answering =
  (respond) =>
  ({ body }) => {
    const { request, ...review } = JSON.parse(body);
    const response = { uid: request.uid, ...respond(request) };
    return Promise.resolve({ status: 200, body: JSON.stringify({ ...review, response }) });
  };

async function ask(server, ...parts) {
  const { status, body } = await server.answer(requestOf(...parts), 'admin');
  return { status, body: typeof body === 'string' ? JSON.parse(body) : body };
}

function copyOf({ server, clock }, callWebhook) {
  const copy = server.copy({ clock, random: seeded(2), callWebhook });
  onTestFinished(() => copy.close());
  return copy;
}

function defineWidgets(call) {
  const definition = widgetDefinition('example.com', { type: 'object' });
  definition.spec.versions.push({ ...definition.spec.versions[0], name: 'v2', storage: false });
  definition.spec.conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
  call('POST', CRDS, definition);
  call('POST', '/api/v1/namespaces', { metadata: { name: 'a' } });
  const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w', finalizers: ['a/b'] } };
  call('POST', widgetsAt('v1'), widget);
  return definition;
}

const widgetsAt = (version) => `/apis/example.com/${version}/namespaces/a/widgets`;

test('a copy calls webhooks only if it is given the option', async () => {
  const original = embedded();
  defineWidgets(original.call);
  original.call('POST', CONFIGURATIONS, configuration(EVERYTHING));
  const calls = [];
  const copy = copyOf(original, (call) => (calls.push(call), refuse()));
  const both = async (...parts) => [(await ask(original.server, ...parts)).status, (await ask(copy, ...parts)).status];
  expect(await both('GET', `${widgetsAt('v2')}/w`)).toEqual([200, 500]);
  expect(await both('DELETE', `${widgetsAt('v1')}/w`)).toEqual([200, 500]);
  expect(calls).toMatchObject([
    { clientConfig, timeout: 30_000 },
    { clientConfig, timeout: 10_000 },
  ]);
  expect(await both('DELETE', `${CONFIGURATIONS}/hooks`)).toEqual([200, 200]);
});

test('a conversion that fails ends a watch with an error', async () => {
  const { server, call } = embedded({ callWebhook: refuse });
  defineWidgets(call);
  const events = [];
  for await (const event of eventsIn((await ask(server, 'GET', `${widgetsAt('v2')}?watch=1`)).body)) events.push(event);
  expect(events).toMatchObject([{ type: 'ERROR', object: { message: expect.stringContaining('connection refused') } }]);
});

test('a list ends though its objects change during every conversion', async () => {
  let count = 0;
  const { server, call } = embedded({
    callWebhook: answering(({ objects, desiredAPIVersion: apiVersion }) => {
      if (++count < 9) call('PATCH', `${widgetsAt('v1')}/w`, { status: {}, metadata: { labels: { n: `${count}` } } });
      return { result: { status: 'Success' }, convertedObjects: objects.map((each) => ({ ...each, apiVersion })) };
    }),
  });
  defineWidgets(call);
  expect((await ask(server, 'GET', widgetsAt('v2'))).body.items).toHaveLength(1);
  expect(count).toBe(1);
});

test("the server's own writes wait for no webhook", async () => {
  const { server, call, warnings } = embedded({ callWebhook: refuse });
  const definition = defineWidgets(call);
  const versions = definition.spec.versions.map((version) => ({ ...version, storage: !version.storage }));
  call('PATCH', `${CRDS}/widgets.example.com`, { spec: { versions } });
  call('POST', '/api/v1/namespaces', { metadata: { name: 'empty' } });
  call('POST', CONFIGURATIONS, configuration({ ...EVERYTHING, operations: ['UPDATE'] }));
  for (const name of ['a', 'empty']) expect(call('DELETE', `/api/v1/namespaces/${name}`).status).toBe(200);
  expect((await ask(server, 'GET', `${widgetsAt('v1')}/w`)).body.metadata.deletionTimestamp).toBeDefined();
  expect(call('GET', '/api/v1/namespaces/empty').status).toBe(404);
  expect(warnings).toEqual([]);
});

test("a stand-in's Pods pass the webhooks", async () => {
  const patch = btoa(JSON.stringify([{ op: 'add', path: '/metadata/labels/injected', value: 'yes' }]));
  const callWebhook = answering(() => ({ allowed: true, patchType: 'JSONPatch', patch }));
  const { call } = embedded({ callWebhook, standIns: true });
  call('POST', CONFIGURATIONS, configuration({ ...EVERYTHING, resources: ['pods'], operations: ['CREATE'] }));
  call('POST', '/apis/apps/v1/namespaces/default/deployments', deployment('web', { replicas: 2 }));
  await expect.poll(() => call('GET', '/api/v1/pods?labelSelector=injected').body.items).toHaveLength(2);
});
