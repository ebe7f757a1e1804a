import { defineOperator } from 'evenkeel';
import openstack, { OpenStackMachine } from 'evenkeel/openstack';
import { describe, expect, it } from 'vitest';
import { Machine } from '../core.ts';
import { identityRef, machine, MANAGED, secret, USER_DATA } from '../objects.ts';
import { standInCloudsYaml } from '../stand-in/index.ts';
import { conditionsOf, group, MARKER, NETWORK, PORT_MARKER, rig, rigWithCluster } from './rig.ts';

function leftPort(r, name, fields = {}) {
  return r.cloud.create('ports', {
    name,
    description: PORT_MARKER,
    network_id: r.one('networks', NETWORK).id,
    ...fields,
  });
}

/** A server that somebody else makes. */
function boot(r, name, port, metadata = {}) {
  const server = {
    name,
    metadata,
    flavorRef: r.one('flavors', 'small').id,
    imageRef: r.one('images', 'node').id,
    networks: [{ port: port.id }],
  };
  return r.cloud.send('POST', '/compute/v2.1/servers', { server }).server;
}

describe('An OpenStackMachine', () => {
  it('gets a port and a server, reports them, and takes them along', async () => {
    const r = await rigWithCluster({ ...MANAGED, tags: ['both', 'cluster'] }, { zones: ['a', 'b'], keyPairs: ['ops'] });
    const before = r.cloud.state();
    const wanted = {
      sshKeyName: 'ops',
      configDrive: true,
      tags: ['own', 'both'],
      serverMetadata: [{ key: 'tier', value: 'web' }],
    };
    const { metadata, spec, status } = await r.addMachine('web.1', wanted, { failureDomain: 'b' });

    const [server, port] = [r.one('servers', 'web.1'), r.one('ports', 'web.1-0')];
    const [imageID, flavorID] = [r.one('images', 'node').id, r.one('flavors', 'small').id];
    expect(port).toMatchObject({ description: MARKER, device_id: server.id, tags: ['both', 'cluster', 'own'] });
    expect(port.security_groups).toEqual([r.one('security_groups', group('worker')).id]);
    expect(server).toMatchObject({
      imageRef: imageID,
      flavorRef: flavorID,
      availability_zone: 'b',
      key_name: 'ops',
      config_drive: true,
      tags: ['own', 'both', 'cluster'],
      metadata: { tier: 'web', 'evenkeel-owner': 'default/prod/web.1' },
      user_data: Buffer.from(USER_DATA).toString('base64'),
    });
    expect(metadata.finalizers).toEqual(['openstackmachine.infrastructure.cluster.x-k8s.io']);
    expect(spec.providerID).toBe(`openstack:///${server.id}`);
    expect(status).toMatchObject({
      ready: true,
      initialization: { provisioned: true },
      instanceID: server.id,
      instanceState: 'ACTIVE',
      resolved: { imageID, flavorID, ports: [{ name: 'web.1-0', networkID: port.network_id }] },
      resources: { ports: [{ id: port.id }] },
      addresses: [
        { type: 'InternalIP', address: port.fixed_ips[0].ip_address },
        { type: 'InternalDNS', address: 'web.1' },
      ],
    });
    expect(conditionsOf({ status })).toEqual({
      InstanceReady: expect.stringMatching(/^True/),
      Ready: expect.stringMatching(/^True/),
    });

    expect(await r.removeMachine('web.1')).toBeUndefined();
    expect(r.cloud.state()).toEqual(before);
  });

  it('waits for its cluster, for a pause to end, for bootstrap data and for its Secret', async () => {
    const r = await rig();
    const reason = async () => (await r.conditions('web')).InstanceReady.split(':')[0];
    await r.addMachine('web', {}, { bootstrap: {} });
    expect(await reason()).toBe('False/WaitingForClusterInfrastructure');
    await r.addCluster();
    expect(await reason()).toBe('False/WaitingForBootstrapData');
    await r.pause(true);
    await r.k.patch(Machine, 'web', { spec: { bootstrap: { dataSecretName: 'late' } } });
    await r.pass();
    expect(r.names('ports')).toEqual(['']);
    await r.pause(false);
    expect([await reason(), r.all('servers')]).toEqual(['False/WaitingForBootstrapData', []]);
    await r.put(secret('late', { value: 'x' }));
    await r.pass('15s');
    expect(await reason()).toBe('True/Ready');
  });

  it('has a region in its provider ID only if its own identity names one', async () => {
    const regional = { ...identityRef, region: 'RegionOne' };
    const r = await rigWithCluster({ ...MANAGED, identityRef: regional });
    expect((await r.addMachine('a')).spec.providerID).toMatch(/^openstack:\/\/\/\w/);
    expect((await r.addMachine('b', { identityRef: regional })).spec.providerID).toBe(
      `openstack://RegionOne/${r.one('servers', 'b').id}`,
    );
  });

  it("uses its own identity, and not the cluster's", async () => {
    const r = await rigWithCluster();
    const made = await r.addMachine('web', { identityRef: { ...identityRef, name: 'own' } });
    expect(conditionsOf(made).Ready).toContain('the Secret own does not exist');
    await r.put(secret('own', { 'clouds.yaml': standInCloudsYaml() }), secret('cloud', { other: '' }));
    await r.pass('15s');
    expect([r.names('servers'), await r.removeMachine('web'), r.all('servers')]).toEqual([['web'], undefined, []]);
  });

  it('stops for good at a failureMessage alone', async () => {
    const r = await rig();
    await r.addMachine('web');
    await r.k.patch(OpenStackMachine, 'web', { status: { failureMessage: 'given up' } }, { subresource: 'status' });
    expect([(await r.addCluster()).status.ready, r.names('ports')]).toEqual([true, ['']]);
  });

  it('saves what it has resolved before it makes anything, and keeps to that', async () => {
    const r = await rigWithCluster();
    r.cloud.failures = [{ on: /POST .*ports/, status: 403 }];
    const { id } = r.one('images', 'node');
    expect((await r.addMachine('web')).status.resolved.imageID).toBe(id);
    r.one('images', 'node').name = 'old';
    r.cloud.add('images', { name: 'node', status: 'active' });
    r.cloud.failures = [];
    await r.pass();
    expect(r.one('servers', 'web').imageRef).toBe(id);
  });

  it('takes its flavor and image by ID, a server group, and hints for the scheduler', async () => {
    const r = await rigWithCluster();
    const flavorID = r.cloud.add('flavors', { name: 'large', vcpus: 8, ram: 1, disk: 1 }).id;
    const apart = r.cloud.send('POST', '/compute/v2.1/os-server-groups', {
      server_group: { name: 'apart', policies: ['anti-affinity'] },
    });
    await r.addMachine('web', {
      flavorID,
      image: { id: r.one('images', 'node').id },
      serverGroup: { filter: { name: 'apart' } },
      schedulerHintAdditionalProperties: [{ name: 'fast', value: { type: 'Bool', bool: false } }],
    });
    expect(r.one('servers', 'web')).toMatchObject({
      flavorRef: flavorID,
      hints: { group: apart.server_group.id, fast: false },
    });
  });
});

