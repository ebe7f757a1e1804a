// Installing CRDs is most of the work of starting a test cluster, and an operator's tests all install the same ones.

import type { Random } from '../../../model/clock.ts';
import type { ClusterOptions, SimulatedCluster } from '../../clusters/simulated-cluster.ts';

interface Defined {
  readonly cluster: SimulatedCluster;
  /** How many random numbers it took. */
  readonly draws: number;
  readonly warnings: readonly string[];
}

const MOST = 8;
/** The oldest comes first. */
const DEFINED = new Map<string, Defined>();

/**
 * Returns a copy of the cluster that `define` makes, which is called only if `key` is new. The key must hold all that
 * the cluster depends on. It cannot have webhooks or conversions, since its copies would share them.
 */
export function definedCluster(
  key: string,
  options: ClusterOptions,
  define: (options: ClusterOptions) => SimulatedCluster,
): SimulatedCluster {
  let defined = DEFINED.get(key);
  if (defined) for (let drawn = 0; drawn < defined.draws; drawn++) options.random();
  else {
    let draws = 0;
    const warnings: string[] = [];
    const random: Random = () => (draws++, options.random());
    const cluster = define({ ...options, random, warn: (message) => void warnings.push(message) });
    defined = { cluster, draws, warnings };
  }
  DEFINED.delete(key);
  DEFINED.set(key, defined);
  for (const oldest of [...DEFINED.keys()].slice(0, -MOST)) DEFINED.delete(oldest);
  for (const warning of defined.warnings) options.warn?.(warning);
  return defined.cluster.copy(options);
}
