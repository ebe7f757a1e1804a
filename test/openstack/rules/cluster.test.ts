import { OpenStackCluster } from 'evenkeel/openstack';
import { describe, expect, it } from 'vitest';
import { CLUSTER_NAME } from '../core.ts';
import { cluster, identityRef, MANAGED } from '../objects.ts';
import { ADMIN_PROJECT } from '../stand-in/index.ts';
import { conditionsOf, group, MARKER, NETWORK, rig, rigWithCluster } from './rig.ts';

const FIXED = { disableAPIServerFloatingIP: true, apiServerFixedIP: '10.6.0.9' };

/** A group's rules, each as a line, with the role in place of a group's ID. */
function rulesOf(r, role): string[] {
  const roleOf = (id) => r.cloud.tables.security_groups.get(id)?.name.split('-').at(-1);
  return r.cloud.tables.security_group_rules
    .where('security_group_id', r.one('security_groups', group(role)).id)
    .map(({ direction, ethertype, protocol, port_range_min: min, port_range_max: max, ...from }) =>
      [
        direction,
        ethertype === 'IPv6' && 'v6',
        protocol,
        min && `${min}-${max}`,
        from.remote_ip_prefix ?? roleOf(from.remote_group_id),
      ]
        .filter(Boolean)
        .join(' '),
    )
    .sort();
}

