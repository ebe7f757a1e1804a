import { member } from '../../model/json.ts';
import type { Action, Fault, Point } from '../faults/fault.ts';
import { faultFreePlan, BASELINE_TRIALS } from '../faults/plans.ts';
import { type TrialResult, runTrial } from '../trial.ts';
import type { Problem } from '../problem.ts';
import { avoidableDeletions, blameStaleDeletion } from './stale-deletion.ts';
import type { EndState } from './end-state.ts';
import { type Difference, differences, type Expectation, expectationOf } from './expectation.ts';
import type { Target } from '../target.ts';

/**
 * A random field may be equal in a few trials by chance. So a difference is confirmed against this many fault-free
 * trials.
 */
const THOROUGH = 16;

type UserAction = Fault & Action;

interface Reference {
  readonly expectation: Expectation;
  readonly roots: EndState['roots'];
}

function moved(action: UserAction, sort: 'start' | 'rest'): UserAction {
  const { phase } = action.at;
  const label = sort === 'rest' ? 'the quiet afterwards' : phase === 0 ? 'the start' : `what follows step ${phase}`;
  const at: Point = { phase, sort, label, nth: 0 };
  return { ...action, at };
}

/**
 * The end states that trials are compared with: those of fault-free trials, with and without each user action. They are
 * computed on demand.
 */
export class References {
  readonly #target: Target;
  readonly #known = new Map<string, Reference | undefined>();

  readonly #keys: ReadonlySet<string>;

  /** `keys` are the objects that the operator reconciles. */
  constructor(target: Target, keys: ReadonlySet<string>) {
    this.#keys = keys;
    this.#target = target;
  }

  /**
   * Whether a user action may be injected. If deleting the object causes a finding even without any fault, the operator
   * simply needs that object. Its deletion is then tested only in the final teardown.
   */
  async admits(action: UserAction): Promise<boolean> {
    if (action.is === 'hurry') return true;
    if (action.is === 'recreate' && !this.#keys.has(action.target)) return true;
    const phase = this.#target.script.steps.length;
    const deletion = moved({ is: 'delete', target: action.target, at: { ...action.at, phase } }, 'rest');
    return (await this.#reference(deletion, BASELINE_TRIALS)) !== undefined;
  }

  /**
   * Returns where an end state differs from the fault-free trials with the same user action, whether the action came
   * early or late in them.
   */
  async differences(end: EndState, action: UserAction | undefined): Promise<Difference[]> {
    const quick = await this.#differences(end, action, BASELINE_TRIALS);
    return quick.length === 0 ? quick : this.#differences(end, action, THOROUGH);
  }

  /**
   * Judges a trial with a `stale-cache` fault against control trials. In those, the user makes the same write and the
   * operator restarts at that moment, so that it decides with a current cache.
   */
  async judgeStaleCache(result: TrialResult, fault: Fault, seed: number): Promise<readonly Problem[]> {
    const { staleDecisions, problems, end } = result;
    if (!staleDecisions || staleDecisions.hasUnavoidableRace || staleDecisions.deletions.length === 0) return [];
    const faults: Fault[] = [fault, { is: 'crash', when: 'before', at: fault.at }];
    const controls: { tree: EndState['tree']; deletions: readonly string[] }[] = [];
    let found: readonly Problem[] = [];
    for (const other of new Set([seed, ...Array.from({ length: THOROUGH }, (_, index) => index)])) {
      const control = await runTrial(this.#target, faultFreePlan(other, faults));
      // With another seed, the trial may not pass the point of the fault.
      if (control.fired.length < faults.length) continue;
      // If the write does harm even with a current cache, the cache is not to blame.
      if (!control.end || control.problems.length > 0) return [];
      controls.push({ tree: control.end.tree, deletions: control.deletions });
      const allDeletions = controls.map(({ deletions }) => deletions);
      const [deleted] = avoidableDeletions(staleDecisions, result.deletions, allDeletions);
      const differing = end ? differences(end.tree, expectationOf(controls.map(({ tree }) => tree))) : [];
      found = deleted ? blameStaleDeletion(deleted, staleDecisions, problems, differing) : [];
      if (found.length === 0) return [];
    }
    // Too few controls cannot show which fields of the end state are left to chance.
    return controls.length >= BASELINE_TRIALS ? found : [];
  }

  async #differences(end: EndState, action: UserAction | undefined, samples: number): Promise<Difference[]> {
    const plain = await this.#reference(undefined, samples);
    let found = plain ? differences(end.tree, plain.expectation) : [];
    if (!action) return found;
    // A recreated object and its children must end up as they do without the action, even if a fault-free recreation
    // gives something else.
    const isRemade = ({ object }: Difference): boolean =>
      action.is === 'recreate' && this.#keys.has(action.target) && plain?.roots.get(object) === action.target;
    const timings = { hurry: ['start'], recreate: ['rest'], delete: ['rest', 'start'] } as const;
    const others: Difference[][] = [];
    for (const sort of timings[action.is]) {
      if (found.length === 0 && action.is !== 'delete') break;
      const reference = await this.#reference(moved(action, sort), samples);
      if (reference) others.push(differences(end.tree, reference.expectation));
    }
    // After a deletion, the trials without that deletion are never the right comparison.
    if (action.is === 'delete') found = others[0] ?? [];
    const overlaps = (a: Difference, b: Difference): boolean =>
      a.object === b.object && (a.path.startsWith(b.path) || b.path.startsWith(a.path));
    return found.filter((one) => isRemade(one) || others.every((list) => list.some((other) => overlaps(one, other))));
  }

  async #reference(action: UserAction | undefined, samples: number): Promise<Reference | undefined> {
    const id = JSON.stringify([action?.is, member(action, 'target'), action?.at.phase, action?.at.sort, samples]);
    if (this.#known.has(id)) return this.#known.get(id);
    const ends: EndState[] = [];
    for (let seed = 0; seed < samples; seed++) {
      const { end, problems } = await runTrial(this.#target, faultFreePlan(seed, action ? [action] : []));
      if (end && problems.length === 0) ends.push(end);
    }
    const [first] = ends;
    const isSound = first !== undefined && ends.length >= Math.min(samples, BASELINE_TRIALS);
    const reference = isSound
      ? { expectation: expectationOf(ends.map(({ tree }) => tree)), roots: first.roots }
      : undefined;
    this.#known.set(id, reference);
    return reference;
  }
}
