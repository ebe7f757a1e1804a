import { randomUUID } from 'node:crypto';
import { expect, inject, onTestFinished } from 'vitest';
import { z } from 'zod';
import { connect, transportFor } from '../../src/client/node/connect.ts';
import { BoundedLog } from '../../src/engine/report/bounded-log.ts';
import { defineController, defineOperator, defineResource } from '../../src/index.ts';
import { Namespace, Role, RoleBinding, ClusterRole, ClusterRoleBinding } from '../../src/kinds.ts';
import { createLogSink } from '../../src/manager/log-sink.ts';
import { Manager } from '../../src/manager/manager.ts';
import { Admin, eventually, pluralOf } from './admin.ts';
import { lacksControlPlane } from './assets.ts';
import { FaultProxy } from './fault-proxy.ts';
import { ManualClock } from './manual-clock.ts';
import { News } from './news.ts';
import { Remote } from './remote.ts';
import { scratchFolder } from './scratch-folder.ts';
import { seeded } from './seeded.ts';
import { call, type Endpoint, kubeconfigFor } from './server.ts';
import { Traffic } from './traffic.ts';

/** The kind that most tests reconcile. The server takes any size, but the schema does not take 13. */
export const Widget = defineResource({
  apiVersion: 'test.example.com/v1',
  kind: 'Widget',
  spec: z.looseObject({
    size: z
      .int()
      .refine((size) => size !== 13, 'must not be unlucky')
      .optional(),
  }),
  status: z.looseObject({}),
});

const prepared = new Map<string, Promise<void>>();

/** Whether there is no shared server to test on, embedded or real. */
export function lacksServer(): boolean {
  return !inject('embedded') && lacksControlPlane();
}

export function uniqueName(prefix: string): string {
  return `${prefix}-${randomUUID().slice(0, 8)}`;
}

/** A kind in an API group of its own, which is not installed yet. */
export function newKind(kind = 'Gadget', options = {}) {
  return defineResource({
    apiVersion: `${uniqueName('g')}.example.com/v1`,
    kind,
    spec: z.looseObject({}),
    status: z.looseObject({}),
    ...options,
  });
}

/** A promise that the test resolves. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return Object.assign(opened, { open });
}

/**
 * One test's namespace on a real server, with operators that reach it through a fault proxy and run on a manual clock.
 * Its own writes return once the operator has heard of them and has done all that it does without time passing.
 */
export class World extends Admin {
  readonly clock: ManualClock;
  readonly proxy: FaultProxy;
  /** Writes that wait for nothing, for use inside a reconciler or a fault. */
  readonly aside: Admin;
  /** The lines that were logged, at level info and above. */
  readonly logs = [];
  /** Each call of a reconciler that `controller` made. */
  readonly runs: { name: string; at: number }[] = [];
  operator: Manager;
  readonly #traffic = new Traffic();
  /** The latest write to each resource. A watch that resumes must catch up with it before time may pass. */
  readonly #news = new Map<string, News>();
  readonly #managers: Manager[] = [];
  readonly #proxies: FaultProxy[] = [];
  readonly #replicas: FaultProxy[] = [];
  /** The server of each connection that was made to another cluster. */
  readonly dials: string[] = [];

