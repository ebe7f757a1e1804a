import { hasCode } from '../../client/api-error.ts';
import { HeldLease } from '../../engine/leadership.ts';
import type { Cancel, Clock } from '../../model/clock.ts';
import { messageOf } from '../../model/errors.ts';
import type { Logger } from '../../model/log.ts';
import type { LeaseCache } from './lease-cache.ts';

/**
 * These three are client-go's defaults. The gap between the first two lets writes in flight finish before another
 * replica takes over.
 */
const LEASE_SECONDS = 15;
const RENEW_DEADLINE = 10_000;
export const RETRY_PERIOD = 2000;

/** What all the Lease locks of one process share. */
export interface LockContext {
  readonly identity: string;
  readonly leaseCache: LeaseCache;
  readonly clock: Clock;
  readonly log: Logger;
}

export interface LockHooks {
  /** Called once the Lease is acquired. If it returns false, the Lease is released again. */
  confirm?(): Promise<boolean>;
  onGain(): void;
  /** Called when no new run may start under this Lease. */
  onClose(): void;
  /** Called when the lock has ended. `gained` says whether it ever held the Lease. */
  onEnd(gained: boolean): void;
}

/** One attempt to acquire a Lease. If it succeeds, the lock renews the Lease until it is released or lost. */
export class LeaseLock {
  /** `undefined` until the Lease has been acquired. */
  heldLease: HeldLease | undefined;
  /** Resolves when the lock has ended. */
  readonly ended: Promise<void>;
  #unwanted = false;
  #deadline: Cancel | undefined;
  #interrupt: (() => void) | undefined;
  readonly #lockContext: LockContext;
  readonly #name: string;
  readonly #hooks: LockHooks;

  constructor(lockContext: LockContext, name: string, hooks: LockHooks) {
    this.#lockContext = lockContext;
    this.#name = name;
    this.#hooks = hooks;
    this.ended = this.#live().then((gained) => hooks.onEnd(gained));
  }

  /** Whether the Lease is being acquired or renewed. */
  get isWanted(): boolean {
    return !this.#unwanted && this.heldLease?.admits() !== false;
  }

  /** Aborts the runs under it, and releases the Lease when they have ended. */
  release(): void {
    if (this.#unwanted) return;
    this.#unwanted = true;
    this.heldLease?.drain();
    this.#hooks.onClose();
  }

  /** Stops relying on the Lease at once, and leaves it to expire. */
  abandon(): void {
    this.#unwanted = true;
    this.heldLease?.end();
    this.#interrupt?.();
  }

  /** Call it when the Lease may have changed. It ends the lock if somebody else now holds the Lease. */
  check(): void {
    const { leaseCache, identity } = this.#lockContext;
    const lease = leaseCache.get(this.#name);
    if (this.heldLease && lease && lease.spec?.holderIdentity !== identity) this.heldLease.end();
    if (this.heldLease?.holds() === false) this.#interrupt?.();
  }

  async #live(): Promise<boolean> {
    const { clock, log } = this.#lockContext;
    const sent = clock.now();
    if (!(await this.#write('take'))) return false;
    if ((await this.#hooks.confirm?.()) === false) return this.#write('release').then(() => false);
    const heldLease = (this.heldLease = new HeldLease(clock, sent + RENEW_DEADLINE));
    this.#setRenewDeadline(heldLease, sent + RENEW_DEADLINE);
    let isVacant = false;
    void heldLease.vacated.then(() => {
      isVacant = true;
      this.#interrupt?.();
    });
    if (this.#unwanted) heldLease.drain();
    this.#hooks.onGain();
    for (let last = sent; ;) {
      await this.#rest(Math.min(RETRY_PERIOD, last + RETRY_PERIOD - clock.now()), () => isVacant);
      this.check();
      if (isVacant || !heldLease.holds()) break;
      last = clock.now();
      if ((await this.#write('renew')) && heldLease.holds()) this.#setRenewDeadline(heldLease, last + RENEW_DEADLINE);
    }
    this.#deadline?.();
    const isLost = !heldLease.holds();
    heldLease.end();
    if (!isLost) await this.#write('release');
    else if (!this.#unwanted) log.warn('a Lease was lost, so its keys have stopped', { lease: this.#name });
    this.#hooks.onClose();
    await heldLease.vacated;
    return true;
  }

  /**
   * Sets the renew deadline twice over: as a timer, in case the clock is set back, and as a time, in case the timer
   * fires late.
   */
  #setRenewDeadline(heldLease: HeldLease, until: number): void {
    const { clock } = this.#lockContext;
    heldLease.until = until;
    this.#deadline?.();
    this.#deadline = clock.after(Math.min(RENEW_DEADLINE, until - clock.now()), () => {
      heldLease.end();
      this.#interrupt?.();
    });
  }

  #rest(delay: number, isNeedless: () => boolean): Promise<void> {
    if (isNeedless()) return Promise.resolve();
    return new Promise((resolve) => {
      const cancel = this.#lockContext.clock.after(delay, resolve);
      this.#interrupt = () => {
        cancel();
        resolve();
      };
    });
  }

  async #write(step: 'take' | 'renew' | 'release'): Promise<boolean> {
    const { leaseCache, identity, clock, log } = this.#lockContext;
    const stored = leaseCache.get(this.#name)?.spec;
    const now = new Date(clock.now()).toISOString().replace('Z', '000Z');
    const isNew = stored?.holderIdentity !== identity;
    if (step === 'release' && isNew) return true;
    try {
      await leaseCache.put(this.#name, {
        holderIdentity: step === 'release' ? '' : identity,
        leaseDurationSeconds: step === 'release' ? 1 : LEASE_SECONDS,
        renewTime: now,
        ...(isNew && { acquireTime: now, leaseTransitions: stored ? (stored.leaseTransitions ?? 0) + 1 : 0 }),
      });
      return true;
    } catch (error) {
      // A conflict only shows that somebody else was quicker.
      if (!hasCode(error, 409)) log.warn(`cannot ${step} a Lease`, { lease: this.#name, cause: messageOf(error) });
      return false;
    }
  }
}
