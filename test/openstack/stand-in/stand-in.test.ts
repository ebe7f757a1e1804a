import { defineController, defineOperator } from 'evenkeel';
import { ConfigMap } from 'evenkeel/kinds';
import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { Clouds } from '../../../src/providers/openstack/cloud/index.ts';
import { clientRig, IDENTITY } from '../client-rig.ts';
import { StandInCloud } from './index.ts';

/** Keeps a network for each ConfigMap. A careless one trusts its own record, and does not look in the cloud. */
function scenario(isCareless: boolean) {
  return defineScenario({
    objects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'shop' } }],
    kinds: [ConfigMap],
    outside: (surroundings) => new StandInCloud(surroundings),
    goal: ({ outside }) => outside.tables.networks.where('name', 'shop').length === 1,
    without: ['delete', 'recreate'],
    operator(environment) {
      const clouds = new Clouds(environment);
      const controller = defineController({
        name: 'networks',
        for: ConfigMap,
        async reconcile({ metadata: { name }, data }, ctx) {
          const { networks } = clouds.connect(IDENTITY, ctx.signal);
          if (data?.id) return;
          const [found] = isCareless ? [] : await networks.list({ name });
          const { id } = found ?? (await networks.create({ name }));
          await ctx.patch(ConfigMap, name, { data: { id } });
        },
        async finalize({ metadata: { name } }, ctx) {
          const { networks } = clouds.connect(IDENTITY, ctx.signal);
          for (const { id } of await networks.list({ name })) await networks.delete(id);
          return 'done';
        },
      });
      return defineOperator({ name: 'networks', controllers: [controller] });
    },
  });
}

async function booting(settings) {
  const rig = clientRig(settings);
  const { cloud, standIn } = rig;
  const { id: network_id } = standIn.create('networks', { name: 'net' });
  const port = standIn.create('ports', { name: 'p', network_id });
  const [[image], [flavor]] = [await cloud.images.list(), await cloud.flavors.list()];
  const boot = () =>
    cloud.servers.boot({ name: 's', imageRef: image.id, flavorRef: flavor.id, networks: [{ port: port.id }] });
  return { ...rig, boot, port };
}

describe('The stand-in cloud', () => {
  it('lets the simulator tell a careful client from one that duplicates', async () => {
    expect((await check(scenario(false), { runs: 40 })).findings).toEqual([]);
    const { findings } = await check(scenario(true));
    expect(findings.map(({ finding }) => finding)).toContain('goal');
  });

  it('has a state with names in place of IDs', async () => {
    const { standIn, boot, clock } = await booting({});
    await boot();
    await clock.advance(3000);
    expect(standIn.state().ports).toMatchObject([
      { name: 'p', network_id: 'net', device_id: 's', security_groups: ['default'] },
    ]);
    expect(JSON.stringify(standIn.state())).not.toMatch(/[\da-f]{8}-/);
  });

  it('builds on its clock, and only the first of two servers on one port', async () => {
    const { cloud, standIn, boot, clock, port } = await booting({});
    const ids = [(await boot()).id, (await boot()).id];
    const statuses = () => Promise.all(ids.map(async (id) => (await cloud.servers.get(id))?.status));
    await clock.advance(2999);
    expect(await statuses()).toEqual(['BUILD', 'BUILD']);
    await clock.advance(1);
    expect(await statuses()).toEqual(['ACTIVE', 'ERROR']);
    standIn.removeServer(ids[0]);
    expect([await statuses(), port.device_id]).toEqual([[undefined, 'ERROR'], '']);
  });

  it('breaks what it is told to', async () => {
    const { cloud, standIn, boot, clock, port } = await booting({ broken: ['servers', 'volumes', 'loadbalancers'] });
    const subnet = standIn.create('subnets', { network_id: port.network_id, cidr: '10.0.0.0/24', ip_version: 4 });
    await Promise.all([
      boot(),
      cloud.volumes.create({ size: 1 }),
      cloud.loadBalancers.create({ vip_subnet_id: subnet.id }),
    ]);
    await clock.advance(3000);
    expect(standIn.state()).toMatchObject({
      servers: [{ status: 'ERROR' }],
      volumes: [{ status: 'error' }],
      loadbalancers: [{ provisioning_status: 'ERROR' }],
    });
    standIn.failures.push({ on: /POST .*networks/, status: 502, afterwards: true });
    await expect(cloud.networks.create({ name: 'made' })).rejects.toMatchObject({ fault: 'unknown-outcome' });
    expect(await cloud.networks.list({ name: 'made' })).toHaveLength(1);
  });

  it('refuses a token that has expired', async () => {
    const { cloud, standIn, clock, sent } = clientRig();
    await cloud.ports.list();
    const { request } = sent.at(-1);
    await clock.advance(3_599_999);
    expect((await standIn.fetch(request)).status).toBe(200);
    await clock.advance(1);
    expect((await standIn.fetch(request)).status).toBe(401);
  });
});