describe("A machine's ports", () => {
  it('are made as its spec says, with their groups, tags and trunks', async () => {
    const r = await rigWithCluster();
    const [storage, { subnet }] = [r.network('storage', '10.7.0.0/24'), r.network('front', '10.8.0.0/24')];
    const [common, own] = ['common', 'own'].map((name) => r.cloud.create('security_groups', { name }).id);
    const before = r.cloud.state();
    const pair = { ipAddress: '10.6.0.200' };
    await r.addMachine('cp', {
      trunk: true,
      tags: ['all'],
      securityGroups: [{ filter: { name: 'common' } }],
      ports: [
        { allowedAddressPairs: [pair], tags: ['first'], macAddress: 'fa:16:3e:00:00:01', adminStateUp: true },
        {
          nameSuffix: 'data',
          description: 'Disks',
          network: { id: storage.network.id },
          securityGroups: [{ id: own }],
          trunk: false,
        },
        {
          fixedIPs: [{ subnet: { filter: { name: 'front' } }, ipAddress: '10.8.0.8' }],
          disablePortSecurity: true,
          vnicType: 'direct',
          hostID: 'rack-1',
          profile: { ovsHWOffload: true, trustedVF: true },
          propagateUplinkStatus: true,
          valueSpecs: [{ name: 'dns', key: 'dns_name', value: 'front' }],
        },
      ],
    });
    const ports = ['cp-0', 'cp-data', 'cp-2'].map((name) => r.one('ports', name));
    expect(ports).toMatchObject([
      {
        security_groups: [r.one('security_groups', group('controlplane')).id, common],
        allowed_address_pairs: [{ ip_address: '10.6.0.200' }],
        mac_address: 'fa:16:3e:00:00:01',
        admin_state_up: true,
        tags: ['all', 'first'],
      },
      { description: 'Disks', network_id: storage.network.id, security_groups: [own, common] },
      {
        fixed_ips: [{ subnet_id: subnet.id, ip_address: '10.8.0.8' }],
        port_security_enabled: false,
        security_groups: [],
        'binding:vnic_type': 'direct',
        'binding:host_id': 'rack-1',
        'binding:profile': { capabilities: ['switchdev'], trusted: true },
        propagate_uplink_status: true,
        dns_name: 'front',
      },
    ]);
    expect(r.one('servers', 'cp').networks).toEqual(ports.map(({ id }) => ({ port: id })));
    expect(r.all('trunks')).toMatchObject([
      { name: 'cp-0', port_id: ports[0].id, description: MARKER, tags: ['all', 'first'] },
      { name: 'cp-2' },
    ]);
    await r.removeMachine('cp');
    expect(r.cloud.state()).toEqual(before);
  });

  it('are adopted by name, network and marker, and get the tags and the trunk that they lack', async () => {
    const r = await rigWithCluster();
    leftPort(r, 'web-0', { description: 'Mine' });
    leftPort(r, 'web-0', { network_id: r.network('other', '10.7.0.0/24').network.id });
    const before = r.cloud.state();
    const { id } = leftPort(r, 'web-0');
    const writes = r.recordWrites();
    expect((await r.addMachine('web', { trunk: true, tags: ['a'] })).status).toMatchObject({
      ready: true,
      resources: { ports: [{ id }] },
    });
    expect(writes()).toEqual(['PUT ports/tags', 'POST trunks', 'PUT trunks/tags', 'POST servers']);
    await r.removeMachine('web');
    expect(r.cloud.state()).toEqual(before);
  });

  it('are reported when there are several, and deleted though none is recorded', async () => {
    const r = await rigWithCluster();
    leftPort(r, 'web-0');
    leftPort(r, 'web-0');
    expect(conditionsOf(await r.addMachine('web')).Ready).toMatch(
      /^False\/InstanceCreateFailed: the port web-0 has 2 matches/,
    );
    expect([await r.removeMachine('web'), r.names('ports')]).toEqual([undefined, ['']]);
  });
});

