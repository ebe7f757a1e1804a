import type { Cluster } from '../../cache/cluster.ts';
import { type Address, DEFAULT_KEY, isSecretKey } from '../../fleet/address.ts';
import type { Link } from '../../fleet/connection.ts';
import type { ClusterHealth } from '../../fleet/health.ts';
import { UsageError } from '../../model/errors.ts';
import { member } from '../../model/json.ts';
import { checkSegment } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { ClusterClient } from './cluster-client.ts';
import type { ClusterHandle } from './context.ts';

import type { ClusterRef } from './options.ts';
import { type RunInputs, CallScope } from './call-scope.ts';

/** Validates the argument of `ctx.cluster`, and fills in its defaults. */
export function addressOf(ref: ClusterRef, { object, targetCluster }: RunInputs): Address {
  const context = member(ref, 'context');
  checkOptions('ctx.cluster', ref ?? null, context === undefined ? ['secret', 'key', 'namespace'] : ['context']);
  if (typeof context === 'string' && context !== '') return { context };
  if (!('secret' in ref))
    throw new UsageError('ctx.cluster takes the name of a Secret as "secret", or that of a context as "context"');
  const { secret, key = DEFAULT_KEY, namespace = targetCluster.address?.namespace ?? object.metadata.namespace } = ref;
  if (namespace === undefined)
    throw new UsageError(`give the namespace of the Secret, for a ${object.kind} has none to default to`);
  checkSegment('name of the Secret', secret);
  checkSegment('namespace', namespace);
  if (!isSecretKey(key)) throw new UsageError('the "key" of ctx.cluster must be a key of a Secret, such as value');
  return { secret, namespace, key };
}

/**
 * One run's calls to another cluster. They all use the same connection, so if the kubeconfig changes during the run,
 * the run cannot read from the old cluster and write to the new one.
 */
class RemoteSession {
  readonly #inputs: RunInputs;
  readonly #address: Address;
  #cluster: Cluster | undefined;

  constructor(inputs: RunInputs, address: Address) {
    this.#inputs = inputs;
    this.#address = address;
  }

  perform<T>(work: (scope: CallScope) => Promise<T>): Promise<T> {
    const { run } = this.#inputs;
    return run.call('work', async () => {
      const link = await this.#link();
      if (link.is === 'blocked') throw link.waiting;
      const cluster = (this.#cluster ??= link.cluster);
      cluster.requireOpen();
      run.throwIfRefused('work');
      return run.cancellable('remote', (signal) =>
        work(new CallScope(this.#inputs, cluster, { namespace: 'default', signal })),
      );
    });
  }

  health(): Promise<ClusterHealth> {
    const { run, deps } = this.#inputs;
    return run.call('work', async () => {
      const remote = deps.fleet.remoteCluster(this.#address);
      return Object.freeze(remote.monitor(await this.#link(), run));
    });
  }

  async #link(): Promise<Link> {
    const { run, deps } = this.#inputs;
    const remote = deps.fleet.remoteCluster(this.#address);
    const link = await run.interruptible(remote.link(run));
    if (link.is === 'blocked' && link.cause === 'no-secret') {
      run.observations.addAbsenceCheck(remote, () => remote.lacksSecret(run));
    }
    return link;
  }
}

export function createHandle(inputs: RunInputs, address: Address): ClusterHandle {
  const session = new RemoteSession(inputs, address);
  const own: Pick<ClusterHandle, 'health'> = { health: () => session.health() };
  return Object.assign(new ClusterClient((work) => session.perform(work)), own) as ClusterHandle;
}
