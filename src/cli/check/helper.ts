// A worker process for a long check. It reports only which trial fails; the parent repeats that trial for the report.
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

/** On an error, just exit. The parent reruns this share, gets the same error, and reports it. */
function quit(): void {
  process.exit(1);
}

process.once('disconnect', quit).once('message', (briefing: Briefing) => void serve(briefing).catch(quit));
