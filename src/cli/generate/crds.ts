import { yamlText } from '../../codegen/yaml-text.ts';
import type { Crd } from '../../model/crd/types.ts';
import { UsageError } from '../../model/errors.ts';
import { deepEqual } from '../../model/json.ts';
import { baseOf } from '../../model/resource.ts';
import { loadOperator } from '../load-operator.ts';
import { readConfig } from '../manifests/read.ts';
import { definitionOf } from './definition.ts';
import { divertConsole } from './output.ts';

export interface CrdsFlags {
  readonly config?: string;
}

/** `evenkeel crds`. */
export async function crds(modules: readonly string[], flags: CrdsFlags): Promise<void> {
  process.stdout.write(yamlText(await crdsOf(modules, flags)));
}

/** The CRDs of operators' own kinds, each once. It throws if there is none. */
export async function crdsOf(modules: readonly string[], flags: CrdsFlags): Promise<Crd[]> {
  divertConsole();
  const config = flags.config === undefined ? undefined : await readConfig(flags.config);
  const found = new Map<string, Crd>();
  let isConfigUsed = false;
  for (const module of modules) {
    const exported = await loadOperator(module);
    isConfigUsed ||= typeof exported === 'function';
    for (const { crd } of (await definitionOf(exported, config)).resources.map(baseOf)) {
      const { name } = crd.metadata;
      if (!deepEqual(found.get(name) ?? crd, crd))
        throw new UsageError(`${module}: ${name} is defined twice, and differently; share one defineResource`);
      found.set(name, crd as Crd);
    }
  }
  if (flags.config !== undefined && !isConfigUsed)
    throw new UsageError('a config was given, but the operator takes none; leave out --config');
  if (found.size === 0) {
    throw new UsageError(
      `${modules.join(', ')}: there is no kind from defineResource; list any that no controller is for in "resources"`,
    );
  }
  return [...found.values()];
}
