import { defineOperator } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import openstack, { OpenStackCluster, OpenStackMachine } from 'evenkeel/openstack';
import { describe, expect, it } from 'vitest';
import { Cluster, Machine } from '../core.ts';
import { cluster, identityRef, machine, MANAGED, secret, secrets, SMALL } from '../objects.ts';
import { standInCloudsYaml } from '../stand-in/index.ts';
import { conditionsOf, rig, rigWithCluster } from './rig.ts';

/** Holds when the cloud gets no more than a round of requests every half minute. */
async function expectPaced(r, perRound) {
  const before = r.cloud.requests.length;
  await r.pass('10m');
  expect(r.cloud.requests.length - before).toBeLessThanOrEqual(21 * perRound);
}

describe('Bad input', () => {
  it('in the Secret is named, is paced, shows no credential, and is got over as soon as it is mended', async () => {
    const r = await rig();
    await r.k.delete(Secret, 'cloud');
    expect(conditionsOf(await r.addCluster()).Ready).toMatch(/^False\/OpenStackError: the Secret cloud does not exist/);
    const complaintOf = async (data) => {
      await r.put(secret('cloud', data));
      await r.k.settle();
      expect(JSON.stringify([await r.land(), r.k.findings()])).not.toContain('hunter2');
      return (await r.conditions()).Ready;
    };
    expect(await complaintOf({ other: 'hunter2' })).toContain('has no key clouds.yaml');
    expect(await complaintOf({ 'clouds.yaml': 'clouds: {password: hunter2' })).toMatch(/^False.*clouds.yaml/);
    expect(await complaintOf({ 'clouds.yaml': standInCloudsYaml('hunter2') })).toMatch(/^False.*Keystone/);
    await expectPaced(r, 1);
    expect(await complaintOf({ 'clouds.yaml': standInCloudsYaml() })).toMatch(/^True/);
  });

  it('in the Secret holds up a deletion', async () => {
    const r = await rigWithCluster();
    await r.addMachine('web');
    await r.k.delete(Secret, 'cloud');
    expect(conditionsOf(await r.removeMachine('web')).Ready).toMatch(/^False\/InstanceDeleteFailed: the Secret cloud/);
    await r.put(...secrets);
    await r.pass();
    expect([await r.machine('web'), r.all('servers')]).toEqual([undefined, []]);
  });

  it.each([{ type: 'ClusterIdentity' }, { name: 'cluod' }])(
    'does not hold up the deletion of what never reached the cloud: %j',
    async (mistake) => {
      const r = await rig();
      const spec = { identityRef: { ...identityRef, ...mistake } };
      await r.addCluster({ ...MANAGED, ...spec });
      await r.addMachine('web');
      expect(await r.removeMachine('web')).toBeUndefined();
      await r.addMachine('taken-over', { providerID: 'openstack:///a' });
      expect(await r.removeMachine('taken-over')).toBeDefined();
      await r.k.patch(OpenStackMachine, 'taken-over', { metadata: { finalizers: null } });
      expect(await r.removeCluster()).toBeUndefined();
    },
  );

  it('such as credentials for another project makes and releases nothing', async () => {
    const r = await rigWithCluster();
    const annotations = { 'evenkeel/openstack-project': 'elsewhere' };
    expect((await r.land()).metadata.annotations).toEqual({
      'evenkeel/openstack-project': r.all('networks')[0].project_id,
      'evenkeel/openstack-region': 'RegionOne',
    });
    await r.k.patch(OpenStackCluster, 'land', { metadata: { annotations } });
    const writes = r.recordWrites();
    expect(conditionsOf(await r.removeCluster()).Ready).toContain('the resources are in elsewhere');
    expect(writes()).toEqual([]);
  });

  it('such as another region makes, ends and releases nothing, and a misspelt one is not recorded', async () => {
    const r = await rig({ regions: ['RegionOne', 'RegionTwo'] });
    const choose = async (region) => {
      await r.put(secret('cloud', { 'clouds.yaml': standInCloudsYaml().replace('RegionOne', region) }));
      await r.pass();
    };
    await choose('RegionOen');
    expect(conditionsOf(await r.addCluster()).Ready).toContain('no public endpoint of Neutron');
    await choose('RegionOne');
    await r.addMachine('web');
    const writes = r.recordWrites();
    await choose('RegionTwo');
    const objects = [await r.land(), await r.addMachine('new'), await r.removeMachine('web')];
    for (const object of objects)
      expect(conditionsOf(object).Ready).toContain('the region RegionTwo, and the resources are in RegionOne');
    expect(writes()).toEqual([]);
    await choose('RegionOne');
    expect(r.names('servers')).toEqual(['new']);
  });

  it.each([
    ['networks', 'NetworkReady', 'NetworkCreateFailed'],
    ['subnets', 'NetworkReady', 'SubnetCreateFailed'],
    ['routers', 'RouterReady', 'RouterCreateFailed'],
    ['security_groups', 'SecurityGroupsReady', 'SecurityGroupCreateFailed'],
    ['floatingips', 'APIEndpointReady', 'APIEndpointConfigFailed'],
  ])("such as an exceeded quota of %s shows in the cluster's %s", async (table, type, reason) => {
    const r = await rig({ quotas: { [table]: 0 } });
    const complaint = expect.stringMatching(new RegExp(`^False/${reason}: .*Quota exceeded`));
    expect(conditionsOf(await r.addCluster())).toMatchObject({ [type]: complaint, Ready: complaint });
    await expectPaced(r, 10);
    r.cloud.settings.quotas = {};
    await r.pass('31s');
    expect((await r.conditions()).Ready).toMatch(/^True/);
  });

  it.each(['ports', 'volumes', 'servers'])(
    "such as an exceeded quota of %s shows in the machine's conditions",
    async (table) => {
      const r = await rigWithCluster(MANAGED, { quotas: { [table]: 0 } });
      const made = await r.addMachine('web', { rootVolume: { sizeGiB: 1 } });
      expect(conditionsOf(made).Ready).toMatch(/^False\/InstanceCreateFailed: .*quota/i);
      await expectPaced(r, 5);
      r.cloud.settings.quotas = {};
      await r.pass('1m');
      expect((await r.conditions('web')).Ready).toMatch(/^True/);
    },
  );

  it("such as a machine's filter with no match, or with several, makes nothing until there is one", async () => {
    const r = await rigWithCluster();
    const writes = r.recordWrites();
    await r.addMachine('web', { image: { filter: { tags: ['new'] } } });
    expect((await r.conditions('web')).Ready).toBe('False/InvalidMachineSpec: spec.image has no match in the cloud');
    const images = ['a', 'b'].map((name) => r.cloud.add('images', { name, status: 'active', tags: ['new'] }));
    await expectPaced(r, 4);
    expect((await r.conditions('web')).Ready).toMatch(/spec.image has 2 matches/);
    expect(writes()).toEqual([]);
    images[0].tags = [];
    await r.pass('1m');
    expect(r.one('servers', 'web').imageRef).toBe(images[1].id);
  });

  it("such as a cluster's filter with no match may be corrected, as one that has matched may not", async () => {
    const r = await rig();
    r.network('home', '10.7.0.0/24');
    const land = await r.addCluster({ network: { filter: { name: 'hmoe' } } });
    expect(conditionsOf(land).NetworkReady).toBe('False/OpenStackError: spec.network has no match in the cloud');
    expect((await r.editCluster({ network: { filter: { name: 'home' } } })).status.ready).toBe(true);
    await expect(r.editCluster({ network: { filter: { name: 'other' } } })).rejects.toThrow(
      'spec.network cannot be changed',
    );
  });

  it("such as a load balancer's network or flavor may be corrected until there is a load balancer", async () => {
    const r = await rig({ loadBalancerFlavors: [{ id: 'f1', name: 'large' }], quotas: { listeners: 0 } });
    const edit = (apiServerLoadBalancer) => r.editCluster({ apiServerLoadBalancer });
    await r.addCluster({ ...MANAGED, apiServerLoadBalancer: { network: { filter: { name: 'hmoe' } } } });
    await edit({ network: null, subnets: [{ filter: { name: 'hmoe' } }], flavor: 'lrage', provider: 'onv' });
    await edit({ subnets: null, flavor: 'large', provider: null });
    expect(r.all('loadbalancers')).toMatchObject([{ flavor_id: 'f1' }]);
    await expect(edit({ flavor: null })).rejects.toThrow('spec.apiServerLoadBalancer cannot be changed');
    await expect(r.editCluster({ disableAPIServerFloatingIP: true })).rejects.toThrow('cannot be changed');
  });

  it.each([{ apiServerLoadBalancer: {} }, {}])(
    'such as a floating IP that cannot be had may be disabled: %j',
    async (spec) => {
      const r = await rig();
      r.one('networks', 'public')['router:external'] = false;
      expect(conditionsOf(await r.addCluster({ ...MANAGED, ...spec })).Ready).toContain(
        'set disableAPIServerFloatingIP',
      );
      const address = spec.apiServerLoadBalancer ? {} : { apiServerFixedIP: '10.6.0.9' };
      expect((await r.editCluster({ disableAPIServerFloatingIP: true, ...address })).status.ready).toBe(true);
    },
  );

  it('such as the ID of a network that is not external is named, and may be corrected', async () => {
    const r = await rig();
    const { id } = r.network('inner', '10.9.0.0/24').network;
    expect(conditionsOf(await r.addCluster({ ...MANAGED, externalNetwork: { id } })).NetworkReady).toMatch(
      /^False.*spec.externalNetwork .* router:external/,
    );
    expect((await r.editCluster({ externalNetwork: { id: r.one('networks', 'public').id } })).status.ready).toBe(true);
  });

  it('that no webhook has refused is reported', async () => {
    const r = await rig(
      {},
      { operator: (environment) => defineOperator({ name: 'bare', controllers: openstack(environment).controllers }) },
    );
    await r.addCluster({ managedSubnets: [{ cidr: '10.6.0.0' }] });
    await r.addMachine('web', { ports: [{ nameSuffix: '1' }, {}] });
    expect((await r.conditions()).Ready).toMatch(/^False\/InvalidClusterSpec: spec.managedSubnets\[0\].cidr/);
    expect((await r.conditions('web')).Ready).toMatch(/^False\/InvalidMachineSpec: spec.ports\[1\]/);
    expect(r.cloud.requests).toEqual([]);
  });
});

