// A stand-in for the scheduler, the kubelet and the protection of claims, on a real API server.

import { setTimeout as delay } from 'node:timers/promises';
import { defineController, defineOperator } from 'evenkeel';
import { PersistentVolumeClaim, Pod } from 'evenkeel/kinds';
import type { Admin } from '../../support/admin.ts';
import type { Host } from './host.ts';

const TICK = 200;
const BACK_OFF = 1000;

/** Keeps one Pod running, restarts it for a new image, and reports its readiness probe. */
class Worker {
  /** As last seen. */
  pod;
  process;
  restarts = 0;
  readonly ended: Promise<void>;
  #isOver = false;
  #reported = '';
  /** That of the last container that ran. */
  #image: string | undefined;
  #ready = { status: 'False', lastTransitionTime: new Date().toISOString() };
  readonly #host: Host;
  readonly #admin: Admin;

  constructor(pod, host: Host, admin: Admin) {
    [this.pod, this.#host, this.#admin] = [pod, host, admin];
    this.ended = this.#live();
  }

  /** Ends it for good. */
  async end(signal: NodeJS.Signals): Promise<void> {
    this.#isOver = true;
    this.#stop(signal);
    await this.ended;
  }

  #stop(signal: NodeJS.Signals): void {
    const { child } = this.process ?? {};
    child?.kill(signal);
    setTimeout(() => child?.kill('SIGKILL'), 5000).unref();
  }

  async #live(): Promise<void> {
    await this.#host.mount(this.pod);
    for (const container of this.pod.spec.initContainers) {
      const { exitCode, message } = await this.#host.run(this.pod, container).exited;
      if (exitCode !== 0) throw new Error(`${container.name} failed: ${message}`);
    }
    for (; !this.#isOver; this.restarts++) {
      const [container] = this.pod.spec.containers;
      const isReplaced = () => this.pod.spec.containers[0].image !== container.image;
      // For a container that has run before, a kubelet reports an image that it cannot pull in these two ways in turn.
      for (let turn = 0; !this.#host.hasImage(container) && !isReplaced() && !this.#isOver; turn++) {
        const reason = turn % 2 === 1 && this.process ? 'CrashLoopBackOff' : 'ImagePullBackOff';
        await this.#report(false, { state: { waiting: { reason } } });
        await delay(BACK_OFF);
      }
      if (!this.#host.hasImage(container)) continue;
      this.#image = container.image;
      const startedAt = new Date().toISOString();
      let terminated;
      let isStopping = false;
      this.process = this.#host.run(this.pod, container);
      for (
        void this.process.exited.then((exit) => (terminated = { ...exit, startedAt }));
        !terminated;
        await delay(TICK)
      ) {
        if (isReplaced() && !isStopping) this.#stop('SIGTERM');
        isStopping = isReplaced();
        await this.#report(await this.#probe(container), { state: { running: { startedAt } } });
      }
      if (this.#isOver || isReplaced()) continue;
      if (this.pod.spec.restartPolicy !== 'Always') return;
      await this.#report(false, { state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: { terminated } });
      await delay(BACK_OFF);
    }
  }

  async #probe({ readinessProbe: { httpGet } }): Promise<boolean> {
    const url = `http://${this.#host.addressOf(this.pod)}:${httpGet.port}${httpGet.path}`;
    const answer = async (reply: Response) => (await reply.text(), reply.ok);
    return fetch(url, { signal: AbortSignal.timeout(2000) })
      .then(answer)
      .catch(() => false);
  }

  async #report(ready: boolean, { state, lastState = {} }): Promise<void> {
    const is = ready ? 'True' : 'False';
    if (is !== this.#ready.status) this.#ready = { status: is, lastTransitionTime: new Date().toISOString() };
    const { name, image: wanted } = this.pod.spec.containers[0];
    const image = this.#image ?? wanted;
    const status = {
      phase: 'Running',
      conditions: [{ type: 'Ready', ...this.#ready }],
      containerStatuses: [{ name, image, imageID: '', ready, restartCount: this.restarts, state, lastState }],
    };
    if (this.#isOver || JSON.stringify(status) === this.#reported) return;
    this.#reported = JSON.stringify(status);
    await this.#admin.patch(Pod, `${this.pod.metadata.name}/status`, { status });
  }
}

/** `workers` gets each Pod's, by its name. */
export function kubelet(host: Host, admin: Admin, workers: Map<string, Worker>) {
  const pods = defineController({
    name: 'kubelet',
    for: Pod,
    finalizer: false,
    async reconcile(pod, ctx) {
      const { name, uid } = pod.metadata;
      const binding = { apiVersion: 'v1', kind: 'Binding', metadata: { name }, target: { name: 'here' } };
      if (!pod.spec.nodeName) return ctx.create(Pod, binding, { subresource: 'binding' });
      for (const { persistentVolumeClaim: claim } of pod.spec.volumes)
        if (claim) await ctx.need(PersistentVolumeClaim, claim.claimName);
      if (workers.get(name)?.pod.metadata.uid === uid) workers.get(name).pod = pod;
      else workers.set(name, new Worker(pod, host, admin));
    },
    async finalize({ metadata: { name } }, ctx) {
      await workers.get(name)?.end('SIGTERM');
      await ctx.delete(Pod, name, { gracePeriodSeconds: 0 });
      return 'done';
    },
  });
  const claims = defineController({
    name: 'claim-protection',
    for: PersistentVolumeClaim,
    finalizer: 'kubernetes.io/pvc-protection',
    reconcile: () => undefined,
    finalize: async ({ metadata }, ctx) => ((await ctx.get(Pod, metadata.name)) ? ctx.wait('it is in use') : 'done'),
  });
  return defineOperator({ name: 'kubelet', controllers: [pods, claims] });
}
