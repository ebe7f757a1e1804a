import { hasCode } from '../../client/api-error.ts';
import { HeldLease } from '../../engine/leadership.ts';
import type { Cancel, Clock } from '../../model/clock.ts';
import { messageOf } from '../../model/errors.ts';
import type { Logger } from '../../model/log.ts';
import type { Board } from './board.ts';

/** These three are client-go's defaults. What lies between the first two is the margin for writes on their way. */
const LEASE_SECONDS = 15;
const RENEW_DEADLINE = 10_000;
export const RETRY_PERIOD = 2000;

/** What all claims of a process share. */
export interface Claimant {
  readonly identity: string;
  readonly board: Board;
  readonly clock: Clock;
  readonly log: Logger;
}

export interface ClaimHooks {
  /** The Lease has been taken. Whether it may be relied on; if not, it is released. */
  confirm?(): Promise<boolean>;
  onGain(): void;
  /** No run may begin under it any more. */
  onClose(): void;
  /** It has let go of everything. */
  onEnd(gained: boolean): void;
}

/** One attempt to take one Lease, and if that succeeds, to keep it until it is given up or lost. */
export class Claim {
  /** There is none until the Lease has been taken. */
  heldLease: HeldLease | undefined;
  /** Resolves when the claim has ended. */
  readonly ended: Promise<void>;
  #unwanted = false;
  #deadline: Cancel | undefined;
  #interrupt: (() => void) | undefined;
  readonly #claimant: Claimant;
  readonly #name: string;
  readonly #hooks: ClaimHooks;

  constructor(claimant: Claimant, name: string, hooks: ClaimHooks) {
    this.#claimant = claimant;
    this.#name = name;
    this.#hooks = hooks;
    this.ended = this.#live().then((gained) => hooks.onEnd(gained));
  }

  /** Whether it is being taken or kept. */
  get isWanted(): boolean {
    return !this.#unwanted && this.heldLease?.admits() !== false;
  }

  /** Aborts the runs under it, and releases the Lease when they have ended. */
  giveUp(): void {
    if (this.#unwanted) return;
    this.#unwanted = true;
    this.heldLease?.drain();
    this.#hooks.onClose();
  }

  /** Stops relying on the Lease at once, and leaves it to expire. */
  forfeit(): void {
    this.#unwanted = true;
    this.heldLease?.end();
    this.#interrupt?.();
  }

  /** Looks at the Lease, which may have changed. */
  check(): void {
    const { board, identity } = this.#claimant;
    const lease = board.get(this.#name);
    if (this.heldLease && lease && lease.spec?.holderIdentity !== identity) this.heldLease.end();
    if (this.heldLease?.holds() === false) this.#interrupt?.();
  }

  async #live(): Promise<boolean> {
    const { clock, log } = this.#claimant;
    const sent = clock.now();
    if (!(await this.#write('take'))) return false;
    if ((await this.#hooks.confirm?.()) === false) return this.#write('release').then(() => false);
    const heldLease = (this.heldLease = new HeldLease(clock, sent + RENEW_DEADLINE));
    this.#relyUntil(heldLease, sent + RENEW_DEADLINE);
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
      if ((await this.#write('renew')) && heldLease.holds()) this.#relyUntil(heldLease, last + RENEW_DEADLINE);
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

  /** The timer holds if the clock is set back, and the tenure's own reading if the timer is late. */
  #relyUntil(heldLease: HeldLease, until: number): void {
    const { clock } = this.#claimant;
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
      const cancel = this.#claimant.clock.after(delay, resolve);
      this.#interrupt = () => {
        cancel();
        resolve();
      };
    });
  }

  async #write(step: 'take' | 'renew' | 'release'): Promise<boolean> {
    const { board, identity, clock, log } = this.#claimant;
    const stored = board.get(this.#name)?.spec;
    const now = new Date(clock.now()).toISOString().replace('Z', '000Z');
    const isNew = stored?.holderIdentity !== identity;
    if (step === 'release' && isNew) return true;
    try {
      await board.put(this.#name, {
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