describe('A field that is not acted on is named', () => {
  const ofCluster = { identityRef: { ...identityRef, type: 'ClusterIdentity' } };

  it('in a machine, which is not made and can be deleted', async () => {
    const r = await rigWithCluster();
    const writes = r.recordWrites();
    const spec = { image: { imageRef: { name: 'a' } }, floatingIPPoolRef: { kind: 'Pool', name: 'b' } };
    expect(conditionsOf(await r.addMachine('web', spec)).Ready).toMatch(
      /^False\/UnsupportedField: spec.image.imageRef.*spec.floatingIPPoolRef/,
    );
    expect(conditionsOf(await r.addMachine('own', ofCluster)).Ready).toMatch(
      /^False\/UnsupportedField: spec.identityRef.type/,
    );
    expect([await r.removeMachine('web'), writes()]).toEqual([undefined, []]);
  });

  it('when another field, or what the cloud lacks, makes it idle', async () => {
    const r = await rig();
    r.one('networks', 'public')['router:external'] = false;
    const both = { ...SMALL, flavorID: r.one('flavors', 'small').id };
    const { Ready, BastionReady } = conditionsOf(
      await r.addCluster({
        ...MANAGED,
        controlPlaneEndpoint: { host: 'api.example.org', port: 443 },
        apiServerPort: 1,
        disableAPIServerFloatingIP: true,
        apiServerFixedIP: '10.6.0.9',
        apiServerLoadBalancer: { enabled: false, allowedCIDRs: ['192.0.2.0/24'] },
        controlPlaneAvailabilityZones: ['nova', 'typo'],
        controlPlaneOmitAvailabilityZone: true,
        bastion: { spec: both, floatingIP: '198.18.0.9' },
      }),
    );
    expect(Ready.match(/spec\S+(?: \w+)?(?= has no effect)/g)).toEqual([
      'spec.apiServerFixedIP',
      'spec.apiServerPort',
      'spec.controlPlaneOmitAvailabilityZone',
      'spec.apiServerLoadBalancer.allowedCIDRs',
      'spec.bastion.spec.flavor',
      'spec.controlPlaneAvailabilityZones: typo',
    ]);
    expect(BastionReady).toMatch(/^True.*spec.bastion.floatingIP has no effect/);
    expect(conditionsOf(await r.addMachine('web', both)).Ready).toMatch(/^True.*spec.flavor has no effect/);
  });

  it('but not one that the endpoint was made from', async () => {
    const r = await rigWithCluster({
      ...MANAGED,
      apiServerPort: 1,
      disableAPIServerFloatingIP: true,
      apiServerFixedIP: '10.6.0.9',
    });
    await r.pass('31m');
    expect((await r.conditions()).Ready).not.toContain('no effect');
  });

  it('in a cluster, its bastion and its clouds.yaml', async () => {
    const r = await rig();
    const bastion = { spec: { ...SMALL, identityRef } };
    const land = await r.addCluster({ ...MANAGED, ...ofCluster, bastion, network: { filter: { name: 'idle' } } });
    expect(conditionsOf(land).Ready).toMatch(/^False\/UnsupportedField: spec.identityRef.type: ClusterIdentity/);
    await r.put(secret('cloud', { 'clouds.yaml': standInCloudsYaml().replace('"region_name"', '"colour":"blue",$&') }));
    expect(conditionsOf(await r.editCluster({ identityRef: { type: 'Secret' } }))).toMatchObject({
      Ready: expect.stringMatching(
        /^True.*spec.network has no effect with managedSubnets; colour in clouds.yaml has no effect/,
      ),
      BastionReady: expect.stringMatching(/^False\/UnsupportedField: spec.bastion.spec.identityRef/),
    });
  });
});

