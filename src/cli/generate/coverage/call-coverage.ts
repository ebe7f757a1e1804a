import nodeModule, { type LoadFnOutput } from 'node:module';
import { relative } from 'node:path';
import type { Transform } from '../../load-operator.ts';
import { createTranspiler } from '../../transpiler.ts';
import { instrument, REPORTER, type Reporter } from './instrument.ts';
import { instrumented } from './module-hooks.ts';

/** From Node 22.15. It takes the place of `register`, which later versions warn of. */
type RegisterHooks = (hooks: {
  load(url: string, context: object, next: (url: string, context: object) => LoadFnOutput): LoadFnOutput;
}) => void;

export interface CallCoverage {
  /** For the TypeScript loader. */
  readonly transform: Transform;
  /** The calls that have not been made so far, each as `FILE:LINE: CALL`. */
  unreached(): string[];
}

/** Begins to follow which calls on `ctx` are made, in the user's modules that are loaded from now on. */
export function followCalls(): CallCoverage {
  const declared = new Map<string, Parameters<Reporter['declare']>[1]>();
  const reached = new Set<string>();
  const reporter: Reporter = {
    declare: (file, calls) => void declared.set(file, calls),
    reach(file, start) {
      reached.add(`${start} ${file}`);
      return [];
    },
  };
  Object.assign(globalThis, { [Symbol.for(REPORTER)]: reporter });
  const { registerHooks } = nodeModule as { registerHooks?: RegisterHooks };
  if (registerHooks) registerHooks({ load: (url, context, next) => instrumented(url, next(url, context)) });
  else nodeModule.register('./module-hooks.js', import.meta.url);

  const unreachedIn = (file: string): string[] =>
    (declared.get(file) ?? [])
      .filter(({ start }) => !reached.has(`${start} ${file}`))
      .toSorted((a, b) => a.start - b.start)
      .map(({ line, text }) => `${relative('.', file)}:${line}: ${text}`);
  const transpile = createTranspiler();
  const transform: Transform = (options) =>
    transpile({ ...options, source: instrument(options.source, options.filename ?? '') });
  return { transform, unreached: () => [...declared.keys()].toSorted().flatMap(unreachedIn) };
}