describe('An OpenStackCluster', () => {
  it('gets a network, a subnet, a router, groups and an endpoint, all marked, and its deletion leaves nothing', async () => {
    const r = await rig();
    const before = r.cloud.state();
    const subnet = {
      cidr: '10.6.0.0/24',
      dnsNameservers: ['192.0.2.53'],
      allocationPools: [{ start: '10.6.0.10', end: '10.6.0.99' }],
    };
    const land = await r.addCluster({ ...MANAGED, managedSubnets: [subnet], networkMTU: 1400, tags: ['team'] });

    const marked = { description: MARKER, tags: ['team'] };
    const [network, made, router] = ['networks', 'subnets', 'routers'].map((table) => r.one(table, NETWORK));
    expect(network).toMatchObject({ ...marked, mtu: 1400, port_security_enabled: true });
    expect(made).toMatchObject({
      ...marked,
      cidr: subnet.cidr,
      dns_nameservers: ['192.0.2.53'],
      allocation_pools: subnet.allocationPools,
    });
    const external = r.one('networks', 'public');
    expect(router).toMatchObject({ ...marked, external_gateway_info: { network_id: external.id } });
    expect(r.all('ports')).toMatchObject([{ device_id: router.id, network_id: network.id }]);
    expect(r.all('floatingips')).toMatchObject([marked]);
    expect(r.one('security_groups', group('worker'))).toMatchObject({
      description: 'Cluster API managed group',
      tags: ['team'],
    });

    expect(land.metadata.finalizers).toEqual(['openstackcluster.infrastructure.cluster.x-k8s.io']);
    expect(land.spec.controlPlaneEndpoint).toEqual({ host: r.all('floatingips')[0].floating_ip_address, port: 6443 });
    expect(land.status).toMatchObject({
      ready: true,
      initialization: { provisioned: true },
      externalNetwork: { id: external.id, name: 'public' },
      network: { id: network.id, name: NETWORK, subnets: [{ id: made.id, cidr: subnet.cidr }] },
      router: { id: router.id, ips: [router.external_gateway_info.external_fixed_ips[0].ip_address] },
      controlPlaneSecurityGroup: { id: r.one('security_groups', group('controlplane')).id },
      workerSecurityGroup: { name: group('worker') },
    });
    const types = ['NetworkReady', 'RouterReady', 'SecurityGroupsReady', 'APIEndpointReady', 'Ready'];
    expect(conditionsOf(land)).toEqual(Object.fromEntries(types.map((type) => [type, expect.stringMatching(/^True/)])));

    const writes = r.recordWrites();
    await r.pass('2h');
    expect(writes()).toEqual([]);
    expect(await r.removeCluster()).toBeUndefined();
    expect(r.cloud.state()).toEqual(before);
  });

  it('does nothing with no owner, when it is managed elsewhere, or while it is paused', async () => {
    const r = await rig();
    const [owner, land] = cluster(MANAGED);
    await r.put(land);
    await r.pass();
    const annotate = (annotations) => r.k.patch(OpenStackCluster, 'land', { metadata: { annotations } });
    await annotate({ 'cluster.x-k8s.io/managed-by': 'me' });
    await r.put(owner);
    await r.pass();
    await annotate({ 'cluster.x-k8s.io/managed-by': null, 'cluster.x-k8s.io/paused': '' });
    await r.pause(true);
    await annotate({ 'cluster.x-k8s.io/paused': null });
    await r.pass();
    expect(r.cloud.requests).toEqual([]);

    await r.pause(false);
    expect((await r.land()).status.ready).toBe(true);
    await r.pause(true);
    expect(await r.removeCluster()).toBeDefined();
    expect(r.names('networks')).toEqual([NETWORK]);
    await r.pause(false);
    expect(r.names('networks')).toEqual([]);
  });

  it('takes nothing along that belongs to the one that its Cluster refers to', async () => {
    const r = await rigWithCluster();
    const metadata = { name: 'spare', labels: { [CLUSTER_NAME]: 'prod' } };
    await r.k.apply(OpenStackCluster, { metadata, spec: { identityRef, ...MANAGED } });
    await r.pass();
    const writes = r.recordWrites();
    await r.k.delete(OpenStackCluster, 'spare');
    await r.pass();
    expect(await r.k.get(OpenStackCluster, 'spare')).toBeUndefined();
    expect(writes()).toEqual([]);
  });

  it("adopts what bears its name and marker, and neither uses nor deletes another's namesakes", async () => {
    const r = await rig();
    const foreign = r.network(NETWORK, '10.6.0.0/24').network;
    r.cloud.create('routers', { name: NETWORK });
    r.cloud.create('security_groups', { name: group('worker') });
    r.cloud.create('networks', { name: NETWORK, description: MARKER, project_id: ADMIN_PROJECT });
    r.floatingIp();
    const before = r.cloud.state();
    const network = r.cloud.create('networks', { name: NETWORK, description: MARKER });
    const ip = r.floatingIp({ description: MARKER });

    const { spec, status } = await r.addCluster({ ...MANAGED, tags: ['team'] });
    expect([status.network.id, spec.controlPlaneEndpoint.host]).toEqual([network.id, ip.floating_ip_address]);
    expect(r.all('networks')).toMatchObject([
      { id: foreign.id, tags: [] },
      { id: network.id, tags: ['team'] },
    ]);
    await r.removeCluster();
    expect(r.cloud.state()).toEqual(before);
  });

  it('makes no second network beside one that it has recorded, and that lacks the marker', async () => {
    const r = await rigWithCluster();
    r.one('networks', NETWORK).description = '';
    await r.pass('31m');
    expect((await r.conditions()).NetworkReady).toContain(`the description "${MARKER}"`);
    r.one('networks', NETWORK).description = MARKER;
    await r.pass();
    expect((await r.conditions()).Ready).toMatch(/^True/);
  });

  it('is not broken by a twin of its network, and deletes that too', async () => {
    const r = await rigWithCluster();
    r.cloud.create('networks', { name: NETWORK, description: MARKER });
    await r.pass('31m');
    expect((await r.conditions()).Ready).toMatch(/^True/);
    await r.removeCluster();
    expect(r.all('networks')).toEqual([]);
  });

  it('has a failure domain for each zone, of which the spec picks those for the control plane', async () => {
    const r = await rigWithCluster(MANAGED, { zones: ['a', 'b'] });
    const domains = (a, b) => ({ a: { controlPlane: a }, ...(b !== undefined && { b: { controlPlane: b } }) });
    expect((await r.land()).status.failureDomains).toEqual(domains(true, true));
    expect((await r.editCluster({ controlPlaneOmitAvailabilityZone: true })).status.failureDomains).toEqual(
      domains(false, false),
    );
    expect((await r.editCluster({ controlPlaneAvailabilityZones: ['b'] })).status.failureDomains).toEqual(
      domains(false, true),
    );
    r.cloud.settings.zones = ['a'];
    await r.pass('31m');
    expect((await r.land()).status.failureDomains).toEqual(domains(false));
  });
});

