import { ConfigMap, Deployment } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { asset, lacksControlPlane } from '../support/assets.ts';
import { launch } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { kubeconfigFor } from '../support/server.ts';
import { newKind, world } from '../support/world.ts';

const labels = z.record(z.string(), z.string());
const Gadget = newKind('Gadget', {
  spec: z.object({
    selector: z.object({ matchLabels: labels.optional() }).optional(),
    size: z.int().default(3),
    note: z.string().nullable().optional(),
    tags: labels.optional(),
    ports: z.array(z.object({ name: z.string().optional() })).optional(),
    free: z.looseObject({}).optional(),
  }),
});
const pods = {
  metadata: { creationTimestamp: null, labels: { a: 'b' } },
  spec: { volumes: null, containers: [{ name: 'a', image: 'a', env: null }] },
};

describe.skipIf(lacksControlPlane())('A null in a manifest', () => {
  it.each([
    [
      Gadget,
      'spec',
      {
        selector: { matchLabels: null },
        size: null,
        note: null,
        tags: { a: null },
        ports: [{ name: null }],
        free: { a: null },
      },
    ],
    [Gadget, 'spec', { selector: null, ports: null, size: 1 }],
    [Deployment, 'spec', { replicas: null, strategy: null, selector: { matchLabels: { a: 'b' } }, template: pods }],
    [ConfigMap, 'data', { a: null, b: 'c' }],
    [ConfigMap, 'data', null],
  ])('is stored as kubectl apply stores it (%#)', async ({ apiVersion, kind }, field, value) => {
    const w = await world();
    await w.install(Gadget);
    const named = (name) => ({ apiVersion, kind, metadata: { name, annotations: null }, [field]: value });
    const path = scratchFolder({ config: kubeconfigFor(w.server) });
    const args = ['--kubeconfig', path('config'), '--cache-dir', path('cache'), '-n', w.namespace, 'apply', '-f', '-'];
    const { ended } = launch(asset('kubectl'), args, { input: JSON.stringify(named('theirs')) });
    const manager = { objects: [{ object: named('ours'), origin: 'm.yaml:1' }] };
    await (
      await w.start([w.controller(() => undefined)], { manager })
    ).started;
    expect(await ended).toMatchObject({ status: 0 });
    const [ours, theirs] = await w.list({ apiVersion, kind });
    expect(ours[field]).toEqual(theirs[field]);

    const writes = () => w.proxy.seen.filter(({ body }) => body !== '').length;
    const before = writes();
    await (
      await w.start([w.controller(() => undefined)], { manager })
    ).started;
    expect(writes()).toBe(before);
  });

  const deployment = (spec, container = {}) => ({
    selector: { matchLabels: { a: 'b' } },
    template: { ...pods, spec: { containers: [{ name: 'a', image: 'a', ...container }] } },
    ...spec,
  });
  const [httpGet, exec] = [{ port: 80 }, { command: ['true'] }];

  it.each([
    [Deployment, 'spec', deployment({}), deployment({ strategy: { type: 'Recreate', rollingUpdate: null } })],
    [
      Deployment,
      'spec',
      deployment({ replicas: 3 }, { env: [{ name: 'A' }], livenessProbe: { httpGet } }),
      deployment({ replicas: null }, { env: null, livenessProbe: { httpGet: null, exec } }),
    ],
    [ConfigMap, 'data', { a: 'a', kept: 'b' }, { a: null, c: 'd' }],
    [
      Gadget,
      'spec',
      { size: 1, note: 'a', tags: { a: 'a', b: 'b' } },
      { size: null, note: null, tags: { a: null, c: 'c' } },
    ],
  ])('removes what kubectl apply removes (%#)', async ({ apiVersion, kind }, field, earlier, value) => {
    const w = await world();
    await w.install(Gadget);
    for (const name of ['ours', 'theirs']) await w.create({ apiVersion, kind }, name, { [field]: earlier });
    const named = (name) => ({ apiVersion, kind, metadata: { name }, [field]: value });
    const path = scratchFolder({ config: kubeconfigFor(w.server) });
    const args = ['--kubeconfig', path('config'), '--cache-dir', path('cache'), '-n', w.namespace, 'apply', '-f', '-'];
    const { ended } = launch(asset('kubectl'), args, { input: JSON.stringify(named('theirs')) });
    const manager = { objects: [{ object: named('ours'), origin: 'm.yaml:1' }] };
    const apply = async () => (await w.start([w.controller(() => undefined)], { manager })).started;
    await apply();
    expect(await ended).toMatchObject({ status: 0 });
    const [ours, theirs] = await w.list({ apiVersion, kind });
    expect(ours[field]).toEqual(theirs[field]);
    // Such an entry would keep the fields that a later manifest drops.
    expect(ours.metadata.managedFields).not.toContainEqual(
      expect.objectContaining({ manager: 'evenkeel', operation: 'Update' }),
    );

    const writes = () => w.proxy.seen.filter(({ body }) => body !== '').length;
    const before = writes();
    await apply();
    expect(writes()).toBe(before);
  });
});
