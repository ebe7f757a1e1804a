import { Notifier } from '../cache/notifier.ts';
import type { Dependency, Listener } from '../cache/tracking.ts';

/** Tells the runtime of changes outside Kubernetes. */
export interface Trigger {
  /** Runs every key again whose last run called `ctx.track` with this trigger and key. */
  notify(key: string): void;
}

export class KeyedTrigger implements Trigger {
  readonly #notifiers = new Map<string, Notifier>();

  readonly notify = (key: string): void => this.#notifiers.get(key)?.notify();

  follow(key: string, listener: Listener): Dependency {
    const notifier = this.#notifiers.get(key) ?? new Notifier(() => this.#notifiers.delete(key));
    this.#notifiers.set(key, notifier);
    return notifier.follow(listener);
  }
}

/** A trigger for something outside Kubernetes, such as a cloud's stream of events. */
export function createTrigger(): Trigger {
  return new KeyedTrigger();
}
