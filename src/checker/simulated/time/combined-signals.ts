import { getEventListeners } from 'node:events';
import type { Substitute } from './ambient.ts';

/**
 * The signals that one simulation has from `AbortSignal.any`. Node keeps such a signal while it has a listener, and
 * code that a crash cuts off never removes its listener, from which the whole simulation can be reached.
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

/** Node's own `AbortSignal.any`, whose results are noted in what `signals` gives at the moment of the call. */
export function notingCombinedSignals(signals: () => CombinedSignals | undefined): Substitute {
  const real = AbortSignal.any.bind(AbortSignal);
  const any = (sources: AbortSignal[]): AbortSignal => {
    const signal = real(sources);
    signals()?.add(signal);
    return signal;
  };
  return [AbortSignal, 'any', any];
}
