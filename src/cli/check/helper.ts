// A process that takes a share of a long check's trials. It gives only their verdicts: the story is told by its parent.
import { searcherOf, runBaseline } from '../../checker/check.ts';
import { Checker } from '../../checker/checker.ts';
import { loadScenario, type Subject } from './load-scenario.ts';
import { SimulatedTarget } from '../../checker/simulated/simulated-target.ts';

/** The first message that it gets. It answers with `null` once it is ready. */
export interface Briefing {
  readonly subject: Subject;
  readonly seed: number;
}

/** Each later message. It answers with the first index that fails, or with `null`. */
export type Share = readonly [from: number, to: number];

async function serve({ subject, seed }: Briefing): Promise<void> {
  const checker = await runBaseline(await SimulatedTarget.create(await loadScenario(subject)));
  if (!(checker instanceof Checker)) return quit();
  const search = searcherOf(checker, seed);
  process.on('message', (share: Share) => void search(...share).then((failed) => answer(failed), quit));
  answer(undefined);
}

function answer(failed: number | undefined): void {
  process.send?.({ failed: failed ?? null });
}

/** The parent takes over the share, and meets the same error where it can report it. */
function quit(): void {
  process.exit(1);
}

process.once('disconnect', quit).once('message', (briefing: Briefing) => void serve(briefing).catch(quit));
