import { setTimeout as delay, setImmediate as turn } from 'node:timers/promises';
import type { Reply, Transport } from '../../src/client/transport.ts';
import type { Seen } from './fault-proxy.ts';

const END_OF_LIST = 'k8s.io/initial-events-end';

/** Knows whether any request waits for real I/O, so that a manual clock can stand still until none does. */
export class Traffic {
  readonly #pending = new Set<string>();
  #events = 0;

  /** A transport whose requests are counted: until their bodies end, or for a watch until it is open and has listed. */
  counted(transport: Transport): Transport {
    return {
      dropIdle: () => transport.dropIdle(),
      close: () => transport.close(),
      send: async (request): Promise<Reply> => {
        const id = this.#begin();
        try {
          const reply = await transport.send({ ...request, headers: { ...request.headers, 'x-traffic': id } });
          if (reply.status === 200 && /watch=true.*&resourceVersion=/.test(request.path)) this.#end(id);
          return { ...reply, body: this.#follow(id, reply.body) };
        } catch (error) {
          this.#end(id);
          throw error;
        }
      },
    };
  }

  async during<T>(work: Promise<T>): Promise<T> {
    const id = this.#begin();
    return work.finally(() => this.#end(id));
  }

  /** Stops waiting for a request that the proxy leaves unanswered. */
  excuse(seen: Seen): void {
    this.#end(String(seen.headers['x-traffic']));
  }

  /** Resolves once nothing has happened for a few turns of the event loop, which is what the hop to the proxy takes. */
  async quiet(isBusy: () => boolean): Promise<void> {
    for (let calm = 0; calm < 4;) {
      const events = this.#events;
      await (this.#pending.size > 0 ? delay(1) : turn());
      calm = this.#pending.size === 0 && events === this.#events && !isBusy() ? calm + 1 : 0;
    }
  }

  async *#follow(id: string, body: AsyncIterable<string>): AsyncIterable<string> {
    // The bookmark may be split between chunks.
    let tail = '';
    try {
      for await (const chunk of body) {
        this.#events++;
        const text = tail + chunk;
        if (text.includes(END_OF_LIST)) this.#end(id);
        tail = text.slice(1 - END_OF_LIST.length);
        yield chunk;
      }
    } finally {
      this.#end(id);
    }
  }

  #begin(): string {
    const id = String(++this.#events);
    this.#pending.add(id);
    return id;
  }

  #end(id: string): void {
    this.#events++;
    this.#pending.delete(id);
  }
}