describe("A machine's server", () => {
  it('is adopted if it has no marker and holds our port, as one that upstream has made', async () => {
    const r = await rigWithCluster();
    const { id } = boot(r, 'web', leftPort(r, 'web-0'));
    await r.pass();
    const writes = r.recordWrites();
    expect((await r.addMachine('web')).status).toMatchObject({ ready: true, instanceID: id });
    expect(writes()).toEqual([]);
    await r.removeMachine('web');
    expect(r.all('servers')).toEqual([]);
  });

  it("is not confused with a stranger's, nor with that of a cluster of the same name in another namespace", async () => {
    const r = await rigWithCluster();
    const stranger = boot(r, 'web', leftPort(r, 'theirs', { description: '' }));
    boot(r, 'web', leftPort(r, 'web-0'), { 'evenkeel-owner': 'other/prod/web' });
    await r.pass();
    const before = r.cloud.state();
    expect((await r.addMachine('web')).status.ready).toBe(true);
    expect(r.all('servers')).toHaveLength(3);
    const claim = await r.addMachine('thief', { providerID: `openstack:///${stranger.id}` });
    expect(conditionsOf(claim).Ready).toMatch(/^False\/InvalidMachineSpec: .* was not made for this machine/);
    expect([await r.removeMachine('web'), await r.removeMachine('thief')]).toEqual([undefined, undefined]);
    expect(r.cloud.state()).toEqual(before);
  });

  it('is reported when there are several, and all are deleted', async () => {
    const r = await rigWithCluster();
    for (const name of ['a', 'b']) boot(r, 'web', leftPort(r, name), { 'evenkeel-owner': 'default/prod/web' });
    expect(conditionsOf(await r.addMachine('web')).Ready).toMatch(
      /^False\/InstanceCreateFailed: the server web has 2 matches/,
    );
    expect([await r.removeMachine('web'), r.all('servers')]).toEqual([undefined, []]);
  });

  it('is neither given up nor deleted while its cell is down', async () => {
    const r = await rigWithCluster();
    await r.addMachine('web');
    const server = r.one('servers', 'web');
    const before = { ...server };
    Object.assign(server, { status: 'UNKNOWN', name: '', metadata: {} });
    const writes = r.recordWrites();
    await r.pass('11m');
    expect((await r.conditions('web')).Ready).toMatch(/^Unknown\/InstanceNotReady: .* is UNKNOWN/);
    expect([conditionsOf(await r.removeMachine('web')).Ready, writes()]).toEqual([
      expect.stringContaining('does not know the state'),
      [],
    ]);
    Object.assign(server, before);
    await r.pass();
    expect([await r.machine('web'), r.all('servers')]).toEqual([undefined, []]);
  });

  it('is waited for while it builds, while it is stopped, and while it is deleted', async () => {
    const r = await rigWithCluster(MANAGED, { delay: 200_000 });
    const building = await r.addMachine('web');
    expect(conditionsOf(building).Ready).toMatch(/^False\/InstanceNotReady: .* is BUILD/);
    expect([building.spec.providerID, building.status.ready]).toEqual([undefined, undefined]);
    await r.pass();
    const server = r.one('servers', 'web');
    server.status = 'SHUTOFF';
    await r.pass('11m');
    expect((await r.conditions('web')).InstanceReady).toMatch(/^Unknown\/InstanceNotReady: .* is SHUTOFF/);
    server.status = 'ACTIVE';
    await r.pass('61s');
    expect((await r.conditions('web')).Ready).toMatch(/^True/);

    server.name = 'renamed';
    const writes = r.recordWrites();
    expect(conditionsOf(await r.removeMachine('web')).Ready).toMatch(/^False\/Deleting: waiting for the server/);
    await r.pass();
    expect([await r.machine('web'), writes()]).toEqual([undefined, ['DELETE servers', 'DELETE ports']]);
  });

  it('ends the machine by an ERROR, unless it has been a Node', async () => {
    const r = await rigWithCluster();
    await r.addMachine('node');
    await r.k.patch(Machine, 'node', { status: { nodeRef: { name: 'node' } } });
    r.one('servers', 'node').status = 'ERROR';
    r.cloud.settings.broken = ['servers'];
    const { status } = await r.addMachine('new');
    expect(status).toMatchObject({
      failureReason: 'UpdateError',
      failureMessage: expect.stringContaining('No valid host'),
    });
    await r.pass('11m');
    expect((await r.conditions('node')).Ready).toMatch(/^False\/InstanceStateError/);

    for (const server of r.all('servers')) server.status = 'ACTIVE';
    await r.pass('2h');
    expect([(await r.conditions('node')).Ready, (await r.conditions('new')).Ready]).toEqual([
      expect.stringMatching(/^True/),
      expect.stringMatching(/^False\/InstanceStateError/),
    ]);
    expect([await r.removeMachine('new'), r.names('servers')]).toEqual([undefined, ['node']]);
  });

  it.each([
    ['vanished', (r) => r.cloud.removeServer(r.one('servers', 'web').id)],
    ['been deleted', (r) => (r.one('servers', 'web').status = 'DELETED')],
    ['been soft-deleted', (r) => (r.one('servers', 'web').status = 'SOFT_DELETED')],
  ])('is never made again once it has %s', async (_, lose) => {
    const r = await rigWithCluster();
    await r.addMachine('web');
    lose(r);
    const writes = r.recordWrites();
    await r.pass('11m');
    expect((await r.conditions('web')).InstanceReady).toMatch(/^False\/InstanceDeleted/);
    expect((await r.machine('web')).status).toMatchObject({ ready: false, failureReason: 'UpdateError' });
    expect([await r.removeMachine('web'), writes()]).toEqual([undefined, ['DELETE ports']]);
  });

  it('holds the finalizer while Nova refuses to delete it', async () => {
    const r = await rigWithCluster();
    await r.addMachine('web');
    r.cloud.failures = [{ on: /DELETE .*servers/, status: 409, message: 'Instance is locked' }];
    expect(conditionsOf(await r.removeMachine('web')).InstanceReady).toMatch(
      /^False\/InstanceDeleteFailed: .*is locked/,
    );
    r.cloud.failures = [];
    await r.pass();
    expect(await r.machine('web')).toBeUndefined();
  });

  it('is not looked for if the machine never had a cluster', async () => {
    const r = await rig();
    await r.put(machine('alone')[1]);
    await r.addMachine('early');
    await r.k.delete(OpenStackMachine, 'alone');
    expect([await r.removeMachine('early'), await r.machine('alone'), r.cloud.requests]).toEqual([
      undefined,
      undefined,
      [],
    ]);
  });
});

