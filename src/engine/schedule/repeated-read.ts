import type { Dependency, Listener, Reader } from '../../cache/tracking.ts';
import { retryAfterOf } from '../../client/api-error.ts';
import { type Cancel, doubling, jittered } from '../../model/clock.ts';
import { messageOf } from '../../model/errors.ts';
import type { Diagnosis } from '../../model/finding.ts';
import { Waiting } from '../../model/waiting.ts';
import type { Subject } from '../report/findings.ts';
import type { Services } from '../services.ts';

const FAILING_AFTER = 8;

/** A tracked read that belongs to no key, such as a controller's of its kind. It is repeated whenever its answer may change. */
export class RepeatedRead implements Listener {
  readonly #deps: Services;
  readonly #subject: Subject;
  readonly #read: (reader: Reader) => Promise<void>;
  #dependencies: Dependency[] = [];
  #state: 'resting' | 'reading' | 'readAgain' = 'resting';
  #stopped = true;
  #failures = 0;
  #retry: Cancel | undefined;

  constructor(deps: Services, subject: Subject, read: (reader: Reader) => Promise<void>) {
    this.#deps = deps;
    this.#subject = subject;
    this.#read = read;
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  /** Makes the read for the first time, or for the first since `stop`. */
  start(): void {
    this.#stopped = false;
    this.#deps.activity.set(this, true);
    this.wake();
  }

  wake(): void {
    if (this.#stopped) return;
    if (this.#state === 'reading') this.#state = 'readAgain';
    if (this.#state !== 'resting') return;
    this.#state = 'reading';
    this.#retry?.();
    this.#deps.activity.set(this, true);
    void this.#attempt().then((pending) => {
      const again = this.#state === 'readAgain';
      this.#state = 'resting';
      if (again) this.wake();
      else this.#deps.activity.set(this, pending && !this.#stopped);
    });
  }

  stop(): void {
    this.#stopped = true;
    this.#retry?.();
    for (const dependency of this.#dependencies.splice(0)) dependency.cancel();
    this.#deps.findings.clear(this.#subject);
    this.#deps.activity.set(this, false);
  }

  /**
   * Performs the read. Resolves to true if it has no result and no finding explains why; the operator is then not
   * settled.
   */
  async #attempt(): Promise<boolean> {
    const earlier = this.#dependencies;
    const dependencies: Dependency[] = (this.#dependencies = []);
    const track = (dependency: Dependency): void => {
      if (this.#stopped) dependency.cancel();
      else dependencies.push(dependency);
    };
    let problem: { diagnosis: Diagnosis | undefined } | undefined;
    try {
      await this.#read({ listener: this, track });
      this.#failures = 0;
    } catch (error) {
      problem = error instanceof Waiting ? error : { diagnosis: this.#fail(error) };
    }
    for (const dependency of earlier) dependency.cancel();
    if (this.#stopped) return false;
    this.#deps.findings.replace(
      this.#subject,
      ['unknown-kind', 'forbidden', 'invalid', 'failing'],
      problem?.diagnosis ? [problem.diagnosis] : [],
    );
    // In a fleet some cluster is always down, and the operator is settled all the same.
    const isRemoteWait = problem instanceof Waiting && this.#subject.identity.cluster !== undefined;
    return problem !== undefined && problem.diagnosis === undefined && !isRemoteWait;
  }

  #fail(error: unknown): Diagnosis | undefined {
    const { clock, random } = this.#deps;
    const delay = jittered(doubling(++this.#failures, 50, 3000), random);
    if (!this.#stopped) this.#retry = clock.after(Math.max(delay, retryAfterOf(error)), () => this.wake());
    return this.#failures < FAILING_AFTER
      ? undefined
      : { finding: 'failing', message: messageOf(error), remedy: 'fix the cause; it is retried every few seconds' };
  }
}