describe("A cluster's network", () => {
  it('has no router where the cloud has no external network, or where that is disabled', async () => {
    const r = await rig();
    const { status } = await r.addCluster({
      ...MANAGED,
      ...FIXED,
      disableExternalNetwork: true,
      disablePortSecurity: true,
    });
    expect([status.ready, status.externalNetwork, status.router, r.all('routers')]).toEqual([
      true,
      undefined,
      undefined,
      [],
    ]);
    expect(r.one('networks', NETWORK).port_security_enabled).toBe(false);

    const isolated = await rig();
    isolated.one('networks', 'public')['router:external'] = false;
    expect((await isolated.addCluster({ ...MANAGED, ...FIXED })).status.ready).toBe(true);
    expect(isolated.all('routers')).toEqual([]);
  });

  it('needs to be told which of several external networks to use', async () => {
    const r = await rig();
    r.cloud.create('networks', { name: 'other', 'router:external': true, project_id: ADMIN_PROJECT });
    expect(conditionsOf(await r.addCluster()).NetworkReady).toMatch(
      /^False\/OpenStackError: spec.externalNetwork is not set.* 2 matches/,
    );
    const { status } = await r.editCluster({ externalNetwork: { filter: { name: 'public' } } });
    expect(status).toMatchObject({ ready: true, externalNetwork: { name: 'public' } });
  });

  it("gives its router the addresses that are asked for, and follows a change of the subnet's name servers", async () => {
    const externalRouterIPs = [{ fixedIP: '198.18.0.77', subnet: { id: undefined } }];
    const r = await rig({ mayChooseAddresses: true });
    externalRouterIPs[0].subnet.id = r.one('subnets', 'public').id;
    expect((await r.addCluster({ ...MANAGED, externalRouterIPs })).status.router.ips).toEqual(['198.18.0.77']);
    await r.editCluster({ managedSubnets: [{ cidr: '10.6.0.0/24', dnsNameservers: ['192.0.2.2', '192.0.2.1'] }] });
    expect(r.one('subnets', NETWORK).dns_nameservers).toEqual(['192.0.2.2', '192.0.2.1']);
  });

  it("is joined to the user's router, which outlasts it", async () => {
    const r = await rig();
    const router = r.cloud.create('routers', { name: 'shared' });
    const before = r.cloud.state();
    const { status } = await r.addCluster({ ...MANAGED, router: { filter: { name: 'shared' } } });
    expect([status.router.id, r.names('routers')]).toEqual([router.id, ['shared']]);
    expect(r.all('ports')).toMatchObject([{ device_id: router.id }]);
    await r.removeCluster();
    expect(r.cloud.state()).toEqual(before);
  });

  it.each([
    ['its ID', ({ network }) => ({ network: { id: network.id } })],
    ['its tags', () => ({ network: { filter: { tags: ['blue'], notTags: ['old'] } } })],
    ['a subnet', () => ({ subnets: [{ filter: { cidr: '10.7.0.0/24', ipVersion: 4 } }] })],
  ])('may be one that exists, found by %s, and is then left as it is', async (_, specOf) => {
    const r = await rig();
    const [home, other] = [r.network('home', '10.7.0.0/24'), r.network('other', '10.8.0.0/24')];
    r.one('networks', 'home').tags = ['blue'];
    r.cloud.tables.networks.get(other.network.id).tags = ['blue', 'old'];
    const router = r.cloud.create('routers', { name: 'shared' });
    const writes = r.recordWrites();
    const { status } = await r.addCluster({ ...specOf(home), ...FIXED, router: { id: router.id }, tags: ['team'] });
    expect(status).toMatchObject({
      ready: true,
      network: { name: 'home', subnets: [{ id: home.subnet.id }] },
      router: { id: router.id },
    });
    expect(await r.removeCluster()).toBeUndefined();
    expect(writes()).toEqual([]);
  });

  it('may have one subnet of each family', async () => {
    const r = await rig();
    const network_id = r.network('home', '10.7.0.0/24').network.id;
    r.cloud.create('subnets', { network_id, cidr: '2001:db8::/64', ip_version: 6 });
    const second = r.cloud.create('subnets', { network_id, cidr: '10.7.1.0/24', ip_version: 4 });
    expect(conditionsOf(await r.addCluster({ network: { id: network_id }, ...FIXED })).Ready).toContain(
      'spec.network has 3 subnets',
    );
    r.cloud.tables.subnets.delete(second.id);
    await r.pass();
    expect((await r.land()).status.network.subnets).toMatchObject([{ cidr: '10.7.0.0/24' }, { cidr: '2001:db8::/64' }]);
  });
});

