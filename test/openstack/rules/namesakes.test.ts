import { Namespace } from 'evenkeel/kinds';
import openstack, { OpenStackCluster, OpenStackMachine } from 'evenkeel/openstack';
import { describe, expect, it } from 'vitest';
import { Machine } from '../core.ts';
import { cluster, machine, MANAGED, secrets } from '../objects.ts';
import { conditionsOf, PORT_MARKER, rig } from './rig.ts';

const within = (namespace, objects) => objects.map((it) => ({ ...it, metadata: { ...it.metadata, namespace } }));
const OTHER = { namespace: 'other' };

async function addNamespace(r, name) {
  await r.k.apply(Namespace, { metadata: { name } });
  await r.put(...within(name, secrets));
}

/** Two clusters called prod, in the namespaces default and other, on one network. */
async function sharing() {
  const r = await rig();
  const { network } = r.network('shared', '10.7.0.0/24');
  const spec = { network: { id: network.id } };
  await addNamespace(r, 'other');
  await r.put(...within('other', cluster(spec)));
  await r.addCluster(spec);
  return { r, network };
}

describe('Two clusters of one name on one network', () => {
  it.for([{}, { description: 'Disks' }])("neither use nor delete each other's free port: %j", async (port) => {
    const { r } = await sharing();
    // Its port is made, and then it waits for the Secret with its bootstrap data.
    await r.put(...within('other', machine('web', { ports: [port] }, { bootstrap: { dataSecretName: 'late' } })));
    await r.pass();
    const theirs = r.one('ports', 'web-0');
    const { status } = await r.addMachine('web', { ports: [port] });
    expect([status.ready, theirs.device_id]).toEqual([true, '']);
    await r.removeMachine('web');
    expect(r.one('ports', 'web-0').id).toBe(theirs.id);

    // The marker alone is enough to find it.
    const lost = { status: { resolved: null, resources: null } };
    await r.k.patch(OpenStackMachine, 'web', lost, { ...OTHER, subresource: 'status' });
    await r.k.delete(Machine, 'web', OTHER);
    await r.pass();
    expect(r.names('ports')).not.toContain('web-0');
  });

  it('leave an unmarked volume alone where the provider sees one namespace, and so no namesake', async () => {
    const r = await rig({}, { operator: (environment) => openstack({ ...environment, namespace: 'default' }) });
    await r.addCluster({ network: { id: r.network('shared', '10.7.0.0/24').network.id } });
    const volume = { name: 'web-root', description: 'Root volume for web', size: 1 };
    const { id } = r.cloud.send('POST', '/volumev3/v3/project/volumes', { volume }).volume;
    expect((await r.addMachine('web', { rootVolume: { sizeGiB: 1 } })).status.ready).toBe(true);
    await r.removeMachine('web');
    expect(r.one('volumes', 'web-root').id).toBe(id);
  });

  it('keep what has an older marker if their status names it, and otherwise leave it alone', async () => {
    const { r } = await sharing();
    await r.put(...within('other', machine('web', {}, { bootstrap: { dataSecretName: 'late' } })));
    await r.pass();
    const theirs = Object.assign(r.one('ports', 'web-0'), { description: PORT_MARKER });
    const volume = { name: 'web-root', description: 'Root volume for web', size: 1 };
    const { id } = r.cloud.send('POST', '/volumev3/v3/project/volumes', { volume }).volume;
    await r.pass();
    const rooted = { rootVolume: { sizeGiB: 1 } };
    expect((await r.addMachine('web', rooted)).status.ready).toBe(true);
    await r.removeMachine('web');
    expect([r.one('ports', 'web-0').id, r.one('volumes', 'web-root').id]).toEqual([theirs.id, id]);

    await r.k.patch(Machine, 'web', { spec: { bootstrap: { dataSecretName: 'data' } } }, OTHER);
    await r.pass();
    const server = r.one('servers', 'web');
    expect(r.one('ports', 'web-0').device_id).toBe(server.id);

    // As upstream has made it, the server has no marker.
    server.metadata = {};
    expect((await r.addMachine('web')).status.instanceID).not.toBe(server.id);
    await r.removeMachine('web');
    expect(r.one('servers', 'web').id).toBe(server.id);
    await r.k.delete(Machine, 'web', OTHER);
    await r.pass();
    expect([r.all('servers'), r.names('ports').includes('web-0')]).toEqual([[], false]);
  });
});

it('Of two clusters whose namespace and name join to the same text, only one begins', async () => {
  const r = await rig();
  const names = { a: 'b-c', 'a-b': 'c' };
  for (const namespace of Object.keys(names)) await addNamespace(r, namespace);
  for (const [namespace, name] of Object.entries(names)) {
    const [core, land] = cluster(MANAGED);
    await r.put(...within(namespace, [{ ...core, metadata: { name } }, land]));
  }
  await r.pass();
  await r.k.restart();
  await r.pass();
  const lands = await Promise.all(
    Object.keys(names).map((namespace) => r.k.get(OpenStackCluster, 'land', { namespace })),
  );
  const refused = lands.filter((land) => conditionsOf(land).Ready.includes('the same names'));
  expect(refused).toHaveLength(1);
  const before = r.cloud.state();
  await r.k.delete(OpenStackCluster, 'land', { namespace: refused[0].metadata.namespace });
  await r.pass();
  expect([
    await r.k.get(OpenStackCluster, 'land', { namespace: refused[0].metadata.namespace }),
    r.cloud.state(),
  ]).toEqual([undefined, before]);
});
