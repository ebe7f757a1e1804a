import type { Change, Dependency, Listener } from './tracking.ts';

class Follower implements Dependency {
  readonly notifier: Notifier;
  readonly listener: Listener;

  constructor(notifier: Notifier, listener: Listener) {
    this.notifier = notifier;
    this.listener = listener;
  }

  supersedes(other: Dependency): boolean {
    return other instanceof Follower && other.notifier === this.notifier;
  }

  cancel(): void {
    this.notifier.drop(this);
  }
}

/** Wakes readers for an event that is not a change of an object, such as a permission being granted. */
export class Notifier {
  readonly #followers = new Set<Follower>();
  readonly #onUnused: (() => void) | undefined;

  constructor(onUnused?: () => void) {
    this.#onUnused = onUnused;
  }

  get followed(): boolean {
    return this.#followers.size > 0;
  }

  follow(listener: Listener): Dependency {
    const follower = new Follower(this, listener);
    this.#followers.add(follower);
    return follower;
  }

  drop(follower: Follower): void {
    if (this.#followers.delete(follower) && !this.followed) this.#onUnused?.();
  }

  /** Wakes the current followers, who stay subscribed. `cause` is the change of an object that led to this, if any. */
  notify(cause?: Change): void {
    for (const { listener } of Array.from(this.#followers)) listener.wake(cause);
  }

  /** Resolves at the next call of `notify`. */
  next(): Promise<void> {
    return new Promise((resolve) => {
      const follower = this.follow({
        wake() {
          follower.cancel();
          resolve();
        },
      });
    });
  }
}
