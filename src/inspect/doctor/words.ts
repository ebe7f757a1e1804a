import type { ObjectRecord } from './observe/record.ts';
import { resourceOf } from './observe/kinds.ts';

/** Such as `a, b and 3 more`. */
export function some(names: Iterable<string>, limit = 3): string {
  const all = [...new Set(names)];
  const shown = all.length > limit ? [...all.slice(0, limit), `${all.length - limit} more`] : all;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join('');
}

export function formatRate(perSecond: number): string {
  if (perSecond >= 1.5) return `${Math.round(perSecond)} times a second`;
  return `${Math.max(1, Math.round(perSecond * 60))} times a minute`;
}

/** The arguments by which kubectl and `evenkeel why` find an object. */
export function argumentsFor({ kind, namespace, name }: Pick<ObjectRecord, 'kind' | 'namespace' | 'name'>): string {
  const word = `${resourceOf(kind)}/${name}`;
  // The names of some kinds may hold anything, and people paste these commands into a shell.
  const quoted = /^[\w.:/-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
  return namespace ? `${quoted} -n ${namespace}` : quoted;
}

/** A reason, a phase or a condition's type, if it is the one word that Kubernetes asks for. Other text may be data. */
export function asWord(text: unknown): string | undefined {
  return typeof text === 'string' && /^[A-Za-z][\w./-]{0,127}$/.test(text) ? text : undefined;
}
