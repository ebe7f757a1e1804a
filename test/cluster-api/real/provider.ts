import { Cluster, Machine, MachinePool } from 'evenkeel/cluster-api';
import { Node, Pod, Secret } from 'evenkeel/kinds';
import { kubeconfigSecret } from '../../support/remote.ts';
import { kubeconfigFor } from '../../support/server.ts';
import { CLUSTER_NAME, isDeleting, nameOf, ownerOf, POOL_NAME, timestamp, UNINITIALIZED } from './wire.ts';

const HELD = 'example.org/held';
const ROLES = ['InfraCluster', 'ControlPlane', 'Config', 'InfraMachine', 'InfraPool'];
const HEALTHY = { Ready: 'True', MemoryPressure: 'False', DiskPressure: 'False', PIDPressure: 'False' };

/**
 * Plays a provider, from its contract alone, and the kubelets of its hosts. It moves only in `step`, so that a test
 * can look at every state in which the operator waits for it.
 */
export class Provider {
  /** What it leaves undone for now: provisioning a role, such as `InfraMachine`; `release`; or `kubelet`. */
  readonly holds = new Set();
  /** The roles of the objects that it has let go, in order. */
  readonly released = [];
  /** The version of each host that it has made, by provider ID. */
  readonly hosts = new Map();
  readonly #joined = new Set();
  readonly #w;
  readonly #workload;
  readonly #kinds;
  readonly #isOld;

  constructor(w, workload, kinds, contract) {
    this.#w = w;
    this.#workload = workload;
    this.#kinds = kinds;
    this.#isOld = contract === 'v1beta1';
  }

