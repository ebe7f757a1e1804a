import { setTimeout as delay } from 'node:timers/promises';
import { MessageChannel, Worker } from 'node:worker_threads';
import type { ApiServer } from '../../apiserver/api-server.ts';
import type { Hooks } from '../../manager/webhooks/hooks.ts';
import { messageOf } from '../../model/errors.ts';
import { type Call, connectCalls, ThreadEnded } from './calls.ts';
import { remoteConverter } from './remote-converter.ts';
import { remoteHooks } from './remote-hooks.ts';
import { serveTransport } from './remote-transport.ts';
import type { MainMethods, ThreadData, ThreadMethods } from './thread-main.ts';

/** How long runs get to end. Under `run` they get 10 s, which would hold up every reload after one that hangs. */
const STOP_LIMIT = 1000;

/**
 * A thread for one version of the operators. Ending it frees all that their modules made, such as timers, sockets and
 * the modules themselves, which no cache in a shared thread could promise.
 */
export class OperatorThread {
  /** Resolves when the thread has ended, with the reason, or with `undefined` if `end` was called. */
  readonly ended: Promise<string | undefined>;
  readonly #worker: Worker;
  readonly #call: Call<ThreadMethods>;
  #isEnding = false;

  constructor(server: ApiServer, onHooks: (hooks: Hooks, from: OperatorThread) => void) {
    const { port1, port2: port } = new MessageChannel();
    const { convert, line: conversions } = remoteConverter();
    const transport = server.connect();
    this.#call = connectCalls<ThreadMethods>(port1, {
      ...serveTransport(transport),
      extend: (description) =>
        onHooks(
          remoteHooks(description, (...args) => this.#call('review', ...args), convert),
          this,
        ),
    } satisfies MainMethods);
    this.#worker = new Worker(new URL('thread-main.js', import.meta.url), {
      workerData: { port, conversions } satisfies ThreadData,
      transferList: [port, conversions.port],
    });
    let thrown: string | undefined;
    this.#worker.on('error', (error) => (thrown = messageOf(error)));
    this.ended = new Promise((resolve) =>
      this.#worker.once('exit', (status) => {
        transport.close();
        resolve(this.#isEnding ? undefined : (thrown ?? `the operator ended with status ${status}`));
      }),
    );
  }

  load(modules: readonly string[]): Promise<void> {
    return this.#unlessEnded(this.#call('load', modules));
  }

  start(...args: Parameters<ThreadMethods['start']>): ReturnType<ThreadMethods['start']> {
    return this.#unlessEnded(this.#call('start', ...args));
  }

  /** Stops the operators, and keeps their modules. If they do not stop in time, it ends the thread and gives false. */
  async stop(): Promise<boolean> {
    const stopped = this.#call('stop').then(
      () => true,
      () => false,
    );
    if (await Promise.race([stopped, delay(STOP_LIMIT, false, { ref: false })])) return true;
    await this.end();
    return false;
  }

  async end(): Promise<void> {
    this.#isEnding = true;
    await this.#worker.terminate();
  }

  /** A call fails as soon as the port closes, and only the thread's exit tells why it did. */
  async #unlessEnded<T>(call: Promise<T>): Promise<T> {
    try {
      return await call;
    } catch (error) {
      const reason = error instanceof ThreadEnded ? await this.ended : undefined;
      throw reason === undefined ? error : new Error(reason);
    }
  }
}
