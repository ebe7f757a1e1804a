// Sets up a worker whose modules Node itself loads: `evenkeel` and its subpaths stand for the source.

import { isBuiltin, registerHooks } from 'node:module';
import tsconfig from '../../tsconfig.json' with { type: 'json' };

const ROOT = new URL('../../', import.meta.url).href;
const { paths } = tsconfig.compilerOptions;

// This runs before each file of tests.
globalThis[Symbol.for('evenkeel.aliases')] ??= registerHooks({
  resolve(specifier, context, next) {
    // Vitest's own hook would send a message to its main process, also from inside a simulation.
    if (isBuiltin(specifier)) return { url: specifier.replace(/^(?:node:)?/, 'node:'), shortCircuit: true };
    const isAlias = Object.hasOwn(paths, specifier) && /\.ts(?:\?|$)/.test(context.parentURL ?? '');
    return next(isAlias ? new URL(paths[specifier][0], ROOT).href : specifier, context);
  },
});
