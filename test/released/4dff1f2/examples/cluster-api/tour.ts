import { setTimeout as delay } from 'node:timers/promises';
import { defineController, defineOperator, type Operator, Waiting } from 'evenkeel';
import clusterApi from 'evenkeel/cluster-api';
import { startEmbedded } from 'evenkeel/embedded';
import { Namespace } from 'evenkeel/kinds';
import memoryProvider from 'evenkeel/memory-provider';
import type { Screen } from '../../src/cli/screen/screen.ts';
import { look, type View } from './look.ts';
import type { Step } from './steps.ts';
import { treeOf } from './tree.ts';

export interface TourOptions {
  /** The default is 60. */
  readonly secondsForEach?: number;
  /** Is given the address of Cluster API's live page, before the first step. */
  readonly onPage?: (url: string) => void;
  /** Is called after the last step. Everything keeps running until it resolves. */
  readonly linger?: (() => Promise<unknown>) | undefined;
}

/** Takes the steps on an embedded management cluster. It rejects if one fails or takes too long, and at any finding. */
export async function tour(
  steps: readonly Step[],
  screen: Screen,
  { secondsForEach = 60, onPage, linger }: TourOptions = {},
): Promise<void> {
  const options = { logLevel: 'warn', logFormat: 'text', logDestination: screen } as const;
  const management = await startEmbedded({ logFormat: 'text', logDestination: screen });
  const progress: Progress = { step: 0, since: Date.now() };
  try {
    const core = await management.start(clusterApi, { ...options, installCrds: true, debugBindAddress: ':0' });
    if (core.url) onPage?.(core.url);
    const operators = [core, await management.start(memoryProvider, { ...options, installCrds: true })];
    operators.push(await management.start(guide(steps, screen, progress), options));

    for (; ; await delay(50)) {
      const [finding] = operators.flatMap((operator) => operator.findings());
      const title = steps[progress.step]?.title;
      if (finding) throw new Error(`there is a finding, ${finding.finding}: ${finding.message}`);
      if (progress.failure) throw new Error(`"${title}" failed: ${progress.failure}`);
      if (title === undefined) break;
      if (Date.now() - progress.since > secondsForEach * 1000)
        throw new Error(`"${title}" is not done after ${secondsForEach} s`);
    }
    await linger?.();
  } finally {
    await management.stop();
  }
}

interface Progress {
  step: number;
  since: number;
  isDone?: (view: View) => boolean;
  failure?: string;
}

/** The user, as a controller with one key, which runs whenever something that it shows has changed. */
function guide(steps: readonly Step[], screen: Screen, progress: Progress): Operator {
  const controller = defineController({
    name: 'tour',
    for: Namespace,
    labels: { 'kubernetes.io/metadata.name': 'default' },
    async reconcile(_, ctx) {
      const view = await look(ctx);
      if (progress.isDone?.(view)) {
        Object.assign(progress, { step: progress.step + 1, since: Date.now(), isDone: undefined });
      }
      screen.show(progress.step, treeOf(view));
      try {
        progress.isDone ??= await steps[progress.step]?.begin(ctx);
      } catch (error) {
        if (error instanceof Waiting) throw error;
        progress.failure = error instanceof Error ? error.message : String(error);
      }
    },
  });
  return defineOperator({ name: 'tour', controllers: [controller] });
}
