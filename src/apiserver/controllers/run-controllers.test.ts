import { describe, expect, test } from 'vitest';
import { CRDS, deployment, embedded, widgetDefinition } from '../../../test/support/embedded.ts';

const [PODS, DEPLOYMENTS] = ['/api/v1/namespaces/default/pods', '/apis/apps/v1/namespaces/default/deployments'];
const pod = (metadata) => ({
  metadata: { name: 'a', ...metadata },
  spec: { nodeName: 'n', containers: [{ name: 'web', image: 'web:1' }] },
});
const widget = (name, finalizers) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name, finalizers } });
const release = { metadata: { finalizers: null } };

describe('a deleted Namespace', () => {
  test('loses its objects of every kind, and goes when the last finalizer does', () => {
    const { call } = embedded();
    const widgets = '/apis/example.com/v1/namespaces/a/widgets';
    call('POST', CRDS, widgetDefinition('example.com', { type: 'object' }));
    call('POST', '/api/v1/namespaces', { metadata: { name: 'a' } });
    for (const namespace of ['a', 'default'])
      call('POST', `/api/v1/namespaces/${namespace}/secrets`, { metadata: { name: 'a' } });
    call('POST', widgets, widget('held', ['a.io/a']));
    call('DELETE', '/api/v1/namespaces/a');
    expect(call('GET', '/api/v1/secrets').body.items).toMatchObject([{ metadata: { namespace: 'default' } }]);
    expect(call('GET', `${widgets}/held`).body.metadata).toHaveProperty('deletionTimestamp');
    expect(call('GET', '/api/v1/namespaces/a').body.status.phase).toBe('Terminating');
    call('PATCH', `${widgets}/held`, release);
    expect(call('GET', '/api/v1/namespaces/a').status).toBe(404);
  });

  test('waits for a finalizer of its own too', () => {
    const { call } = embedded();
    call('POST', '/api/v1/namespaces', { metadata: { name: 'a', finalizers: ['a.io/a'] } });
    call('DELETE', '/api/v1/namespaces/a');
    expect(call('GET', '/api/v1/namespaces/a').body.spec).toEqual({});
    call('PATCH', '/api/v1/namespaces/a', release);
    expect(call('GET', '/api/v1/namespaces/a').status).toBe(404);
  });
});

describe('a deleted CRD', () => {
  const widgets = '/apis/example.com/v1/namespaces/default/widgets';
  const definition = widgetDefinition('example.com', { type: 'object' });

  test('takes its objects with it, so that they do not return with it', () => {
    const { call } = embedded();
    call('POST', CRDS, definition);
    for (const object of [widget('free'), widget('held', ['a.io/a'])]) call('POST', widgets, object);
    call('DELETE', `${CRDS}/widgets.example.com`);
    expect(call('GET', widgets).body.items).toMatchObject([{ metadata: { name: 'held' } }]);
    call('PATCH', `${widgets}/held`, release);
    expect(call('GET', widgets).status).toBe(404);
    call('POST', CRDS, definition);
    expect(call('GET', widgets).body.items).toEqual([]);
  });

  test('frees its names for a CRD that was refused them', () => {
    const { call } = embedded();
    call('POST', CRDS, definition);
    call('POST', CRDS, {
      metadata: { name: 'gadgets.example.com' },
      spec: { ...definition.spec, names: { plural: 'gadgets', kind: 'Widget' } },
    });
    expect(call('GET', '/apis/example.com/v1/gadgets').status).toBe(404);
    call('DELETE', `${CRDS}/widgets.example.com`);
    expect(call('GET', '/apis/example.com/v1/gadgets').status).toBe(200);
  });
});

describe('the stand-ins', () => {
  test('do nothing unless they are asked for', () => {
    const { call } = embedded();
    call('POST', PODS, pod());
    call('POST', DEPLOYMENTS, deployment('a'));
    call('DELETE', `${PODS}/a`);
    expect(call('GET', `${PODS}/a`).body).toMatchObject({
      metadata: { deletionTimestamp: '2030-01-01T00:00:30Z' },
      status: { phase: 'Pending' },
    });
    expect(call('GET', `${DEPLOYMENTS}/a`).body.status).toEqual({});
  });

  test('start a Pod, leave it to fail, and finish its deletion but for its finalizers', () => {
    const { call } = embedded({ standIns: true });
    call('POST', PODS, pod({ finalizers: ['a.io/a'] }));
    expect(call('GET', `${PODS}/a`).body.status).toMatchObject({
      phase: 'Running',
      containerStatuses: [{ name: 'web', ready: true }],
    });
    const conditions = [{ type: 'Ready', status: 'False' }];
    call('PATCH', `${PODS}/a/status`, { status: { conditions } });
    call('DELETE', `${PODS}/a`);
    expect(call('GET', `${PODS}/a`).body).toMatchObject({
      metadata: { deletionGracePeriodSeconds: 0 },
      status: { conditions },
    });
    call('PATCH', `${PODS}/a`, release);
    expect(call('GET', `${PODS}/a`).status).toBe(404);
  });

  test('observe each generation of a Pod, and leave the rest of its status', () => {
    const { call } = embedded({ standIns: true });
    call('POST', PODS, pod());
    const conditions = [{ type: 'Ready', status: 'False' }];
    call('PATCH', `${PODS}/a/status`, { status: { conditions } });
    call('PATCH', `${PODS}/a`, { spec: { containers: [{ name: 'web', image: 'web:2' }] } });
    expect(call('GET', `${PODS}/a`).body.status).toMatchObject({ observedGeneration: 2, conditions });
  });

  test('roll out each generation of a Deployment', () => {
    const { call } = embedded({ standIns: true });
    call('POST', DEPLOYMENTS, deployment('a'));
    call('PATCH', `${DEPLOYMENTS}/a/scale`, { spec: { replicas: 3 } });
    expect(call('GET', `${DEPLOYMENTS}/a`).body.status).toMatchObject({
      observedGeneration: 2,
      readyReplicas: 3,
      availableReplicas: 3,
    });
  });
});