describe("A machine's volumes", () => {
  const data = { name: 'etcd', sizeGiB: 2, storage: { type: 'Volume', volume: { availabilityZone: { name: 'a' } } } };
  const scratch = { name: 'scratch', sizeGiB: 1, storage: { type: 'Local' } };

  it('are made before the server, which boots from the root, and go with it', async () => {
    const r = await rigWithCluster(MANAGED, { zones: ['a', 'b'], volumeTypes: ['__DEFAULT__', 'fast'] });
    const rootVolume = { sizeGiB: 20, type: 'fast', availabilityZone: { from: 'Machine' } };
    await r.addMachine('web', { rootVolume, additionalBlockDevices: [scratch, data] }, { failureDomain: 'b' });
    const [root, etcd, server] = [r.one('volumes', 'web-root'), r.one('volumes', 'web-etcd'), r.one('servers', 'web')];
    const imageRef = r.one('images', 'node').id;
    expect(root).toMatchObject({
      size: 20,
      volume_type: 'fast',
      availability_zone: 'b',
      imageRef,
      description: 'Root volume for web',
    });
    expect(etcd).toMatchObject({ size: 2, availability_zone: 'a', description: 'Additional block device for web' });
    expect([server.imageRef, etcd.imageRef]).toEqual([undefined, undefined]);
    expect(server.block_device_mapping_v2).toMatchObject([
      { source_type: 'volume', uuid: root.id, boot_index: 0, delete_on_termination: true },
      { source_type: 'volume', uuid: etcd.id, boot_index: -1, tag: 'etcd' },
      { source_type: 'blank', destination_type: 'local', volume_size: 1, tag: 'scratch' },
    ]);
    expect([await r.removeMachine('web'), r.all('volumes')]).toEqual([undefined, []]);
  });

  it('are waited for with no limit, as is the deletion of the server', async () => {
    const r = await rigWithCluster(MANAGED, { delay: 370_000 });
    await r.addMachine('web', { rootVolume: { sizeGiB: 1 } });
    await r.pass('4m');
    expect((await r.conditions('web')).Ready).toMatch(/^False\/WaitingForVolumes/);
    r.cloud.settings.delay = 0;
    await r.pass('30s');
    expect((await r.conditions('web')).Ready).toMatch(/^True/);
    r.cloud.settings.delay = 370_000;
    await r.removeMachine('web');
    await r.pass('4m');
    expect((await r.conditions('web')).Ready).toMatch(/^False\/Deleting: waiting for the server/);
  });

  it('are deleted, as its ports are, though they have been dropped from the spec', async () => {
    const r = await rig({}, { operator: (environment) => defineOperator({ ...openstack(environment), webhooks: [] }) });
    await r.addCluster();
    const before = r.cloud.state();
    const spec = { rootVolume: { sizeGiB: 1 }, ports: [{}, { nameSuffix: 'extra', trunk: true }] };
    await r.addMachine('web', spec, { bootstrap: { dataSecretName: 'late' } });
    expect([r.names('volumes'), r.names('trunks')]).toEqual([['web-root'], ['web-extra']]);
    await r.k.patch(OpenStackMachine, 'web', { spec: { rootVolume: null, ports: null } });
    await r.pass();
    expect([await r.removeMachine('web'), r.cloud.state()]).toEqual([undefined, before]);
  });

  it('come after the image, if that is the root', async () => {
    const r = await rigWithCluster();
    await r.addMachine('web', { additionalBlockDevices: [scratch] });
    expect(r.one('servers', 'web').block_device_mapping_v2).toMatchObject([
      { source_type: 'image', uuid: r.one('images', 'node').id, boot_index: 0 },
      { tag: 'scratch' },
    ]);
  });

  it("are reported when they fail, and deleted with no server, unlike another's", async () => {
    const r = await rigWithCluster();
    const volume = (fields) =>
      r.cloud.send('POST', '/volumev3/v3/project/volumes', { volume: { name: 'web-root', size: 1, ...fields } });
    volume({});
    volume({ description: 'Root volume for web', metadata: { 'evenkeel-owner': 'other/prod/web' } });
    await r.pass();
    const before = r.cloud.state();
    r.cloud.settings.broken = ['volumes'];
    expect(conditionsOf(await r.addMachine('web', { rootVolume: { sizeGiB: 1 } })).Ready).toMatch(
      /InstanceCreateFailed: the volume .* is in error/,
    );
    expect([r.all('volumes').length, r.all('servers')]).toEqual([3, []]);
    await r.removeMachine('web');
    expect(r.cloud.state()).toEqual(before);
  });
});

