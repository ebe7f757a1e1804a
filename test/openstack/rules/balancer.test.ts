import { OpenStackCluster } from 'evenkeel/openstack';
import { describe, expect, it } from 'vitest';
import { machine, MANAGED, SMALL } from '../objects.ts';
import { BALANCER, conditionsOf, MARKER, NETWORK, rig, rigWithCluster } from './rig.ts';

const balanced = (apiServerLoadBalancer = {}, more = {}) => ({ ...MANAGED, apiServerLoadBalancer, ...more });
const NAMED = { controlPlaneEndpoint: { host: 'api.example.org', port: 6443 } };

/** Deletes the load balancer, does something before the provider notices, and lets it notice. */
async function withoutBalancer(r, meanwhile) {
  r.cloud.send('DELETE', `/load-balancer/v2/lbaas/loadbalancers/${r.one('loadbalancers', BALANCER).id}?cascade=true`);
  await r.pass('10s');
  const result = meanwhile();
  await r.pass('32m');
  return result;
}

describe('The load balancer', () => {
  it('gets a floating IP, and for each port a listener, a pool and a monitor; and goes with all of them', async () => {
    const r = await rig();
    const before = r.cloud.state();
    const { spec, status } = await r.addCluster(balanced({ additionalPorts: [9345] }, { tags: ['team'] }));
    const balancer = r.one('loadbalancers', BALANCER);
    expect(balancer).toMatchObject({
      description: MARKER,
      tags: ['team'],
      vip_subnet_id: r.one('subnets', NETWORK).id,
    });
    expect(r.all('floatingips')).toMatchObject([{ description: MARKER, port_id: balancer.vip_port_id }]);
    const ip = r.all('floatingips')[0].floating_ip_address;
    expect(spec.controlPlaneEndpoint).toEqual({ host: ip, port: 6443 });
    expect(status.apiServerLoadBalancer).toMatchObject({
      id: balancer.id,
      name: BALANCER,
      ip,
      internalIP: balancer.vip_address,
    });
    for (const port of [6443, 9345]) {
      const name = `${BALANCER}-${port}`;
      expect(r.one('listeners', name)).toMatchObject({ protocol: 'TCP', protocol_port: port });
      expect(r.one('pools', name)).toMatchObject({ protocol: 'TCP', lb_algorithm: 'ROUND_ROBIN' });
      expect(r.one('healthmonitors', name)).toMatchObject({
        type: 'TCP',
        delay: 10,
        timeout: 5,
        max_retries: 5,
        max_retries_down: 3,
      });
    }

    const writes = r.recordWrites();
    expect(await r.removeCluster()).toBeUndefined();
    expect(writes().slice(0, 2)).toEqual(['DELETE floatingips', 'DELETE loadbalancers']);
    expect(r.cloud.state()).toEqual(before);
  });

  it('keeps the cluster from being ready until it is ACTIVE, and from going until it is gone', async () => {
    const r = await rig({ delay: 200_000 });
    const land = await r.addCluster(balanced());
    expect(conditionsOf(land).Ready).toMatch(/^False\/WaitingForLoadBalancer/);
    expect([land.status.ready, land.spec.controlPlaneEndpoint, r.all('listeners')]).toEqual([undefined, undefined, []]);
    r.cloud.settings.delay = 1000;
    await r.pass();
    expect((await r.land()).status.ready).toBe(true);

    r.cloud.settings.delay = 200_000;
    expect(conditionsOf(await r.removeCluster()).Ready).toMatch(/^False\/Deleting: waiting for the load balancer/);
    await r.pass();
    expect(await r.land()).toBeUndefined();
  });

  it('takes its provider, flavor, network and address from the spec', async () => {
    const r = await rig({ providers: ['noop', 'ovn'], loadBalancerFlavors: [{ id: 'f1', name: 'large' }] });
    const { subnet } = r.network('front', '10.9.0.0/24');
    const wanted = { provider: 'ovn', flavor: 'large', network: { filter: { name: 'front' } } };
    const { spec } = await r.addCluster(
      balanced(wanted, { disableAPIServerFloatingIP: true, apiServerFixedIP: '10.9.0.9' }),
    );
    expect(r.one('loadbalancers', BALANCER)).toMatchObject({
      provider: 'ovn',
      flavor_id: 'f1',
      vip_subnet_id: subnet.id,
    });
    expect([spec.controlPlaneEndpoint.host, r.all('floatingips')]).toEqual(['10.9.0.9', []]);
    expect(r.all('pools')).toMatchObject([{ lb_algorithm: 'SOURCE_IP_PORT' }]);
    await r.addMachine('cp');
    expect(r.all('members')).toMatchObject([{ subnet_id: r.one('subnets', NETWORK).id }]);
  });

  it('takes its zone and its first subnet from the spec, and names any other subnet as idle', async () => {
    const r = await rig();
    const { network, subnet } = r.network('front', '10.9.0.0/24');
    const other = r.cloud.create('subnets', { network_id: network.id, cidr: '10.9.1.0/24', ip_version: 4 });
    const wanted = { availabilityZone: 'edge', subnets: [{ id: other.id }, { id: subnet.id }] };
    const land = await r.addCluster(balanced(wanted, { disableAPIServerFloatingIP: true }));
    expect(r.all('loadbalancers')).toMatchObject([{ availability_zone: 'edge', vip_subnet_id: other.id }]);
    expect(conditionsOf(land).Ready).toMatch(/^True.*spec.apiServerLoadBalancer.subnets\[1\] has no effect/);
  });

  it("follows changes to its monitor and to who is allowed, which always includes the cluster's own", async () => {
    const r = await rigWithCluster(balanced({}, { bastion: { spec: SMALL } }));
    const { status } = await r.editCluster({
      apiServerLoadBalancer: { allowedCIDRs: ['192.0.2.7'], monitor: { delay: 20 } },
    });
    const addresses = ['192.0.2.7', status.router.ips[0], status.bastion.ip, status.bastion.floatingIP];
    const allowed = ['10.6.0.0/24', ...addresses.map((address) => `${address}/32`)].sort();
    expect([r.all('listeners')[0].allowed_cidrs, status.apiServerLoadBalancer.allowedCIDRs]).toEqual([
      allowed,
      allowed,
    ]);
    expect(r.all('healthmonitors')).toMatchObject([{ delay: 20, timeout: 5 }]);
    await r.editCluster({ apiServerLoadBalancer: { allowedCIDRs: null } });
    expect(r.all('listeners')[0].allowed_cidrs).toEqual([]);
  });

  it('leaves behind a floating IP that the user has come to name', async () => {
    const r = await rigWithCluster(balanced());
    const { ip } = (await r.land()).status.apiServerLoadBalancer;
    await r.editCluster({ apiServerFloatingIP: ip });
    expect(await r.removeCluster()).toBeUndefined();
    expect(r.all('floatingips')).toMatchObject([{ floating_ip_address: ip, port_id: null }]);
  });

  it('does not take a floating IP from another port', async () => {
    const r = await rigWithCluster(balanced());
    const [ip] = r.all('floatingips');
    const { id } = r.cloud.create('ports', { network_id: r.one('networks', NETWORK).id });
    ip.port_id = id;
    await r.pass('31m');
    expect((await r.conditions()).APIEndpointReady).toContain(`is in use by the port ${id}`);
    expect(ip.port_id).toBe(id);
  });

  it('is made again after an ERROR once it is deleted, with the same endpoint and its members', async () => {
    const r = await rigWithCluster(balanced({}, { controlPlaneEndpoint: { host: 'api.example.org', port: 6443 } }));
    await r.addMachine('cp');
    const [[ip], old] = [r.all('floatingips'), r.one('loadbalancers', BALANCER)];
    old.provisioning_status = 'ERROR';
    await r.pass('31m');
    expect((await r.conditions()).Ready).toMatch(/^False\/APIEndpointConfigFailed: .* is in ERROR/);
    r.cloud.send('DELETE', `/load-balancer/v2/lbaas/loadbalancers/${old.id}?cascade=true`);
    await r.pass();
    expect(r.all('floatingips')).toMatchObject([{ id: ip.id, port_id: r.one('loadbalancers', BALANCER).vip_port_id }]);
    expect(r.names('members')).toEqual([`${BALANCER}-6443-cp`]);
  });

  it('behind a name keeps its fixed address when it is made again', async () => {
    const r = await rigWithCluster(balanced({}, { ...NAMED, disableAPIServerFloatingIP: true }));
    const { vip_address } = r.one('loadbalancers', BALANCER);
    const squatter = await withoutBalancer(r, () =>
      r.cloud.create('ports', { network_id: r.one('networks', NETWORK).id, fixed_ips: [{ ip_address: vip_address }] }),
    );
    expect((await r.conditions()).Ready).toMatch(/^False.*set spec.apiServerFixedIP/);
    r.cloud.send('DELETE', `/network/v2.0/ports/${squatter.id}`);
    await r.pass();
    expect([r.one('loadbalancers', BALANCER).vip_address, (await r.conditions()).Ready]).toEqual([
      vip_address,
      expect.stringMatching(/^True/),
    ]);
  });

  it('behind a name takes no other floating IP, unless the user attaches one', async () => {
    const r = await rigWithCluster(balanced({}, NAMED));
    const { ip } = (await r.land()).status.apiServerLoadBalancer;
    await withoutBalancer(r, () => r.cloud.tables.floatingips.clear());
    expect([(await r.conditions()).Ready, r.all('floatingips')]).toEqual([
      expect.stringMatching(new RegExp(`^False.*${ip}.*attach another`)),
      [],
    ]);
    const other = r.floatingIp({ port_id: r.one('loadbalancers', BALANCER).vip_port_id });
    await r.pass();
    expect((await r.land()).status.apiServerLoadBalancer.ip).toBe(other.floating_ip_address);
  });

  it('goes on without a monitor where its provider has none, and says so', async () => {
    const r = await rig();
    r.cloud.failures = [{ on: /POST .*healthmonitors/, status: 501, message: 'no health checks before OVN 2.12' }];
    expect(conditionsOf(await r.addCluster(balanced())).Ready).toMatch(/^True.*no health monitor.*before OVN 2.12/);
    expect((await r.addMachine('cp')).status.ready).toBe(true);
  });

  it.for(['POST', 'PUT'])('names allowedCIDRs if its provider refuses them in a %s', async (method) => {
    const r = method === 'PUT' ? await rigWithCluster(balanced()) : await rig();
    const message = 'OVN provider does not support allowed_cidrs option';
    r.cloud.failures = [{ on: new RegExp(`${method} .*listeners`), status: 501, message }];
    const { APIEndpointReady } = conditionsOf(await r.addCluster(balanced({ allowedCIDRs: ['192.0.2.7'] })));
    expect(APIEndpointReady).toMatch(/^False.*allowed_cidrs option; remove spec.apiServerLoadBalancer.allowedCIDRs/);
  });

  it('is reported as missing on a cloud without Octavia, and does not hold up the deletion there', async () => {
    const r = await rig({ without: ['load-balancer'] });
    expect(conditionsOf(await r.addCluster(balanced())).APIEndpointReady).toMatch(
      /^False.*no public endpoint of Octavia/,
    );
    expect([await r.removeCluster(), r.all('networks')]).toEqual([undefined, []]);
  });
});

