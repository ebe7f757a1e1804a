import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { defineController, defineOperator, defineResource, defineWebhook, kind } from '../../index.ts';
import { CertificateSigningRequest, ConfigMap, Node, Pod, Secret, Service } from '../../kinds.ts';
import { ScenarioDefinition } from '../../checker/simulated/scenario.ts';
import { manifestsFor } from './manifests.ts';
import { observe } from './observe.ts';

const Goose = defineResource({ apiVersion: 'example.com/v1', kind: 'Goose', plural: 'geese', spec: z.object({}) });
const goose = { apiVersion: 'example.com/v1', kind: 'Goose', metadata: { name: 'one' }, spec: {} };
const READ = 'get list watch';

/** The roles that an operator gets, as the verbs of each resource by namespace; and the notes. */
async function granted(
  reconcile,
  { controller = {}, permissions = [], webhooks = [], scenario = {}, runs = 1, ...options } = {},
) {
  const controllers = [defineController({ name: 'goose', for: Goose, reconcile, ...controller })];
  const operator = defineOperator({ name: 'goose', controllers, permissions, webhooks });
  const observed = await observe(new ScenarioDefinition({ operator, objects: [goose], ...scenario }), [operator], {
    runs,
  });
  const roles = manifestsFor(operator, observed, { image: 'goose', ...options })
    .filter(({ rules }) => rules?.[0].resources)
    .map(({ metadata, rules }) => [
      metadata.namespace ?? 'cluster',
      Object.fromEntries(rules.map(({ resources, verbs }) => [resources[0], verbs.join(' ')])),
    ]);
  return { ...Object.fromEntries(roles), notes: observed.notes };
}

describe('The RBAC of an operator', () => {
  it('is what it reads and writes, and what the runtime needs, and no more', async () => {
    const reconcile = async (_, ctx) => {
      await ctx.get(Secret, 'absent');
      await ctx.apply(ConfigMap, { metadata: { name: 'made' } });
      await ctx.delete(Service, 'old');
    };
    expect(await granted(reconcile, { controller: { finalize: () => 'done' } })).toEqual({
      cluster: {
        configmaps: `${READ} create patch`,
        customresourcedefinitions: 'get',
        events: 'create patch',
        geese: `${READ} patch`,
        'geese/finalizers': 'update',
        'geese/status': 'patch',
        mutatingwebhookconfigurations: 'get',
        secrets: READ,
        services: `${READ} delete`,
        subjectaccessreviews: 'create',
        tokenreviews: 'create',
        validatingwebhookconfigurations: 'get',
      },
      'goose-system': { leases: `${READ} create patch` },
      notes: [],
    });
  });

  it('has exec, what a webhook reads, and the deletions that no trial had to send', async () => {
    const reconcile = async (_, ctx) => {
      await ctx.delete(Service, 'optional', { ifExists: true });
      await ctx.apply(
        Pod,
        { metadata: { name: 'a' }, spec: { containers: [{ name: 'a', image: 'a' }] } },
        { replace: true },
      );
      await ctx.exec({ pod: 'a', command: ['true'] });
    };
    const webhooks = [
      defineWebhook({
        for: Goose,
        validate: (_, { get }) => get(Secret, 'absent'),
        validateDelete: (_, { list }) => list(Node),
      }),
    ];
    const { cluster } = await granted(reconcile, { webhooks, scenario: { outside: () => ({ exec() {} }) } });
    expect(cluster).toMatchObject({
      services: `${READ} delete`,
      pods: `${READ} create patch delete`,
      'pods/exec': 'get create',
      secrets: 'get',
      nodes: READ,
    });
  });

  it('has what it does only after a fault', async () => {
    const reconcile = (_, ctx) =>
      ctx.apply(ConfigMap, { metadata: { name: 'made' } }).catch(async (error) => {
        await ctx.list(Pod);
        throw error;
      });
    expect((await granted(reconcile)).cluster).not.toHaveProperty('pods');
    const without = ['crash', 'slow', 'timeout', 'throttle', 'lost-reply', 'delete', 'recreate'];
    const { cluster } = await granted(reconcile, { runs: 60, scenario: { without } });
    expect([cluster.pods, cluster.namespaces]).toEqual([READ, undefined]);
  });

  it('leaves out what it does in other clusters, and what its neighbours do', async () => {
    const controllers = [defineController({ name: 'other', for: Goose, reconcile: (_, ctx) => ctx.list(Service) })];
    const scenario = { clusters: { east: {} }, neighbours: [defineOperator({ name: 'other', controllers })] };
    const { cluster } = await granted((_, ctx) => ctx.cluster({ secret: 'east-kubeconfig' }).list(Pod), { scenario });
    expect([cluster.secrets, cluster.pods, cluster.services]).toEqual([READ, undefined, undefined]);
  });

  it('has its permissions, and says what it had to guess and what never ran', async () => {
    const permissions = [
      { kind: Pod, subresource: 'eviction', verbs: ['create'] },
      { kind: CertificateSigningRequest, verbs: ['get'] },
      { kind: kind('other.example.com/v1', 'Proxy'), verbs: ['delete'] },
    ];
    expect(await granted(() => undefined, { permissions, scenario: { objects: [] } })).toMatchObject({
      cluster: {
        geese: `${READ} patch`,
        'pods/eviction': 'create',
        certificatesigningrequests: 'get',
        proxies: 'delete',
      },
      notes: [expect.stringContaining('controller goose never ran'), expect.stringContaining('taken to be proxies')],
    });
  });

  it('says what it had to guess of a CRD in a group of k8s.io too', async () => {
    const permissions = [{ kind: kind('gateway.networking.k8s.io/v1', 'Gateway'), verbs: ['get'] }];
    const { notes } = await granted(() => undefined, { permissions });
    expect(notes).toEqual([expect.stringMatching(/taken to be gateways, and it is granted in all namespaces/)]);
  });

  it('is a Role in the one namespace that it watches, but for kinds that have none', async () => {
    const reconcile = (_, ctx) => Promise.all([ctx.list(Secret), ctx.list(Node)]);
    const { cluster, pond } = await granted(reconcile, { watchNamespaces: ['pond'] });
    expect(cluster).toEqual({
      customresourcedefinitions: 'get',
      mutatingwebhookconfigurations: 'get',
      validatingwebhookconfigurations: 'get',
      nodes: READ,
      subjectaccessreviews: 'create',
      tokenreviews: 'create',
    });
    expect(pond).toEqual({ events: 'create patch', geese: `${READ} patch`, 'geese/status': 'patch', secrets: READ });
  });

  it('lets shards delete their Leases', async () => {
    expect((await granted(() => undefined, { shards: 4 }))['goose-system'].leases).toBe(`${READ} create patch delete`);
  });

  it('is not guessed from an operator that fails without any fault', async () => {
    const reconcile = (_, ctx) => ctx.list(kind('other.example.com/v1', 'Absent'));
    await expect(granted(reconcile)).rejects.toThrow(/what it needs is unknown: unknown-kind/);
  });
});
