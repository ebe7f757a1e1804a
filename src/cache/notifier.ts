import type { Change, Dependency, Listener } from './tracking.ts';

class Attention implements Dependency {
  readonly beacon: Notifier;
  readonly listener: Listener;

  constructor(beacon: Notifier, listener: Listener) {
    this.beacon = beacon;
    this.listener = listener;
  }

  supersedes(other: Dependency): boolean {
    return other instanceof Attention && other.beacon === this.beacon;
  }

  cancel(): void {
    this.beacon.drop(this);
  }
}

/** Something other than an object that can be waited for, such as the return of a permission. */
export class Notifier {
  readonly #attentions = new Set<Attention>();
  readonly #onDeserted: (() => void) | undefined;

  constructor(onDeserted?: () => void) {
    this.#onDeserted = onDeserted;
  }

  get followed(): boolean {
    return this.#attentions.size > 0;
  }

  follow(listener: Listener): Dependency {
    const attention = new Attention(this, listener);
    this.#attentions.add(attention);
    return attention;
  }

  drop(attention: Attention): void {
    if (this.#attentions.delete(attention) && !this.followed) this.#onDeserted?.();
  }

  /** Wakes those who follow it now. They go on following. `cause` is the change that led to it, if one did. */
  notify(cause?: Change): void {
    for (const { listener } of Array.from(this.#attentions)) listener.wake(cause);
  }

  /** Resolves when it next fires. */
  next(): Promise<void> {
    return new Promise((resolve) => {
      const attention = this.follow({
        wake() {
          attention.cancel();
          resolve();
        },
      });
    });
  }
}
