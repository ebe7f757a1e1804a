import { member } from '../../model/json.ts';
import type { Action, Fault, Point } from '../faults/fault.ts';
import { calmPlan, SURVEYED } from '../faults/plans.ts';
import type { Stage } from '../simulated/time/stage.ts';
import { type Ground, type Result, runTrial } from '../trial.ts';
import type { Problem } from '../verdict.ts';
import { avoidableDeletions, blameStaleDeletion } from './stale-deletion.ts';
import type { EndState } from './end-state.ts';
import { type Difference, differences, type Expectation, expectationOf } from './expectation.ts';

/** A field that is left to chance may agree in a few trials. So before a difference is reported, this many are asked. */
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

/** The end states of fault-free trials, for each thing that the user may have done. Each is made when first needed. */
export class References {
  readonly #ground: Ground;
  readonly #known = new Map<string, Reference | undefined>();

  readonly #keys: ReadonlySet<string>;

  /** `keys` are the objects that the operator reconciles. */
  constructor(ground: Ground, keys: ReadonlySet<string>) {
    this.#keys = keys;
    this.#ground = ground;
  }

  /**
   * Whether it is fair to delete an object. If that leads to a finding even when all is quiet and nothing fails, the
   * operator just cannot do without the object, and the order of the final deletion is the one to judge it by.
   */
  async admits(action: UserAction, stage: Stage): Promise<boolean> {
    if (action.is === 'hurry') return true;
    if (action.is === 'recreate' && !this.#keys.has(action.target)) return true;
    const phase = this.#ground.scenario.steps.length;
    const deletion = moved({ is: 'delete', target: action.target, at: { ...action.at, phase } }, 'rest');
    return (await this.#reference(deletion, SURVEYED, stage)) !== undefined;
  }

  /** Where an end state differs from every fault-free trial with the same action, be that early or late. */
  async differences(end: EndState, action: UserAction | undefined, stage: Stage): Promise<Difference[]> {
    const quick = await this.#differences(end, action, SURVEYED, stage);
    return quick.length === 0 ? quick : this.#differences(end, action, THOROUGH, stage);
  }

  /**
   * Judges a trial with a `stale-cache` fault against control trials. In those, the user makes the same write and the
   * operator restarts at that moment, so that it decides with a current cache.
   */
  async judgeStaleCache(result: Result, fault: Fault, seed: number, stage: Stage): Promise<readonly Problem[]> {
    const { staleDecisions, problems, end } = result;
    if (!staleDecisions || staleDecisions.hasUnavoidableRace || staleDecisions.deletions.length === 0) return [];
    const faults: Fault[] = [fault, { is: 'crash', when: 'before', at: fault.at }];
    const controls: { tree: EndState['tree']; deletions: readonly string[] }[] = [];
    let found: readonly Problem[] = [];
    for (const other of new Set([seed, ...Array.from({ length: THOROUGH }, (_, index) => index)])) {
      const control = await runTrial(this.#ground, calmPlan(other, faults), stage);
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
    return controls.length >= SURVEYED ? found : [];
  }

  async #differences(
    end: EndState,
    action: UserAction | undefined,
    samples: number,
    stage: Stage,
  ): Promise<Difference[]> {
    const plain = await this.#reference(undefined, samples, stage);
    let found = plain ? differences(end.tree, plain.expectation) : [];
    if (!action) return found;
    // What is made again must become what it was, whatever a fault-free trial makes of that.
    const isRemade = ({ object }: Difference): boolean =>
      action.is === 'recreate' && this.#keys.has(action.target) && plain?.roots.get(object) === action.target;
    const timings = { hurry: ['start'], recreate: ['rest'], delete: ['rest', 'start'] } as const;
    const others: Difference[][] = [];
    for (const sort of timings[action.is]) {
      if (found.length === 0 && action.is !== 'delete') break;
      const reference = await this.#reference(moved(action, sort), samples, stage);
      if (reference) others.push(differences(end.tree, reference.expectation));
    }
    // An object that the user deleted is never rightly as if nothing had happened.
    if (action.is === 'delete') found = others[0] ?? [];
    const overlaps = (a: Difference, b: Difference): boolean =>
      a.object === b.object && (a.path.startsWith(b.path) || b.path.startsWith(a.path));
    return found.filter((one) => isRemade(one) || others.every((list) => list.some((other) => overlaps(one, other))));
  }

  async #reference(action: UserAction | undefined, samples: number, stage: Stage): Promise<Reference | undefined> {
    const id = JSON.stringify([action?.is, member(action, 'target'), action?.at.phase, action?.at.sort, samples]);
    if (this.#known.has(id)) return this.#known.get(id);
    const ends: EndState[] = [];
    for (let seed = 0; seed < samples; seed++) {
      const { end, problems } = await runTrial(this.#ground, calmPlan(seed, action ? [action] : []), stage);
      if (end && problems.length === 0) ends.push(end);
    }
    const [first] = ends;
    const isSound = first !== undefined && ends.length >= Math.min(samples, SURVEYED);
    const reference = isSound
      ? { expectation: expectationOf(ends.map(({ tree }) => tree)), roots: first.roots }
      : undefined;
    this.#known.set(id, reference);
    return reference;
  }
}
