import { AsyncLocalStorage } from 'node:async_hooks';
import type { Ambient } from '../time/ambient.ts';

// This state is the module's, because what it guards belongs to the whole process too.
const origin = new AsyncLocalStorage<'simulation' | 'ended process'>();
let running: (() => Ambient | undefined) | undefined;

/** Confines all code until the result is called. `ambient` gives the simulation that is running. */
export function confineAll(ambient: () => Ambient | undefined): () => void {
  running = ambient;
  return () => (running = undefined);
}

/** Confines `work` and all that it begins, for good: code that awaits real I/O goes on after the simulation has paused. */
export function confine<T>(work: () => T): T {
  return origin.run('simulation', work);
}

/** Runs `work` for a simulated process that has ended. What it begins reaches neither the machine nor the simulation. */
export function asEndedProcess(work: () => void): void {
  origin.run('ended process', work);
}

/** Whether the calling code must be kept from the machine. */
export function isConfined(): boolean {
  return running !== undefined || origin.getStore() !== undefined;
}

/** The simulation that the calling code is a part of, while that is running. */
export function currentSimulation(): Ambient | undefined {
  return origin.getStore() === 'ended process' ? undefined : running?.();
}

type Callable = (...args: unknown[]) => unknown;

/** Has confined code call `substitute` in place of a function or a constructor. All other code gets the real one. */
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