describe('A cloud', () => {
  it("is trusted by the Secret's cacert", async () => {
    const cacert = '-----BEGIN CERTIFICATE-----';
    const trusted = new Set();
    const operator = (environment) =>
      openstack({ ...environment, fetch: (url, { ca, ...init }) => (trusted.add(ca), environment.fetch(url, init)) });
    const r = await rig({}, { operator });
    await r.put(secret('cloud', { 'clouds.yaml': standInCloudsYaml(), cacert }));
    expect([(await r.addCluster()).status.ready, [...trusted]]).toEqual([true, [cacert]]);
  });

  it('that limits the rate is reported, and asked again when it says', async () => {
    const r = await rig();
    r.cloud.failures = [{ on: /network/, status: 429, headers: { 'retry-after': '125' }, times: 1 }];
    expect(conditionsOf(await r.addCluster()).Ready).toMatch(/^False.*Neutron limits the rate/);
    expect(r.cloud.requests.filter((line) => line.includes('network'))).toHaveLength(1);
    await r.pass('20s');
    expect((await r.conditions()).Ready).toMatch(/^True/);
  });
});

describe('A cloud that does not answer', () => {
  it('makes the conditions Unknown, and nothing is taken for gone', async () => {
    const r = await rigWithCluster();
    await r.addMachine('web');
    r.cloud.failures = [{ on: /GET/, status: 503 }];
    await r.k.advance('35m');
    expect([(await r.conditions()).Ready, (await r.conditions('web')).Ready]).toEqual([
      expect.stringMatching(/^Unknown/),
      expect.stringMatching(/^Unknown/),
    ]);
    r.cloud.failures = [];
    await r.pass();
    expect([(await r.conditions()).Ready, (await r.conditions('web')).Ready]).toEqual([
      expect.stringMatching(/^True/),
      expect.stringMatching(/^True/),
    ]);
  });

  /** The next create of a port takes effect after 8 s, whether or not its sender is still there. */
  function slowPort(r, answersAtOnce) {
    const { cloud } = r;
    const serve = cloud.fetch.bind(cloud);
    cloud.fetch = async (request) => {
      if (request.method !== 'POST' || !request.url.endsWith('/ports')) return serve(request);
      cloud.fetch = serve;
      const late = new Promise((resolve) => setTimeout(resolve, 8000)).then(() => serve(request));
      return answersAtOnce ? new Response('', { status: 504 }) : late;
    };
  }

  it.each([
    ['a proxy has given up', true, () => undefined],
    ['the operator has been restarted', false, (r) => r.k.restart()],
  ])('gets time to finish a create after %s, so that nothing is made twice', async (_, answersAtOnce, interrupt) => {
    const r = await rigWithCluster();
    slowPort(r, answersAtOnce);
    await r.put(...machine('web'));
    await r.k.advance('1s');
    await interrupt(r);
    await r.pass();
    expect([(await r.machine('web')).status.ready, r.names('ports')]).toEqual([true, ['', 'web-0']]);
  });

  it('gets time to finish a create that a deletion has interrupted, so that nothing is left', async () => {
    const r = await rigWithCluster();
    slowPort(r, false);
    await r.put(...machine('web'));
    await r.k.advance('1s');
    expect([await r.removeMachine('web'), r.names('ports')]).toEqual([undefined, ['']]);
  });
});