describe('A server that Nova soft-deletes', () => {
  const rootVolume = { sizeGiB: 20 };

  it('is deleted for good if it holds volumes, so that they go with the machine', async () => {
    const r = await rigWithCluster(MANAGED, { softDeletes: true });
    await r.addMachine('web', { rootVolume });
    await r.addMachine('plain');
    expect([await r.removeMachine('web'), await r.removeMachine('plain')]).toEqual([undefined, undefined]);
    expect([r.names('volumes'), r.all('servers')]).toMatchObject([[], [{ name: 'plain', status: 'SOFT_DELETED' }]]);
  });

  it('leaves its volumes to go when it is reclaimed, where that is forbidden', async () => {
    const r = await rigWithCluster(MANAGED, { softDeletes: true });
    await r.addMachine('web', { rootVolume });
    r.cloud.failures = [{ on: /POST .*action/, status: 403 }];
    expect(await r.removeMachine('web')).toBeUndefined();
    r.cloud.removeServer(r.one('servers', 'web').id);
    await r.pass();
    expect(r.names('volumes')).toEqual([]);
  });

  it("is left alone if it is a stranger's", async () => {
    const r = await rigWithCluster(MANAGED, { softDeletes: true });
    await r.addMachine('web', { rootVolume });
    await r.addMachine('other');
    const other = Object.assign(r.one('servers', 'other'), { status: 'SOFT_DELETED' });
    r.one('volumes', 'web-root').attachments = [{ server_id: other.id }];
    expect(conditionsOf(await r.removeMachine('web')).InstanceReady).toContain('waiting for the volume');
    expect(r.one('servers', 'other').task).toBeNull();
  });
});
