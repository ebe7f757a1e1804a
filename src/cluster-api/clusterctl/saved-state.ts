import { ApiError } from 'evenkeel';
import type { ConfigMap } from 'evenkeel/kinds';
import type { z } from 'zod';
import { parseJson } from '../api/schema.ts';
import { type ApiClient, CONFIG_MAP, type ObjectName, Refusal, type Stored } from './api-client.ts';

/**
 * How far a command has come, kept in a ConfigMap so that any machine can go on after a crash. Each change is guarded
 * by the version that was read, so of two commands that run at once, one stops.
 */
export class SavedState<State> {
  readonly #client: ApiClient;
  readonly #name: ObjectName;
  readonly #schema: z.ZodType<State>;
  #stored: Pick<Stored, 'metadata'> | undefined;
  #revision = 0;

  constructor(client: ApiClient, name: ObjectName, schema: z.ZodType<State>) {
    this.#client = client;
    this.#name = name;
    this.#schema = schema;
  }

  async read(): Promise<State | undefined> {
    const stored = await this.#client.get<ConfigMap>(CONFIG_MAP, this.#name);
    this.#stored = stored;
    this.#revision = Number(stored?.data?.revision) || 0;
    const state = parseJson(this.#schema, stored?.data?.['state.json']);
    if (!stored || state) return state;
    const { namespace, name } = this.#name;
    throw new Refusal([
      `ConfigMap ${namespace}/${name} of ${this.#client.server} cannot be read; use the release of evenkeel that wrote it`,
    ]);
  }

  async write(state: State): Promise<void> {
    // The count makes every write a change, so that a command which read the earlier version loses its guard.
    const data = { 'state.json': JSON.stringify(state), revision: String(++this.#revision) };
    const { uid, resourceVersion } = this.#stored?.metadata ?? {};
    const first = { metadata: this.#name, data };
    const written = uid
      ? this.#client.patch(CONFIG_MAP, this.#name, { metadata: { uid, resourceVersion }, data })
      : this.#client.create(CONFIG_MAP, first);
    this.#stored = await written.catch((error: unknown) => {
      throw error instanceof ApiError && error.code === 409 ? overtaken() : error;
    });
    if (!this.#stored) throw overtaken();
  }

  /** Throws if another command has written since this one. */
  async confirm(): Promise<void> {
    const now = await this.#client.get(CONFIG_MAP, this.#name);
    if (now?.metadata.resourceVersion !== this.#stored?.metadata.resourceVersion) throw overtaken();
  }

  async remove(): Promise<void> {
    if (this.#stored) await this.#client.delete(CONFIG_MAP, this.#stored.metadata);
    this.#stored = undefined;
  }
}

function overtaken(): Error {
  return new Error('the same command was started elsewhere, and has taken the work over');
}