describe('A service that leaves the catalog', () => {
  async function withdraw(r, ...types) {
    r.cloud.settings.without = types;
    r.cloud.revokeTokens();
    await r.pass();
  }

  it('holds up the deletion of a machine that may have a volume or a member there, and of no other', async () => {
    const r = await rigWithCluster({ ...MANAGED, apiServerLoadBalancer: {} });
    await r.addMachine('cp');
    r.cloud.settings.quotas = { servers: 0 };
    await r.addMachine('web', { rootVolume: { sizeGiB: 1 } });
    await withdraw(r, 'volumev3', 'load-balancer');
    await r.addMachine('cp-late', { rootVolume: { sizeGiB: 1 } });
    expect(await r.removeMachine('cp-late')).toBeUndefined();
    for (const name of ['web', 'cp'])
      expect(conditionsOf((await r.removeMachine(name)) ?? {}).Ready).toContain('no public endpoint');
    await withdraw(r);
    expect([await r.k.list(OpenStackMachine), r.all('volumes'), r.all('members')]).toEqual([[], [], []]);
  });

  it('holds up the deletion of a cluster whose load balancer is in no status', async () => {
    const r = await rig();
    r.cloud.failures = [{ on: /POST .*loadbalancers/, status: 403, afterwards: true }];
    await r.put(...cluster({ ...MANAGED, apiServerLoadBalancer: {} }));
    await r.k.advance('1s');
    await withdraw(r, 'load-balancer');
    expect(conditionsOf((await r.removeCluster()) ?? {}).Ready).toContain('no public endpoint of Octavia');
  });

  it('is not inferred from a 405', async () => {
    const r = await rigWithCluster();
    r.cloud.failures = [{ on: /volumes/, status: 405 }];
    await r.addMachine('web', { rootVolume: { sizeGiB: 1 } });
    expect(await r.removeMachine('web')).toBeDefined();
  });
});

