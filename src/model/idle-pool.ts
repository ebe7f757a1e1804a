import type { Cancel, Clock } from './clock.ts';

/** Connections that nobody uses now, at most one for each key. Each is closed when its time is up. */
export class IdlePool<T extends { close(): void }> {
  readonly #clock: Clock;
  readonly #idle = new Map<string, { readonly connection: T; readonly cancel: Cancel }>();
  #closed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Removes a connection from the pool. The caller must close it or put it back. */
  take(key: string): T | undefined {
    const found = this.#idle.get(key);
    this.#idle.delete(key);
    found?.cancel();
    return found?.connection;
  }

  /** `duration` is in milliseconds. */
  put(key: string, connection: T, duration: number): void {
    if (this.#closed) return connection.close();
    this.take(key)?.close();
    this.#idle.set(key, { connection, cancel: this.#clock.after(duration, () => this.take(key)?.close()) });
  }

  /** Closes the idle connections. */
  clear(): void {
    for (const key of this.#idle.keys()) this.take(key)?.close();
  }

  /** Closes the idle connections, and all that are put back later. */
  close(): void {
    this.#closed = true;
    this.clear();
  }
}
