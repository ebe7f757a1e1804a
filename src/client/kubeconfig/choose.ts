import { UsageError } from '../../model/errors.ts';
import { readCluster } from './cluster.ts';
import type { Kubeconfig } from './parse.ts';
import type { Profile } from './profile.ts';
import type { Section } from './section.ts';
import { readUser } from './user.ts';

const ROOT_FIELDS = [
  'apiVersion',
  'kind',
  'current-context',
  'contexts',
  'clusters',
  'users',
  'preferences',
  'extensions',
];

/**
 * Resolves the named context, or else the current one. Fields that are ignored are reported to `warn`. Throws a
 * `UsageError`.
 */
export function chooseContext(config: Kubeconfig, name: string | undefined, warn: (message: string) => void): Profile {
  for (const root of config.roots) root.expect(ROOT_FIELDS, warn);

  function body(noun: 'context' | 'cluster' | 'user', wanted: string, error: (problem: string) => Error): Section {
    const entries = config[`${noun}s`];
    const entry = entries.get(wanted);
    if (!entry) throw error(`there is no ${noun} named ${JSON.stringify(wanted)}; ${choices(entries)}`);
    entry.expect(['name', noun], warn);
    return entry.section(noun);
  }

  const current = name ? undefined : config.roots.find((root) => root.has('current-context'));
  const files = config.roots.map(({ file }) => file).join(', ');
  const error = (problem: string): Error =>
    current?.error('current-context', problem) ?? new UsageError(`${files}: ${problem}`);
  const chosen = name || current?.text('current-context');
  if (chosen === undefined) throw error(`no context is chosen by current-context; ${choices(config.contexts)}`);

  const context = body('context', chosen, error);
  context.expect(['cluster', 'user', 'namespace', 'extensions'], warn);
  const referred = (noun: 'cluster' | 'user'): Section =>
    body(noun, context.text(noun) ?? '', (problem) => context.error(noun, problem));
  const cluster = readCluster(referred('cluster'), warn);
  const user = context.has('user') ? readUser(referred('user'), cluster.server.protocol === 'https:', warn) : {};
  const namespace = context.text('namespace') ?? 'default';
  if (!isNamespace(namespace)) {
    throw context.error('namespace', 'namespace is not valid; use at most 63 lower-case letters, digits and dashes');
  }
  return { cluster, user, namespace };
}

/** Whether a namespace can have this name. */
export function isNamespace(name: string): boolean {
  return /^[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?$/.test(name);
}

function choices(entries: ReadonlyMap<string, Section>): string {
  const names = [...entries.keys()].toSorted().map((name) => JSON.stringify(name));
  if (names.length === 0) return 'define one';
  return `use one of ${names.slice(0, 10).join(', ')}${names.length > 10 ? ` and ${names.length - 10} more` : ''}`;
}