describe('After a move, with new UIDs and no status', () => {
  const KINDS = [Cluster, Machine, OpenStackCluster, OpenStackMachine];
  const everything = async (r) => (await Promise.all(KINDS.map((kind) => r.k.list(kind)))).flat();

  async function moved(spec) {
    const old = await rig();
    const before = old.cloud.state();
    await old.put(...cluster({ ...MANAGED, bastion: { spec: SMALL }, ...spec }), ...machine('cp'));
    await old.addMachine('web', { trunk: true, rootVolume: { sizeGiB: 1 } });
    await old.pause(true);
    const objects = await everything(old);
    const r = await rig();
    for (const [name, table] of Object.entries(r.cloud.tables)) {
      table.clear();
      for (const [id, row] of old.cloud.tables[name]) table.set(id, structuredClone(row));
    }
    // Images are retired while their servers live on.
    r.cloud.tables.images.clear();
    await r.put(
      ...objects.map(({ status: _, metadata: { name, labels, annotations, finalizers }, ...rest }) => ({
        ...rest,
        metadata: { name, labels, annotations, finalizers },
      })),
    );
    return { r, before, objects };
  }

  it.each([{}, { apiServerLoadBalancer: {} }])('everything is found again, and nothing is made: %j', async (spec) => {
    const { r, objects } = await moved(spec);
    const writes = r.recordWrites();
    await r.pause(false);
    const facts = (list) =>
      list.slice(1).map((object) => {
        const { resolved: _, conditions: __, bastion, ...status } = object.status ?? {};
        return [object.spec, status, { ...bastion, resolved: undefined }, conditionsOf(object)];
      });
    expect(facts(await everything(r))).toEqual(facts(objects));
    expect(writes()).toEqual([]);
  });

  it('the objects in the old home go and take nothing along, though their finalizers have come back', async () => {
    const r = await rigWithCluster();
    await r.addMachine('web');
    await r.pause(true);
    const writes = r.recordWrites();
    const metadata = { annotations: { 'clusterctl.cluster.x-k8s.io/delete-for-move': '' }, finalizers: null };
    await r.k.patch(OpenStackMachine, 'web', { metadata });
    await r.k.patch(OpenStackCluster, 'land', { metadata });
    await r.pass();
    await r.k.delete(Machine, 'web');
    await r.k.delete(Cluster, 'prod');
    await r.pass();
    expect([await everything(r), writes()]).toEqual([[], []]);
  });

  it('a deletion finds a port that no server holds, and one whose network cannot be told', async () => {
    const { r } = await moved({});
    r.cloud.removeServer(r.one('servers', 'web').id);
    await r.k.settle();
    await r.k.patch(OpenStackCluster, 'land', { metadata: { annotations: { 'cluster.x-k8s.io/paused': '' } } });
    await r.k.delete(Machine, 'web');
    await r.pause(false);
    r.all('networks')[0].name = 'renamed';
    await r.removeMachine('cp');
    expect([await r.k.list(OpenStackMachine), r.names('ports')]).toEqual([[], ['', 'prod-bastion-0']]);
  });

  it('a deletion that comes before any status finds everything too', async () => {
    const { r, before } = await moved({ apiServerLoadBalancer: {} });
    await r.k.settle();
    for (const name of ['cp', 'web']) await r.k.delete(Machine, name);
    await r.removeCluster();
    await r.pause(false);
    expect([await r.land(), r.cloud.state()]).toEqual([undefined, before]);
  });
});