describe('A control-plane machine', () => {
  it('joins each pool, as a worker does not, and leaves them before its server goes', async () => {
    const r = await rigWithCluster(balanced({ additionalPorts: [9345] }));
    await r.put(...machine('cp-a'), ...machine('cp-b'));
    await r.addMachine('web');
    const members = (...names) => [6443, 9345].flatMap((port) => names.map((name) => `${BALANCER}-${port}-${name}`));
    expect(r.names('members')).toEqual(members('cp-a', 'cp-b'));
    const address = r.one('ports', 'cp-a-0').fixed_ips[0].ip_address;
    expect(r.one('members', `${BALANCER}-9345-cp-a`)).toMatchObject({ address, protocol_port: 9345 });
    expect((await r.conditions('cp-a')).APIServerIngressReadyCondition).toMatch(/^True/);

    const writes = r.recordWrites();
    await r.removeMachine('cp-a');
    expect(writes()).toEqual(['DELETE pools/members', 'DELETE pools/members', 'DELETE servers', 'DELETE ports']);
    expect(r.names('members')).toEqual(members('cp-b'));
  });

  it('is not ready while it cannot join, and can go though the load balancer is in ERROR', async () => {
    const r = await rigWithCluster(balanced(), { quotas: { members: 0 } });
    const { status } = await r.addMachine('cp');
    expect(conditionsOf({ status }).APIServerIngressReadyCondition).toMatch(/^False\/LoadBalancerMemberError: .*Quota/);
    expect(status.ready).toBeUndefined();
    r.cloud.settings.quotas = {};
    await r.pass();
    expect((await r.machine('cp')).status.ready).toBe(true);

    r.one('loadbalancers', BALANCER).provisioning_status = 'ERROR';
    expect([await r.removeMachine('cp'), await r.removeCluster(), r.all('members')]).toEqual([
      undefined,
      undefined,
      [],
    ]);
  });

  it('that went during an ERROR loses its member after the failover, and no other member goes', async () => {
    const r = await rigWithCluster(balanced());
    await r.put(...machine('cp-a'));
    await r.addMachine('cp-b');
    const member = { name: 'by-hand', address: '10.6.0.200', protocol_port: 6443 };
    r.cloud.send('POST', `/load-balancer/v2/lbaas/pools/${r.all('pools')[0].id}/members`, { member });
    await r.pass();
    r.one('loadbalancers', BALANCER).provisioning_status = 'ERROR';
    await r.removeMachine('cp-a');
    r.one('loadbalancers', BALANCER).provisioning_status = 'ACTIVE';
    await r.pass('31m');
    expect(r.names('members')).toEqual(['by-hand', `${BALANCER}-6443-cp-b`]);
  });

  it('takes the floating IP if there is no load balancer and no other has it, and hands it on', async () => {
    const r = await rigWithCluster();
    const { host } = (await r.k.get(OpenStackCluster, 'land')).spec.controlPlaneEndpoint;
    const external = { type: 'ExternalIP', address: host };
    await r.addMachine('web');
    expect((await r.addMachine('cp-a')).status.addresses).toContainEqual(external);
    expect((await r.addMachine('cp-b')).status.addresses).not.toContainEqual(external);
    expect(r.all('floatingips')).toMatchObject([{ port_id: r.one('ports', 'cp-a-0').id }]);

    await r.removeMachine('cp-a');
    expect(r.all('floatingips')).toMatchObject([{ floating_ip_address: host, port_id: r.one('ports', 'cp-b-0').id }]);
    expect((await r.machine('cp-b')).status.addresses).toContainEqual(external);
  });

  it('says so if that floating IP is gone', async () => {
    const r = await rigWithCluster();
    r.cloud.tables.floatingips.clear();
    expect(conditionsOf(await r.addMachine('cp')).Ready).toMatch(
      /^False\/FloatingIPError: the project has no floating IP/,
    );
  });
});
