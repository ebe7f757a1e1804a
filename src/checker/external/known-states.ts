import { member } from '../../model/json.ts';
import type { Aliases } from '../aliases.ts';
import { type Fault, isAction } from '../faults/fault.ts';
import type { Item } from '../item.ts';
import { endState } from '../oracles/end-state.ts';
import { differences, type Expectation, expectationOf } from '../oracles/expectation.ts';
import type { Exemption } from '../script.ts';

/** The clusters at a moment when the program was at rest. */
export interface Rested {
  readonly items: readonly Item[];
  readonly aliases: Aliases;
}

/** More would add little. */
const MOST_SAMPLES = 16;

function actionId(fired: readonly Fault[]): string {
  const action = fired.find(isAction);
  return action ? `${action.is} ${String(member(action, 'target'))}` : '';
}

/**
 * The states in which the program came to rest in trials without faults. A trial that reaches one need not wait for
 * more. No finding rests on this: it only decides when to stop waiting.
 */
export class KnownStates {
  /** By phase and user action, and then by the moment of that action. */
  readonly #known = new Map<string, Map<string, { samples: Rested[]; expectation?: Expectation }>>();

  /** Learns from a trial that has passed, unless it had other faults than one action of the user. */
  learn(fired: readonly Fault[], rests: ReadonlyMap<number, Rested>): void {
    if (!fired.every(isAction)) return;
    const moment = fired.map(({ at }) => `${at.phase} ${at.label}`).join();
    for (const [phase, rested] of rests) {
      const id = `${phase} ${actionId(fired)}`;
      const moments = this.#known.get(id) ?? new Map<string, { samples: Rested[] }>();
      const samples = moments.get(moment)?.samples ?? [];
      if (samples.length < MOST_SAMPLES) this.#known.set(id, moments.set(moment, { samples: [...samples, rested] }));
    }
  }

  /** Whether a state is one that is known for this phase, with the trial's user action or without. */
  includes(phase: number, fired: readonly Fault[], state: Rested, exempt: readonly Exemption[]): boolean {
    const treeOf = ({ items, aliases }: Rested) => endState(items, undefined, aliases, exempt).tree;
    const candidates = [...new Set(['', actionId(fired)])].flatMap((id) => [
      ...(this.#known.get(`${phase} ${id}`)?.values() ?? []),
    ]);
    const tree = candidates.length > 0 && treeOf(state);
    return candidates.some(
      (known) =>
        tree && differences(tree, (known.expectation ??= expectationOf(known.samples.map(treeOf)))).length === 0,
    );
  }
}
