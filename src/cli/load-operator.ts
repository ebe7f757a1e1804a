import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ModuleCache, TransformOptions, TransformResult } from 'jiti';
import * as evenkeel from '../index.ts';
import * as kinds from '../kinds.ts';
import type { OperatorExport } from '../manager/define-operator.ts';
import { messageOf, traceOf, UsageError } from '../model/errors.ts';
import { member } from '../model/json.ts';
import { asOperator } from './as-operator.ts';
import { BUILT_IN, BUILT_IN_NAMES } from './built-in-operators.ts';

/** The modules that jiti has compiled, so that one which several operators import is evaluated once. */
const LOADED: ModuleCache = {};

/** Compiles one module to JavaScript. The default does so in a thread of its own. */
export type Transform = (options: TransformOptions) => TransformResult;

/** A built-in operator, or the default export of an operator's module. */
export async function loadOperator(given: string, transform?: Transform): Promise<OperatorExport> {
  return (await loadCompiled(given)) ?? asOperator(given, await loadDefault(given, {}, transform), 'run');
}

function packageTypeIn(folder: string): unknown {
  const file = join(folder, 'package.json');
  if (existsSync(file)) return member(JSON.parse(readFileSync(file, 'utf8')), 'type');
  return dirname(folder) === folder ? undefined : packageTypeIn(dirname(folder));
}

/**
 * Imports a compiled ES module directly, which starts faster than the TypeScript loader. Returns undefined for any
 * other module or on any error, and the loader then takes over.
 */
async function loadCompiled(given: string): Promise<OperatorExport | undefined> {
  const file = resolve(given);
  try {
    if (!file.endsWith('.mjs') && !(file.endsWith('.js') && packageTypeIn(dirname(file)) === 'module'))
      return undefined;
    if (createRequire(file).resolve('evenkeel') !== resolve(import.meta.dirname, '../index.js')) return undefined;
    return asOperator(given, member(await import(pathToFileURL(file).href), 'default'), 'run');
  } catch {
    return undefined;
  }
}

/**
 * A built-in operator, or the default export of a module. Whatever is wrong with the module is one message, with its
 * place. `more` are further subpaths of this package, by name.
 */
export async function loadDefault(
  given: string,
  more: Readonly<Record<string, object>> = {},
  transform?: Transform,
): Promise<unknown> {
  const builtIn = BUILT_IN.get(given);
  if (builtIn) return (await builtIn()).default;
  checkIsModule(given);
  const [{ createJiti }, { createTranspiler }] = await Promise.all([import('jiti'), import('./transpiler.ts')]);
  // The module must get this very instance of evenkeel, or the runtime would not recognize its definitions and errors.
  const jiti = createJiti(import.meta.url, {
    virtualModules: { evenkeel, 'evenkeel/kinds': kinds, ...more },
    transform: transform ?? createTranspiler(),
    fsCache: false,
    sourceMaps: true,
    interopDefault: false,
    // From Node's cache, jiti would return a CommonJS package without its default export.
    moduleCache: false,
  });
  let module: unknown;
  try {
    const filename = realpathSync(given);
    const options = { filename, cache: LOADED, async: true };
    module = LOADED[filename]?.exports ?? (await jiti.evalModule(readFileSync(filename, 'utf8'), options));
  } catch (error) {
    throw new UsageError(describeFailure(given, error), { cause: error });
  }
  return member(module, 'default');
}

/** Throws unless a file of that name exists, and is TypeScript or JavaScript. */
export function checkIsModule(given: string): void {
  if (!statSync(given, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`${given}: no such file; give the path of the operator's module, or one of ${BUILT_IN_NAMES}`);
  if (!/\.[cm]?[jt]s$/.test(given))
    throw new UsageError(`${given}: an operator is a .ts or .js module; manifests go after -f`);
}

function describeFailure(given: string, error: unknown): string {
  const [message = '', ...rest] = messageOf(error).split('\n');
  const own = resolve(import.meta.dirname, '..');
  const places = [...rest, ...(traceOf(error) ?? [])].flatMap((line) => {
    const [, file, row] = /(?:^|[\s(]|file:\/\/)(\/[^():]+):(\d+)/.exec(line) ?? [];
    return file && !file.includes('/node_modules/') && !file.startsWith(own) ? [{ file, row }] : [];
  });
  const [place] = places;
  const file = !place || place.file === realpathSync(given) ? given : relative('.', place.file);
  const remedy = message.startsWith('Cannot find') ? '; install it, or correct the import' : '';
  return `${file}${place ? `:${place.row}` : ''}: ${message.trim()}${remedy}`;
}