  /** The workload cluster's own address. The kubeconfig that its control plane supplies leads through the proxy. */
  get endpoint() {
    const { hostname, port } = new URL(this.#workload.server.url);
    return { host: hostname, port: Number(port) };
  }

  idOf(host) {
    return `farm://${this.#w.namespace}/${host}`;
  }

  nodeOf(id) {
    return `${id.split('/').at(-1)}.${this.#w.namespace}`;
  }

  /** Does the first sort of work that there is. False if there is none. */
  async step() {
    const kinds = {
      Cluster,
      Machine,
      MachinePool,
      ...Object.fromEntries(ROLES.map((role) => [role, this.#kinds[role]])),
    };
    const lists = Object.entries(kinds).map(async ([role, kind]) => [role, await this.#w.list(kind)]);
    const pods = this.#workload.list(Pod);
    const all = Object.fromEntries(await Promise.all(lists));
    const plans = [this.#claims(all), this.#provisions(all), this.#kubelets(await pods), this.#releases(all)];
    const tasks = plans.map((plan) => plan.filter(Boolean)).find((plan) => plan.length > 0) ?? [];
    for (const task of tasks) await task();
    return tasks.length > 0;
  }

  /** Has a Node's kubelet report these conditions, as of now, and the others as healthy. */
  report(node, conditions = {}) {
    return this.#workload.patch(Node, `${node}/status`, { status: { conditions: this.#nodeConditions(conditions) } });
  }

  supplyKubeconfig(cluster) {
    const secret = kubeconfigSecret(kubeconfigFor(this.#workload.proxy.endpoint), 'value', { [CLUSTER_NAME]: cluster });
    return this.#w.create(Secret, `${cluster}-kubeconfig`, { ...secret, type: 'cluster.x-k8s.io/secret' });
  }

  #claims(all) {
    const isUnclaimed = ({ metadata }) => metadata.ownerReferences && !metadata.finalizers;
    const claim = (role, object) => () =>
      this.#w.patch(this.#kinds[role], nameOf(object), { metadata: { finalizers: [HELD] } });
    return ROLES.flatMap((role) => all[role].filter(isUnclaimed).map((object) => claim(role, object)));
  }

  #provisions(all) {
    const [cluster] = all.Cluster;
    if (!cluster || cluster.spec.paused) return [];
    const hasLand = cluster.status?.initialization?.infrastructureProvisioned;
    const owner = (object, kind) => all[kind].find((each) => nameOf(each) === ownerOf(object, kind));
    const plans = {
      InfraCluster: (land) => !land.status && ownerOf(land, 'Cluster') && (() => this.#provisionLand(land)),
      ControlPlane: (plane) =>
        !plane.status && hasLand && ownerOf(plane, 'Cluster') && (() => this.#provisionControlPlane(plane, cluster)),
      Config: (config) =>
        !config.status &&
        hasLand &&
        (owner(config, 'Machine') ?? owner(config, 'MachinePool')) &&
        (() => this.#provisionConfig(config)),
      InfraMachine: (host) => {
        const { spec } = owner(host, 'Machine') ?? {};
        const canBoot = spec?.bootstrap.dataSecretName || host.spec.providerID;
        return !host.status && canBoot && (() => this.#provisionHost(host, spec?.version));
      },
      InfraPool: (herd) => this.#planPool(herd, owner(herd, 'MachinePool'), all),
    };
    return ROLES.filter((role) => !this.holds.has(role)).flatMap((role) =>
      all[role].filter((object) => !isDeleting(object)).map(plans[role]),
    );
  }

  async #provisionLand(land) {
    const failureDomains = this.#isOld
      ? { south: { controlPlane: false }, north: { controlPlane: true, attributes: { soil: 'clay' } } }
      : [
          { name: 'north', controlPlane: true, attributes: { soil: 'clay' } },
          { name: 'south', controlPlane: false },
        ];
    await this.#w.patch(this.#kinds.InfraCluster, nameOf(land), { spec: { controlPlaneEndpoint: this.endpoint } });
    await this.#status('InfraCluster', land, { ...this.#flag('provisioned'), failureDomains });
  }

  async #provisionControlPlane(plane, cluster) {
    await this.supplyKubeconfig(nameOf(cluster));
    const { version, replicas } = plane.spec;
    await this.#status('ControlPlane', plane, {
      version,
      replicas,
      readyReplicas: replicas,
      externalManagedControlPlane: true,
      ...(this.#isOld
        ? { initialized: true, ready: true, updatedReplicas: replicas, unavailableReplicas: 0 }
        : {
            initialization: { controlPlaneInitialized: true },
            availableReplicas: replicas,
            upToDateReplicas: replicas,
            conditions: [this.#condition('Available', 'AtHome')],
          }),
    });
  }

  #provisionConfig(config) {
    const dataSecretName = `${nameOf(config)}-data`;
    return this.#status('Config', config, { ...this.#flag('dataSecretCreated'), dataSecretName });
  }

  async #provisionHost(host, version) {
    const providerID = this.idOf(nameOf(host));
    if (!this.hosts.has(providerID)) this.hosts.set(providerID, version);
    await this.#w.patch(this.#kinds.InfraMachine, nameOf(host), { spec: { providerID } });
    await this.#status('InfraMachine', host, {
      ...this.#flag('provisioned'),
      addresses: [{ type: 'InternalIP', address: '192.0.2.7' }],
      interruptible: host.spec.spot,
      conditions: [this.#condition('Ready', 'Grazing')],
    });
  }

  /** Keeps as many hosts of the pool's version as it asks for. One that has a Machine goes when that has gone. */
  #planPool(herd, pool, all) {
    if (!pool?.spec.template.spec.bootstrap.dataSecretName || pool.spec.replicas === undefined) return undefined;
    const { InfraPool, InfraMachine } = this.#kinds;
    const { providerIDList: listed = [], withMachines } = herd.spec;
    const { version } = pool.spec.template.spec;
    const exists = (id) => !withMachines || all.InfraMachine.some(({ spec }) => spec.providerID === id);
    const kept = listed.filter((id) => exists(id) && this.hosts.get(id) === version).slice(0, pool.spec.replicas);
    const leaving = withMachines ? listed.filter((id) => exists(id) && !kept.includes(id)) : [];
    const surplus = all.Machine.find((machine) => leaving.includes(machine.spec.providerID) && !isDeleting(machine));
    const publish = async (providerIDList) => {
      await this.#w.patch(InfraPool, nameOf(herd), { spec: { providerIDList } });
      await this.#status('InfraPool', herd, {
        ready: true,
        ...this.#flag('provisioned'),
        replicas: providerIDList.length,
        infrastructureMachineKind: withMachines ? InfraMachine.kind : undefined,
      });
    };
    const add = async () => {
      const name = `${nameOf(pool)}-${this.hosts.size}`;
      const providerID = this.idOf(name);
      this.hosts.set(providerID, version);
      if (withMachines) {
        const labels = { [CLUSTER_NAME]: pool.spec.clusterName, [POOL_NAME]: nameOf(pool) };
        const owner = {
          apiVersion: InfraPool.apiVersion,
          kind: InfraPool.kind,
          name: nameOf(herd),
          uid: herd.metadata.uid,
        };
        const metadata = { labels, ownerReferences: [owner], finalizers: [HELD] };
        await this.#w.create(InfraMachine, name, { metadata, spec: { providerID } });
      }
      await publish([...listed, providerID]);
    };
    if (kept.length < pool.spec.replicas) return add;
    if (surplus) return () => this.#w.delete(Machine, nameOf(surplus));
    const staying = [...kept, ...leaving];
    return (!herd.status || staying.length < listed.length) && (() => publish(staying));
  }

  #kubelets(pods) {
    if (this.holds.has('kubelet')) return [];
    return [
      ...[...this.hosts.keys()].filter((id) => !this.#joined.has(id)).map((id) => () => this.#join(id)),
      ...pods.filter(isDeleting).map((pod) => () => this.#workload.delete(Pod, nameOf(pod), { gracePeriodSeconds: 0 })),
    ];
  }

  #join(providerID) {
    this.#joined.add(providerID);
    return this.#workload.create(Node, this.nodeOf(providerID), {
      metadata: { labels: { 'kubernetes.io/os': 'linux' } },
      spec: { providerID, taints: [UNINITIALIZED] },
      status: { conditions: this.#nodeConditions(), nodeInfo: { kubeletVersion: this.hosts.get(providerID) } },
    });
  }

  #releases(all) {
    if (this.holds.has('release')) return [];
    const release = (role, object) => {
      const members = role === 'InfraPool' ? all.Machine.filter((machine) => ownerOf(machine, 'MachinePool')) : [];
      const member = members.find((machine) => !isDeleting(machine));
      if (members.length > 0) return member && (() => this.#w.delete(Machine, nameOf(member)));
      return () => {
        this.released.push(role);
        return this.#w.patch(this.#kinds[role], nameOf(object), { metadata: { finalizers: null } });
      };
    };
    return ROLES.flatMap((role) => all[role].filter(isDeleting).map((object) => release(role, object)));
  }

  #status(role, object, status) {
    return this.#w.patch(this.#kinds[role], `${nameOf(object)}/status`, { status });
  }

  #flag(name) {
    return this.#isOld ? { ready: true } : { initialization: { [name]: true } };
  }

  /** Under the old contract, a condition that is True has neither reason nor message. */
  #condition(type, reason) {
    const lastTransitionTime = timestamp(this.#w.clock.now());
    return { type, status: 'True', lastTransitionTime, ...(!this.#isOld && { reason, message: '' }) };
  }

  #nodeConditions(changes = {}) {
    const lastTransitionTime = timestamp(this.#w.clock.now());
    return Object.entries({ ...HEALTHY, ...changes }).map(([type, status]) => ({ type, status, lastTransitionTime }));
  }
}