describe('The managed security groups', () => {
  const EGRESS = ['egress', 'egress v6'];
  const KUBELET = ['ingress tcp 10250-10250 controlplane', 'ingress tcp 10250-10250 worker'];
  const NODE_PORTS = ['tcp', 'udp'].flatMap((protocol) =>
    ['10.6.0.0/24', 'controlplane', 'worker'].map((from) => `ingress ${protocol} 30000-32767 ${from}`),
  );

  it('admit what Kubernetes needs, or all traffic within the cluster', async () => {
    const r = await rigWithCluster();
    const API = 'ingress tcp 6443-6443';
    expect(rulesOf(r, 'controlplane')).toEqual([...EGRESS, ...KUBELET, 'ingress tcp 2379-2380 controlplane', API]);
    expect(rulesOf(r, 'worker')).toEqual([...EGRESS, ...KUBELET, ...NODE_PORTS]);

    await r.editCluster({ managedSecurityGroups: { allowAllInClusterTraffic: true } });
    const ALL = [...EGRESS, 'ingress controlplane', 'ingress worker'];
    expect(rulesOf(r, 'controlplane')).toEqual([...ALL, API].sort());
    expect(rulesOf(r, 'worker')).toEqual([...ALL, ...NODE_PORTS].sort());
  });

  it("get the user's rules, lose any other, and leave alone one that Neutron has respelled", async () => {
    const r = await rigWithCluster();
    const [plane, worker] = [rulesOf(r, 'controlplane'), rulesOf(r, 'worker')];
    const rule = (name, fields) => ({ name, direction: 'ingress', protocol: 'TCP', ...fields });
    r.cloud.create('security_group_rules', {
      security_group_id: r.one('security_groups', group('worker')).id,
      direction: 'ingress',
    });
    await r.editCluster({
      managedSecurityGroups: {
        allNodesSecurityGroupRules: [
          rule('bgp', { portRangeMin: 179, portRangeMax: 179, remoteManagedGroups: ['worker'] }),
        ],
        controlPlaneNodesSecurityGroupRules: [
          rule('all', { portRangeMin: 1, portRangeMax: 65_535, remoteIPPrefix: '2001:db8::/32' }),
        ],
        workerNodesSecurityGroupRules: [
          rule('ping', { protocol: 'icmp' }),
          rule('again', { protocol: '1', remoteIPPrefix: '0.0.0.0/0' }),
        ],
      },
    });
    const BGP = 'ingress tcp 179-179 worker';
    expect(rulesOf(r, 'controlplane')).toEqual([...plane, BGP, 'ingress v6 tcp 2001:db8::/32'].sort());
    expect(rulesOf(r, 'worker')).toEqual([...worker, BGP, 'ingress 1 0.0.0.0/0'].sort());
    const writes = r.recordWrites();
    await r.pass('31m');
    expect(writes()).toEqual([]);
  });

  it('keep their rules while Neutron refuses one of those that are to replace them', async () => {
    const r = await rigWithCluster();
    const before = rulesOf(r, 'controlplane');
    const allNodesSecurityGroupRules = [{ name: 'bgp', direction: 'ingress', portRangeMin: 179, portRangeMax: 179 }];
    await r.editCluster({ managedSecurityGroups: { allowAllInClusterTraffic: true, allNodesSecurityGroupRules } });
    expect((await r.conditions()).SecurityGroupsReady).toMatch(/^False.*specify protocol/);
    expect(rulesOf(r, 'controlplane')).toEqual(expect.arrayContaining(before));
  });

  it('admit SSH from the bastion while there is one, and every port of the endpoint', async () => {
    const bastion = { spec: { flavor: 'small', image: { filter: { name: 'node' } } } };
    const r = await rigWithCluster({
      ...MANAGED,
      bastion,
      apiServerPort: 443,
      apiServerLoadBalancer: { additionalPorts: [9345] },
    });
    const SSH = 'ingress tcp 22-22 bastion';
    expect(rulesOf(r, 'bastion')).toEqual([...EGRESS, 'ingress tcp 22-22']);
    expect(rulesOf(r, 'worker')).toContain(SSH);
    expect(rulesOf(r, 'controlplane')).toEqual(
      expect.arrayContaining([SSH, 'ingress tcp 443-443', 'ingress tcp 9345-9345']),
    );
    await r.editCluster({ bastion: { enabled: false } });
    expect(rulesOf(r, 'worker')).toEqual([...EGRESS, ...KUBELET, ...NODE_PORTS]);
  });
});

