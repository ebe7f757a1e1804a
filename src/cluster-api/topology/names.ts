// The names of a topology's objects. Their suffixes look random, and follow from the Cluster's UID. So a run that is
// repeated, after a crash or on a stale cache, arrives at the same name, and cannot make a second object.

import { createHash } from 'node:crypto';
import { TerminalError } from 'evenkeel';
import type { Cluster } from '../api/cluster.ts';
import { type NewName, newName, randomSuffix, renderName, suffixed } from '../api/machine-naming.ts';

/** `key` tells the Cluster's objects apart. */
export function suffixFor({ metadata }: Cluster, ...key: readonly (string | number)[]): string {
  const bytes = createHash('sha256')
    .update(JSON.stringify([metadata.uid, ...key]))
    .digest();
  let index = 0;
  return randomSuffix(() => (bytes[index++] ?? 0) / 256);
}

/** Whose name it is. An entry of the workers is given with the variable that holds its name. */
export interface Named {
  readonly cluster: string;
  readonly entry?: { readonly variable: 'machineDeployment' | 'machinePool'; readonly name: string } | undefined;
}

/** The name that a class's `naming.template` gives, or the default. Throws if the template fails. */
export function nameFrom(template: string | undefined, { cluster, entry }: Named, random: string): NewName {
  if (template === undefined) return suffixed(entry ? `${cluster}-${entry.name}-` : `${cluster}-`, random);
  const data = { cluster: { name: cluster }, random, ...(entry && { [entry.variable]: { topologyName: entry.name } }) };
  try {
    return newName(renderName(template, data), random);
  } catch (cause) {
    throw new TerminalError(`the naming template of ${entry?.name ?? 'the class'} fails`, { cause });
  }
}
