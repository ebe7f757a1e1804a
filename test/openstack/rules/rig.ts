import openstack, { OpenStackCluster, OpenStackMachine } from 'evenkeel/openstack';
import { startTestCluster } from 'evenkeel/testing';
import { expect, onTestFinished } from 'vitest';
import { Cluster, core, coreCrds, Machine } from '../core.ts';
import { cluster, machine, MANAGED, secrets } from '../objects.ts';
import { PROJECT, StandInCloud } from '../stand-in/index.ts';

// These are spelled out here, and not imported, so that the tests hold the operator to them.
export const NETWORK = 'k8s-clusterapi-cluster-default-prod';
export const BALANCER = `${NETWORK}-kubeapi`;
export const MARKER = 'Created by cluster-api-provider-openstack cluster default-prod';
export const PORT_MARKER = 'Created by cluster-api-provider-openstack cluster prod';
export const group = (role) => `k8s-cluster-default-prod-secgroup-${role}`;

/** An object's conditions by type, each as `Status/Reason: message`. */
export function conditionsOf({ status }) {
  return Object.fromEntries(
    (status?.conditions ?? []).map((one) => [one.type, `${one.status}/${one.reason}: ${one.message}`]),
  );
}

/** The provider, a stand-in cloud, and a core that only adopts. Each edit is followed by two minutes. */
class Rig {
  readonly k;
  readonly cloud;

  constructor(k) {
    this.k = k;
    this.cloud = k.outside;
  }

  async pass(duration = '2m') {
    await this.k.advance(duration);
    await this.k.settle();
  }

  async put(...objects) {
    for (const object of objects) await this.k.apply(object, object);
  }

  async addCluster(spec = MANAGED) {
    await this.put(...cluster(spec));
    await this.pass();
    return this.land();
  }

  async addMachine(name, spec?, ofMachine?) {
    await this.put(...machine(name, spec, ofMachine));
    await this.pass();
    return this.machine(name);
  }

  async editCluster(spec) {
    await this.k.patch(OpenStackCluster, 'land', { spec });
    await this.pass();
    return this.land();
  }

  async removeMachine(name) {
    await this.k.delete(Machine, name);
    await this.pass();
    return this.machine(name);
  }

  async removeCluster() {
    await this.k.delete(OpenStackCluster, 'land');
    await this.pass();
    return this.land();
  }

  async pause(paused) {
    await this.k.patch(Cluster, 'prod', { spec: { paused } });
    await this.pass();
  }

  land() {
    return this.k.get(OpenStackCluster, 'land');
  }

  machine(name) {
    return this.k.get(OpenStackMachine, name);
  }

  /** The conditions of a machine, or else of the cluster. */
  async conditions(name?) {
    return conditionsOf(await (name ? this.machine(name) : this.land()));
  }

  all(table) {
    return this.cloud.tables[table].where('project_id', PROJECT);
  }

  names(table) {
    return this.all(table)
      .map(({ name }) => name)
      .sort();
  }

  one(table, name) {
    const rows = this.cloud.tables[table].where('name', name);
    expect(rows, `${table} named ${name}`).toHaveLength(1);
    return rows[0];
  }

  /** Somebody else's network, with a subnet of the same name. */
  network(name, cidr, fields = {}) {
    const network = this.cloud.create('networks', { name, ...fields });
    const subnet = this.cloud.create('subnets', { name, network_id: network.id, cidr, ip_version: 4 });
    return { network, subnet };
  }

  floatingIp(fields = {}) {
    return this.cloud.create('floatingips', { floating_network_id: this.one('networks', 'public').id, ...fields });
  }

  /** From now on, gives the requests that may have changed the cloud, with no IDs. */
  recordWrites() {
    const from = this.cloud.requests.length;
    return () =>
      this.cloud.requests
        .slice(from)
        .filter((line) => !/^GET|identity/.test(line))
        .map((line) => line.replaceAll(/\/[\da-f-]{32,}/g, '').replace(/ .*\/v[\d.]+\/(?:lbaas\/)?/, ' '));
  }
}

export async function rig(settings = {}, options = {}) {
  const k = await startTestCluster({
    operator: openstack,
    neighbours: [core],
    objects: [...coreCrds, ...secrets],
    outside: (surroundings) => new StandInCloud(surroundings, settings),
    ...options,
  });
  onTestFinished(() => k.stop());
  return new Rig(k);
}

/** The same with a cluster that is ready. */
export async function rigWithCluster(spec?, settings?) {
  const r = await rig(settings);
  expect(conditionsOf(await r.addCluster(spec)).Ready).toMatch(/^True/);
  return r;
}
