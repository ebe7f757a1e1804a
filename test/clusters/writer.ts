import { setTimeout as delay } from 'node:timers/promises';
import type { Api } from './api.ts';

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';

/** A client that creates one ConfigMap after another, through the cluster's endpoint. */
export class Writer {
  readonly acknowledged: { readonly name: string; readonly at: number }[] = [];
  failures = 0;
  readonly #api: Api;
  readonly #running: Promise<void>;
  #isStopped = false;

  constructor(api: Api) {
    this.#api = api;
    this.#running = this.#write();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#running;
  }

  /** The acknowledged writes that the cluster does not have. */
  async lost(): Promise<string[]> {
    const stored = await this.#api.list<{ metadata: { name: string }; data?: { name?: string } }>(CONFIG_MAPS);
    const names = new Set(stored.map(({ data }) => data?.name));
    return this.acknowledged.map(({ name }) => name).filter((name) => !names.has(name));
  }

  async #write(): Promise<void> {
    for (let count = 0; !this.#isStopped; count++) {
      const name = `write-${count}`;
      try {
        await this.#api.call('POST', CONFIG_MAPS, { metadata: { name }, data: { name } });
        this.acknowledged.push({ name, at: performance.now() });
      } catch {
        this.failures++;
        await delay(10);
      }
    }
  }
}
