import { setTimeout as delay } from 'node:timers/promises';
import type { Context } from '../../engine/context/context.ts';
import { defineController } from '../../engine/define-controller.ts';
import { Namespace } from '../../kinds.ts';
import { defineOperator } from '../../manager/define-operator.ts';
import { launch } from '../../manager/start.ts';
import { hasCode } from '../../client/api-error.ts';
import { messageOf, TerminalError, UsageError } from '../../model/errors.ts';

interface Limits {
  /** What is waited for, and how long, for the message. */
  readonly what: string;
  readonly after: string;
  readonly deadline: AbortSignal;
  /** Throws if there is no use in waiting. */
  readonly check?: () => void;
}

/**
 * Runs `look` as a controller with one key, so again whenever something that it has read changes, until it gives a
 * value. It fails on a `TerminalError`, a `UsageError` or a refusal, and outlasts any other error.
 */
export async function follow<T>(
  where: { readonly kubeconfig?: string; readonly context?: string },
  { what, after, deadline, check }: Limits,
  look: (ctx: Context) => Promise<T | undefined>,
): Promise<T> {
  let outcome: { value: T } | { error: unknown } | undefined;
  let blocker: string | undefined;
  const controller = defineController({
    name: 'evenkeel',
    for: Namespace,
    labels: { 'kubernetes.io/metadata.name': 'kube-system' },
    async reconcile(_, ctx) {
      if (outcome) return;
      try {
        const value = await look(ctx);
        blocker = undefined;
        if (value !== undefined) outcome = { value };
      } catch (error) {
        blocker = messageOf(error);
        if (!(error instanceof TerminalError || error instanceof UsageError || hasCode(error, 400, 422))) throw error;
        outcome = { error };
      }
    },
  });
  const launched = await launch(
    [defineOperator({ name: 'evenkeel', controllers: [controller] })],
    { ...where, logLevel: 'silent', recordsRelease: false },
    [],
  );
  try {
    for (let round = 1; !outcome; round++) {
      const forbidden = launched.manager.findings().find(({ finding }) => finding === 'forbidden');
      if (forbidden) throw new Error(forbidden.message);
      const cause = blocker ?? launched.manager.outage;
      if (deadline.aborted)
        throw new Error(`gave up after ${after} of waiting for ${what}${cause ? `: ${cause}` : ''}`);
      if (round % 20 === 0) check?.();
      await delay(50);
    }
  } finally {
    await launched.stop();
  }
  if ('error' in outcome) throw outcome.error;
  return outcome.value;
}
