import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export interface Termination {
  /** Aborts at the first SIGINT or SIGTERM. A second one ends the process at once. */
  readonly signal: AbortSignal;
  /** Until this is called there is nothing to stop, so a signal ends the process even if its event loop is blocked. */
  readonly listen: () => void;
}

export function termination(): Termination {
  const controller = new AbortController();
  const onSignal = (signal: NodeJS.Signals): void => {
    if (!controller.signal.aborted) return controller.abort(new Error('the operator is stopping'));
    process.off(signal, onSignal);
    process.kill(process.pid, signal);
    process.exit(128 + constants.signals[signal]);
  };
  const listen = (): void => {
    for (const signal of SIGNALS) if (!process.listeners(signal).includes(onSignal)) process.on(signal, onSignal);
  };
  // The first process of a container is not ended by a signal for which it has no listener.
  if (process.pid === 1) listen();
  return { signal: controller.signal, listen };
}
