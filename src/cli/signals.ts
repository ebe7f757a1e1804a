import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Aborts at the first SIGINT or SIGTERM. A second one ends the process at once. */
export function terminationSignal(): AbortSignal {
  const controller = new AbortController();
  const onSignal = (signal: (typeof SIGNALS)[number]): void => {
    if (!controller.signal.aborted) return controller.abort(new Error('the operator is stopping'));
    process.off(signal, onSignal);
    process.kill(process.pid, signal);
    // The first process of a container is not ended by a signal for which it has no listener.
    process.exit(128 + constants.signals[signal]);
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return controller.signal;
}
