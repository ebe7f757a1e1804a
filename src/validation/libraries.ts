import { createRequire } from 'node:module';

interface Libraries {
  '@marcbachmann/cel-js': typeof import('@marcbachmann/cel-js');
  re2js: typeof import('re2js');
}

const require = createRequire(import.meta.url);

/** Each name is written out, so that `evenkeel build` finds it. */
const LOADERS: Readonly<Record<keyof Libraries, () => unknown>> = {
  '@marcbachmann/cel-js': (): unknown => require('@marcbachmann/cel-js'),
  re2js: (): unknown => require('re2js'),
};

/**
 * Loads a heavy library on first use. It is synchronous because `import()` takes real time, which would let the order
 * of replies differ between two simulations of one seed.
 */
export function library<Name extends keyof Libraries>(name: Name): Libraries[Name] {
  // The simulator replaces the global Date. cel-js knows a timestamp by its constructor, which it notes as it loads.
  const current = Date;
  globalThis.Date = Date.prototype.constructor as DateConstructor;
  try {
    return LOADERS[name]() as Libraries[Name];
  } finally {
    globalThis.Date = current;
  }
}

/** Computes a value when it is first asked for. */
export function lazy<T>(compute: () => T): () => T {
  let known: { value: T } | undefined;
  return () => (known ??= { value: compute() }).value;
}