describe('The endpoint, with no load balancer', () => {
  it.each([
    [
      'the one that is set',
      { controlPlaneEndpoint: { host: 'api.example.org', port: 443 }, apiServerPort: 1 },
      'api.example.org:443',
    ],
    ['the fixed address', { ...FIXED, apiServerPort: 8443 }, '10.6.0.9:8443'],
  ])('is %s', async (_, spec, expected) => {
    const r = await rigWithCluster({ ...MANAGED, ...spec });
    const { host, port } = (await r.land()).spec.controlPlaneEndpoint;
    expect([`${host}:${port}`, r.all('floatingips')]).toEqual([expected, []]);
  });

  it.each([true, false])(
    'is the floating IP that is named, which outlasts the cluster (it exists: %s)',
    async (exists) => {
      const r = await rig({ mayChooseAddresses: !exists });
      const host = exists ? r.floatingIp().floating_ip_address : '198.18.0.44';
      expect((await r.addCluster({ ...MANAGED, apiServerFloatingIP: host })).spec.controlPlaneEndpoint).toEqual({
        host,
        port: 6443,
      });
      expect(await r.removeCluster()).toBeUndefined();
      expect(r.all('floatingips').map((ip) => [ip.floating_ip_address, ip.description || ''])).toEqual([[host, '']]);
    },
  );

  it('waits for a fixed address when floating IPs are disabled', async () => {
    const r = await rig();
    const land = await r.addCluster({ ...MANAGED, disableAPIServerFloatingIP: true });
    expect(conditionsOf(land).APIEndpointReady).toMatch(/^False\/APIEndpointConfigFailed: .*set spec.apiServerFixedIP/);
    expect(land.status.ready).toBeUndefined();
    expect((await r.editCluster({ apiServerFixedIP: '10.6.0.9' })).status.ready).toBe(true);
  });
});

describe("A cluster's deletion", () => {
  it('waits for its machines, and makes no more of them', async () => {
    const r = await rigWithCluster();
    await r.addMachine('web');
    const writes = r.recordWrites();
    expect(conditionsOf(await r.removeCluster()).Ready).toBe('False/Deleting: waiting for the OpenStackMachines to go');
    expect(conditionsOf(await r.addMachine('late')).Ready).toMatch(/^False\/WaitingForClusterInfrastructure/);
    expect(writes()).toEqual([]);
    await r.removeMachine('late');
    await r.removeMachine('web');
    expect([await r.land(), r.all('networks')]).toEqual([undefined, []]);
  });

  it("takes its own leftover ports along, and waits for another's", async () => {
    const r = await rigWithCluster();
    const network_id = r.one('networks', NETWORK).id;
    const labels = { name: 'web-0', description: 'Created by cluster-api-provider-openstack cluster prod' };
    r.cloud.create('trunks', { ...labels, port_id: r.cloud.create('ports', { ...labels, network_id }).id });
    const foreign = r.cloud.create('ports', { name: 'land-1', network_id });
    expect(conditionsOf(await r.removeCluster()).Ready).toMatch(/^False\/DeleteFailed: .*ports still in use/);
    expect([r.names('ports'), r.all('trunks')]).toEqual([['land-1'], []]);
    r.cloud.send('DELETE', `/network/v2.0/ports/${foreign.id}`);
    await r.pass();
    expect(await r.land()).toBeUndefined();
  });
});
