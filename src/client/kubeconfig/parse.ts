import { parseDocument } from '../../model/yaml/parse.ts';
import { Section } from './section.ts';

/**
 * The named entries of one or more kubeconfig files. An entry is validated only when it is used, so an unused broken
 * one does no harm.
 */
export interface Kubeconfig {
  /** The top of each file, in order. */
  readonly roots: readonly Section[];
  readonly contexts: ReadonlyMap<string, Section>;
  readonly clusters: ReadonlyMap<string, Section>;
  readonly users: ReadonlyMap<string, Section>;
}

/** Parses one kubeconfig, touching no file. `file` names it in messages. Fails with a `UsageError`. */
export function parseKubeconfig(text: string, file: string): Kubeconfig {
  const root = new Section(file, parseDocument(text, file) ?? { value: null, lineOf: () => 1 });
  for (const [key, expected] of Object.entries({ kind: 'Config', apiVersion: 'v1' })) {
    if ((root.text(key) ?? expected) !== expected) {
      throw root.error(key, `this is not a kubeconfig, whose ${key} is ${expected}; check the path`);
    }
  }
  return {
    roots: [root],
    contexts: named(root, 'context'),
    clusters: named(root, 'cluster'),
    users: named(root, 'user'),
  };
}

/** The first file to define a name wins, with its whole entry. */
export function mergeKubeconfigs(configs: readonly Kubeconfig[]): Kubeconfig {
  const merged = (list: 'contexts' | 'clusters' | 'users'): Map<string, Section> =>
    new Map(configs.toReversed().flatMap((config) => [...config[list]]));
  return {
    roots: configs.flatMap(({ roots }) => roots),
    contexts: merged('contexts'),
    clusters: merged('clusters'),
    users: merged('users'),
  };
}

function named(root: Section, noun: string): Map<string, Section> {
  const entries = new Map<string, Section>();
  for (const entry of root.sections(`${noun}s`)) {
    const name = entry.text('name') ?? '';
    if (entries.has(name)) throw entry.error('name', `an earlier ${noun} has the same name; rename one`);
    entries.set(name, entry);
  }
  return entries;
}
