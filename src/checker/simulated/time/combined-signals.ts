import { getEventListeners } from 'node:events';
import type { Substitute } from './globals-provider.ts';

/**
 * The signals that one simulation got from `AbortSignal.any`. Node keeps such a signal alive while it has a listener.
 * Code that a simulated crash interrupts never removes its listener, which would leak the whole simulation.
 */
export class CombinedSignals {
  readonly #signals: AbortSignal[] = [];

  add(signal: AbortSignal): void {
    this.#signals.push(signal);
  }

  /** Removes their listeners, without calling any. */
  release(): void {
    for (const signal of this.#signals.splice(0))
      for (const listener of getEventListeners(signal, 'abort'))
        for (const capture of [false, true]) signal.removeEventListener('abort', listener as () => void, { capture });
  }
}

/** Wraps `AbortSignal.any`, to record each result in the current simulation's CombinedSignals. */
export function notingCombinedSignals(signals: () => CombinedSignals | undefined): Substitute {
  const real = AbortSignal.any.bind(AbortSignal);
  const any = (sources: AbortSignal[]): AbortSignal => {
    const signal = real(sources);
    signals()?.add(signal);
    return signal;
  };
  return [AbortSignal, 'any', any];
}
