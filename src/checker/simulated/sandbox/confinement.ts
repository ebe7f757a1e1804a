import { AsyncLocalStorage } from 'node:async_hooks';
import type { GlobalsProvider } from '../time/globals-provider.ts';

// This state is global because the functions that it guards are global.
const origin = new AsyncLocalStorage<'simulation' | 'ended process'>();
let running: (() => GlobalsProvider | undefined) | undefined;

/**
 * Confines all code in the process until the returned function is called. `provider` returns the running simulation.
 */
export function confineAll(provider: () => GlobalsProvider | undefined): () => void {
  running = provider;
  return () => (running = undefined);
}

/**
 * Confines `work` and everything that it starts, permanently. Code that awaits real I/O may resume after the simulation
 * has paused.
 */
export function confine<T>(work: () => T): T {
  return origin.run('simulation', work);
}

/** Runs `work` on behalf of a simulated process that has ended. It can reach neither the machine nor the simulation. */
export function asEndedProcess(work: () => void): void {
  origin.run('ended process', work);
}

/** Whether the calling code must be kept from the machine. */
export function isConfined(): boolean {
  return running !== undefined || origin.getStore() !== undefined;
}

/** The simulation that the calling code is a part of, while that is running. */
export function currentSimulation(): GlobalsProvider | undefined {
  return origin.getStore() === 'ended process' ? undefined : running?.();
}

type Callable = (...args: unknown[]) => unknown;

/**
 * Replaces a function or constructor, so that confined code calls `substitute`. Other code still calls the original.
 */
export function intercept<This>(
  holder: This & object,
  name: string,
  substitute: (self: This, args: unknown[], real: () => unknown) => unknown,
): void {
  const original: unknown = Reflect.get(holder, name);
  if (typeof original !== 'function') return;
  const choose = (self: This, args: unknown[], real: () => unknown): unknown =>
    isConfined() ? substitute(self, args, real) : real();
  const guarded = new Proxy(original as Callable, {
    apply: (target, self: This, args: unknown[]) => choose(self, args, () => Reflect.apply(target, self, args)),
    construct: (target, args: unknown[], made) =>
      choose(holder, args, () => Reflect.construct(target, args, made)) as object,
  });
  Reflect.set(holder, name, guarded);
}