  constructor(server: Endpoint, namespace: string, start?: number) {
    super(server, namespace, (kind) => this.#announce(kind, namespace));
    this.clock = new ManualClock(start);
    this.aside = new Admin(server, namespace);
    this.proxy = new FaultProxy(server, this.clock);
    this.proxy.onStall = (seen) => this.#traffic.excuse(seen);
    this.clock.quiet = () => this.quiet();
  }

  /** The same as this world's own writes, in another new namespace. */
  async elsewhere(): Promise<Admin> {
    const namespace = uniqueName('other');
    await this.create(Namespace, namespace);
    return new Admin(this.server, namespace, (kind) => this.#announce(kind, namespace));
  }

  /** One more proxy, for another cluster or another operator. */
  async newProxy(server: Endpoint = this.server): Promise<FaultProxy> {
    const proxy = new FaultProxy(server, this.clock);
    proxy.onStall = (seen) => this.#traffic.excuse(seen);
    this.#proxies.push(proxy);
    await proxy.listen();
    return proxy;
  }

  /** A proxy for one of several replicas. Time stands still until each has heard what the test or any of them wrote. */
  async replicaProxy(): Promise<FaultProxy> {
    const proxy = await this.newProxy();
    this.#replicas.push(proxy);
    proxy.onWrite = ({ plural, namespace, verb }) => {
      const spread = this.#spread(plural, namespace, this.#replicas);
      return (reply) => spread(reply, verb === 'delete');
    };
    return proxy;
  }

  /** Another cluster, with a proxy of its own. Its Secret is there unless `joined` is false. */
  async cluster(
    name: string,
    server: Endpoint = this.server,
    { joined = true, namespace = uniqueName(name) } = {},
  ): Promise<Remote> {
    const proxy = await this.newProxy(server);
    const remote = new Remote(this, name, proxy, server, namespace, (kind) => this.#announce(kind, namespace, [proxy]));
    await remote.aside.create(Namespace, namespace);
    if (joined) await remote.join();
    return remote;
  }

  /** A controller for Widgets, unless the options say otherwise, whose runs are recorded. */
  controller(reconcile, options = {}) {
    const recorded = (object, ctx) => {
      this.runs.push({ name: object.metadata.name, at: this.clock.now() });
      return reconcile(object, ctx);
    };
    return defineController({ name: 'test', for: Widget, ...options, reconcile: recorded });
  }

  /** Starts an operator with one such controller. */
  run(reconcile, options = {}): Promise<Manager> {
    return this.start([this.controller(reconcile, options)]);
  }

  /** Gives what a function makes of the context of one run, which is for a Widget named `once`. */
  async once(use, options = {}) {
    let result;
    const labels = { once: this.namespace };
    await this.create(Widget, 'once', { metadata: { labels } });
    const reconcile = async (_, ctx) => {
      result ??= (async () => use(ctx))();
      await result.catch(() => undefined);
    };
    await this.start([this.controller(reconcile, { labels })], options);
    await this.settle();
    return result;
  }

  /** Starts an operator, in this namespace unless `namespace` is empty, and lets it do all that takes no time. */
  async start(
    controllers,
    {
      namespace = this.namespace,
      user,
      logLevel = 'info',
      seed = 1,
      fleet = {},
      election,
      observer,
      clock = this.clock,
      proxy = this.proxy,
      manager = {},
      ...definition
    } = {},
  ) {
    const logDestination = { write: (line) => this.logs.push(JSON.parse(line)) };
    const log = new BoundedLog(createLogSink({ logLevel, logDestination }, clock), clock);
    const kubeconfig = scratchFolder({ config: kubeconfigFor(proxy.endpoint, user) })('config');
    const { transport } = await connect({ kubeconfig, clock, env: {}, warn: log.logger.warn });
    const dial = async (profile) => {
      this.dials.push(profile.cluster.server.origin);
      return this.#traffic.counted(await this.during(transportFor(profile, { clock, env: {}, warn: log.logger.warn })));
    };
    this.operator = new Manager({
      operators: [defineOperator({ name: 'test', controllers, ...definition })],
      transport: this.#traffic.counted(transport),
      fleet: { dial, ...fleet },
      election,
      observer,
      clock,
      random: seeded(seed),
      log,
      namespaces: namespace === '' ? undefined : [namespace].flat().toSorted(),
      defaultNamespace: this.namespace,
      installCrds: false,
      objects: [],
      life: new AbortController(),
      ...manager,
    });
    // A test that expects the start to fail looks at this itself.
    this.operator.started.catch(() => undefined);
    this.#managers.push(this.operator);
    await this.quiet();
    return this.operator;
  }

  /** A user who may do only what `grant` has granted. */
  get restricted() {
    return { token: this.server.token, as: this.namespace };
  }

  /** Grants verbs to the restricted user, here or everywhere, and waits until the authorizer knows. Gives the undo. */
  async grant(verbs: string[], kind, { everywhere = false, subresource = '' } = {}) {
    const name = uniqueName('grant');
    const group = kind.apiVersion.includes('/') ? kind.apiVersion.split('/')[0] : '';
    const [role, binding] = everywhere ? [ClusterRole, ClusterRoleBinding] : [Role, RoleBinding];
    const resources = [[pluralOf(kind), subresource].filter(Boolean).join('/')];
    await this.aside.create(role, name, { rules: [{ apiGroups: [group], resources, verbs }] });
    await this.aside.create(binding, name, {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: role.kind, name },
      subjects: [{ apiGroup: 'rbac.authorization.k8s.io', kind: 'User', name: this.namespace }],
    });
    const resourceAttributes = {
      verb: verbs[0],
      group,
      resource: pluralOf(kind),
      subresource,
      namespace: everywhere ? '' : this.namespace,
    };
    const review = { spec: { user: this.namespace, resourceAttributes } };
    const allows = async () =>
      (await call(this.server, 'POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review)).body.status
        .allowed;
    await eventually(allows, 'the grant holds');
    return async () => {
      await this.aside.delete(binding, name);
      await eventually(async () => !(await allows()), 'the grant is gone');
    };
  }

  /** Resolves when the operator waits for nothing but time, or for what the test holds back. */
  quiet(): Promise<void> {
    return this.#traffic.quiet(() => this.clock.busy || [...this.#news.values()].some(({ isOnItsWay }) => isOnItsWay));
  }

  /** Keeps time still while something real happens inside a reconciler or a fault. */
  during<T>(work: Promise<T>): Promise<T> {
    return this.#traffic.during(work);
  }

  /** Holds back the news of the kinds that other tests define meanwhile, until the result is called. */
  ignoreOthersKinds(): () => void {
    const undos = ['customresourcedefinitions', 'apiservices'].map((plural) => this.proxy.lag(plural));
    return () => undos.forEach((undo) => undo());
  }

  /** Lets time pass. */
  pass(duration: number): Promise<void> {
    return this.clock.advance(duration);
  }

  /** Lets time pass until something holds, which must be within the limit. */
  async within(limit: number, holds: () => boolean): Promise<void> {
    await this.clock.advance(limit, holds);
    expect(holds(), `within ${limit} ms: ${String(holds)}`).toBe(true);
  }

  /** Lets time pass until the operator is settled. */
  async settle(limit = 120_000): Promise<void> {
    let settled = false;
    this.operator.settled().then(
      () => (settled = true),
      () => undefined,
    );
    await this.within(limit, () => settled);
  }

  /** Stops every operator, letting pass whatever time that takes. */
  async stop(): Promise<void> {
    let stopped = false;
    const all = Promise.all(this.#managers.splice(0).map((manager) => manager.stop()));
    void all.then(() => (stopped = true));
    await this.clock.advance(30_000, () => stopped);
    await all;
  }

  async close(): Promise<void> {
    await this.stop();
    await Promise.all([this.proxy, ...this.#proxies].map((proxy) => proxy.close()));
  }

  runsOf(name: string): number {
    return this.runs.filter((run) => run.name === name).length;
  }

  /** The times between runs. */
  get gaps(): number[] {
    return gapsOf(this.runs);
  }

  get findings() {
    return this.operator.findings();
  }

  get parked() {
    return this.operator.keys().filter(({ state }) => state === 'parked');
  }

  /** The lines at level warn or error. */
  get complaints() {
    return this.logs.filter(({ level }) => level === 'warn' || level === 'error');
  }

  /** Called before each write; what it gives is called with the reply. */
  #announce(kind, namespace: string, proxies = [this.proxy, ...this.#replicas]) {
    const plural = pluralOf(kind);
    const spread = this.#spread(plural, namespace, proxies);
    return async (reply, deleted: boolean): Promise<void> => {
      const all = spread(reply, deleted);
      await eventually(() => all.every((news) => !news.isOnItsWay), `the watch of ${plural} tells of a write`);
      await this.quiet();
    };
  }

  /** Called before a write, too. What it gives makes the reply news to the watches of those proxies. */
  #spread(plural: string, namespace: string, proxies: readonly FaultProxy[]) {
    const hearers = proxies.map((proxy) => ({ proxy, since: proxy.seen.length }));
    return (reply, deleted: boolean): News[] =>
      hearers.map(({ proxy, since }) => {
        const news = new News(proxy, since, plural, reply.metadata.namespace ?? namespace, reply, deleted);
        const key = `${proxy.endpoint.url}/${namespace}/${plural}`;
        // Replies to writes that overlap may come in any order.
        if (!this.#news.get(key)?.isLaterThan(news)) this.#news.set(key, news);
        return news;
      });
  }
}

export function gapsOf(events: readonly { at: number }[]): number[] {
  return events.slice(1).map(({ at }, index) => at - events[index].at);
}

/** Makes a world for the current test, on the shared server unless another is given. Its clock begins at `start`. */
export async function world(server: Endpoint = inject('server'), start?: number): Promise<World> {
  const made = new World(server, uniqueName('test'), start);
  if (!prepared.has(server.url)) prepared.set(server.url, made.aside.install(Widget));
  await Promise.all([prepared.get(server.url), made.aside.create(Namespace, made.namespace), made.proxy.listen()]);
  onTestFinished(() => made.close());
  return made;
}
