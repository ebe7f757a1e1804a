import { OpenStackCluster } from 'evenkeel/openstack';
import { describe, expect, it } from 'vitest';
import { MANAGED, SMALL } from '../objects.ts';
import { conditionsOf, group, MARKER, PORT_MARKER, rig, rigWithCluster } from './rig.ts';

const NAME = 'prod-bastion';
const withBastion = (spec = {}, more = {}) => ({ ...MANAGED, bastion: { spec: { ...SMALL, ...spec }, ...more } });

describe('The bastion', () => {
  it('is a server with a group and a floating IP of its own, which all go when it is disabled', async () => {
    const r = await rigWithCluster(MANAGED, { zones: ['a', 'b'], keyPairs: ['ops'] });
    const before = r.cloud.state();
    const land = await r.editCluster(withBastion({ sshKeyName: 'ops' }, { availabilityZone: 'b' }));
    const [server, port] = [r.one('servers', NAME), r.one('ports', `${NAME}-0`)];
    expect([server.availability_zone, port.security_groups]).toEqual([
      'b',
      [r.one('security_groups', group('bastion')).id],
    ]);
    expect(r.all('floatingips')).toMatchObject([{ port_id: null }, { port_id: port.id, description: MARKER }]);
    const floatingIP = r.all('floatingips')[1].floating_ip_address;
    const ip = port.fixed_ips[0].ip_address;
    expect(land.status.bastion).toMatchObject({
      id: server.id,
      name: NAME,
      state: 'ACTIVE',
      sshKeyName: 'ops',
      ip,
      floatingIP,
    });
    expect(conditionsOf(land).BastionReady).toMatch(/^True/);

    const { status } = await r.editCluster({ bastion: { enabled: false } });
    expect([status.bastion, status.bastionSecurityGroup]).toEqual([undefined, undefined]);
    expect(r.cloud.state()).toEqual(before);
  });

  it('is replaced when its spec changes or its server vanishes, keeps its address, and leaves nothing behind', async () => {
    const r = await rigWithCluster(withBastion({ rootVolume: { sizeGiB: 1 }, trunk: true }));
    const first = (await r.land()).status.bastion;
    const spec = { rootVolume: null, trunk: null, ports: [{ nameSuffix: 'ssh' }] };
    const second = (await r.editCluster({ bastion: { spec } })).status.bastion;
    expect(second.id).not.toBe(first.id);
    expect([r.names('ports'), r.all('volumes'), r.all('trunks')]).toEqual([['', `${NAME}-ssh`], [], []]);

    r.cloud.removeServer(second.id);
    await r.pass('32m');
    expect((await r.land()).status.bastion).toMatchObject({
      id: r.one('servers', NAME).id,
      floatingIP: first.floatingIP,
    });
    expect(r.all('floatingips')).toHaveLength(2);
  });

  it('is made again from the image that has replaced its own', async () => {
    const r = await rigWithCluster(withBastion());
    r.cloud.tables.images.clear();
    const { id } = r.cloud.add('images', { name: 'node', status: 'active' });
    r.cloud.removeServer(r.one('servers', NAME).id);
    await r.pass('32m');
    expect([r.all('servers'), r.names('ports')]).toMatchObject([[{ imageRef: id }], ['', `${NAME}-0`]]);
  });

  it('changes to a floating IP that is named, with no new server, and leaves that one behind', async () => {
    const r = await rigWithCluster(withBastion());
    const [{ id }, { floating_ip_address: floatingIP }] = [r.one('servers', NAME), r.floatingIp()];
    expect((await r.editCluster({ bastion: { floatingIP } })).status.bastion).toMatchObject({ id, floatingIP });
    expect(r.all('floatingips')).toHaveLength(2);
    await r.removeCluster();
    expect([r.all('servers'), r.all('floatingips')]).toMatchObject([[], [{ floating_ip_address: floatingIP }]]);
  });

  it('reports what the cloud refuses, and an annotation that is damaged', async () => {
    const r = await rigWithCluster(withBastion(), { quotas: { servers: 0 } });
    expect((await r.conditions()).BastionReady).toMatch(/^False\/BastionCreateFailed: .*Quota/);
    const annotate = async (text) => {
      await r.k.patch(OpenStackCluster, 'land', { metadata: { annotations: { 'evenkeel/openstack-bastion': text } } });
      await r.pass('10s');
      return (await r.conditions()).BastionReady;
    };
    r.cloud.settings.quotas = {};
    expect(await annotate('{')).toMatch(/^False\/BastionCreateFailed: the annotation .* is damaged; remove it/);
    expect([await annotate(null), r.names('ports')]).toEqual([expect.stringMatching(/^True/), ['', `${NAME}-0`]]);
  });

  it('does not hold up the cluster when it cannot be made, and comes once its spec is mended', async () => {
    const r = await rig();
    expect(conditionsOf(await r.addCluster(withBastion({ flavor: 'huge' })))).toMatchObject({
      Ready: expect.stringMatching(/^True/),
      BastionReady: 'False/InvalidMachineSpec: spec.bastion.spec.flavor has no match in the cloud',
    });
    expect(conditionsOf(await r.editCluster({ bastion: { spec: { flavor: 'small' } } })).BastionReady).toMatch(/^True/);
  });
});

describe("The bastion of another namespace's cluster of the same name", () => {
  async function theirs(r, name = NAME, metadata = {}) {
    const { network } = r.network('theirs', '10.9.0.0/24');
    const port = r.cloud.create('ports', { name: `${NAME}-0`, description: PORT_MARKER, network_id: network.id });
    const [flavorRef, imageRef] = [r.one('flavors', 'small').id, r.one('images', 'node').id];
    const server = { name, metadata, flavorRef, imageRef, networks: [{ port: port.id }] };
    r.cloud.send('POST', '/compute/v2.1/servers', { server });
    await r.pass();
  }
  const endpoint = { controlPlaneEndpoint: { host: 'api.example.org', port: 6443 } };

  it.each([
    ['has no network', { ...withBastion(), ...endpoint }],
    [
      'shares its network, and has got no further',
      { ...withBastion(), managedSubnets: [], network: { filter: { name: 'theirs' } } },
    ],
  ])('outlasts a cluster that %s', async (_, spec) => {
    const r = await rig({ quotas: { networks: 1, floatingips: 0 } });
    await theirs(r);
    await r.addCluster(spec);
    expect([await r.removeCluster(), r.names('servers'), r.names('ports')]).toEqual([undefined, [NAME], [`${NAME}-0`]]);
  });

  it('is not adopted for a port that names another network', async () => {
    const r = await rig();
    await theirs(r);
    const { network } = r.network('front', '10.8.0.0/24');
    await r.addCluster(withBastion({ ports: [{ network: { id: network.id } }] }));
    expect(r.names('servers')).toEqual([NAME, NAME]);
  });

  it('keeps its port on a shared network when it has been renamed', async () => {
    const r = await rig();
    await theirs(r, 'jump', { 'evenkeel-owner': `other/prod/${NAME}` });
    await r.addCluster({ network: { filter: { name: 'theirs' } }, bastion: { spec: SMALL }, ...endpoint });
    expect(r.names('servers')).toEqual(['jump', NAME]);
    expect([await r.removeCluster(), r.names('servers'), r.names('ports')]).toEqual([
      undefined,
      ['jump'],
      [`${NAME}-0`],
    ]);
  });
});
