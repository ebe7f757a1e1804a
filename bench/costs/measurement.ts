import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { projectRoot } from '../../test/support/assets.ts';
import { call, kubeconfigFor, type Server } from '../../test/support/server.ts';
import { apply, itemsIn } from '../items.ts';
import { Relay } from '../relay.ts';
import type { WorkName } from './operator.ts';

export interface Cost {
  readonly cpuMs: number;
  readonly downloadKiB: number;
  readonly connections: number;
}

interface ItemList {
  readonly items: { metadata: { uid: string }; spec: { value: string }; status?: { value: string } }[];
}

const PATIENCE = 600_000;

/** One work at one size: a namespace, and an operator that reaches the server through a relay that counts. */
export class Measurement {
  readonly server: Server;
  readonly namespace: string;
  readonly size: number;
  readonly #work: WorkName;
  readonly #relay: Relay;
  #child: ChildProcess | undefined;

  constructor(server: Server, work: WorkName, size: number) {
    this.server = server;
    this.namespace = `${work}-${size}`;
    this.size = size;
    this.#work = work;
    this.#relay = new Relay(server);
  }

  /** Starts the operator, and waits until it has reconciled the Items that exist and has come to rest. */
  async start(): Promise<void> {
    const kubeconfig = `${this.server.kubeconfig}-relayed`;
    writeFileSync(kubeconfig, kubeconfigFor((await this.#relay.listen()).endpoint), { mode: 0o600 });
    const flags = ['--kubeconfig', kubeconfig, '-n', this.namespace, '--log-level=warn'];
    this.#child = spawn(process.execPath, ['dist/cli/main.js', 'run', 'bench/costs/operator.ts', ...flags], {
      cwd: projectRoot,
      env: { ...process.env, WORK: this.#work, SIZE: `${this.size}` },
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    await this.#until(() => this.#relay.downloaded > 0);
    await this.untilReconciled();
    await this.untilIdle();
  }

  async stop(): Promise<void> {
    if (this.#child?.kill()) await once(this.#child, 'exit');
    this.#relay.close();
  }

  /** What the operator uses while this happens. */
  async costOf(action: () => Promise<unknown>): Promise<Cost> {
    const [cpu, downloaded] = [await this.#cpuSeconds(), this.#relay.downloaded];
    await action();
    return {
      cpuMs: ((await this.#cpuSeconds()) - cpu) * 1000,
      downloadKiB: (this.#relay.downloaded - downloaded) / 1024,
      connections: this.#relay.peakConnections,
    };
  }

  /** Creates an Item, or changes its value. */
  setItem(index: number, value = 'first'): Promise<void> {
    const name = `item-${index}`;
    const item = { apiVersion: 'bench.example.com/v1', kind: 'Item', metadata: { name }, spec: { value, notes: [] } };
    return apply(this.server, `${itemsIn(this.namespace)}/${name}?fieldManager=bench`, item);
  }

  async items(query = ''): Promise<ItemList['items']> {
    return ((await call(this.server, 'GET', `${itemsIn(this.namespace)}?${query}`)).body as ItemList).items;
  }

  untilReconciled(query = ''): Promise<void> {
    return this.#until(async () => (await this.items(query)).every(({ spec, status }) => spec.value === status?.value));
  }

  untilNoItems(): Promise<void> {
    return this.#until(async () => (await this.items('limit=1')).length === 0);
  }

  /** Waits for a second in which the operator uses next to no CPU. */
  async untilIdle(): Promise<void> {
    await this.#until(async () => (await this.costOf(() => delay(1000))).cpuMs < 10);
  }

  async #cpuSeconds(): Promise<number> {
    if (!this.#child?.connected) throw new Error(`the operator of ${this.namespace} is not running`);
    this.#child.send('usage');
    return ((await once(this.#child, 'message')) as [number])[0];
  }

  async #until(holds: () => boolean | Promise<boolean>): Promise<void> {
    for (const deadline = Date.now() + PATIENCE; !(await holds()); await delay(500)) {
      if (Date.now() > deadline || !this.#child?.connected) throw new Error(`${this.namespace} did not finish`);
    }
  }
}
