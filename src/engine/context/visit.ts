import type { Cluster } from '../../cache/cluster.ts';
import { type Address, DEFAULT_KEY, isSecretKey } from '../../fleet/address.ts';
import type { Link } from '../../fleet/connection.ts';
import type { ClusterHealth } from '../../fleet/health.ts';
import { UsageError } from '../../model/errors.ts';
import { member } from '../../model/json.ts';
import { checkSegment } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { Access } from './access.ts';
import type { ClusterHandle } from './context.ts';
import { portForward } from './forwarding.ts';
import type { ClusterRef } from './options.ts';
import { type Assignment, Scope } from './scope.ts';

/** What a reconciler's reference to a cluster means. */
export function addressOf(ref: ClusterRef, { object, site }: Assignment): Address {
  const context = member(ref, 'context');
  checkOptions('ctx.cluster', ref ?? null, context === undefined ? ['secret', 'key', 'namespace'] : ['context']);
  if (typeof context === 'string' && context !== '') return { context };
  if (!('secret' in ref))
    throw new UsageError('ctx.cluster takes the name of a Secret as "secret", or that of a context as "context"');
  const { secret, key = DEFAULT_KEY, namespace = site.address?.namespace ?? object.metadata.namespace } = ref;
  if (namespace === undefined)
    throw new UsageError(`give the namespace of the Secret, for a ${object.kind} has none to default to`);
  checkSegment('name of the Secret', secret);
  checkSegment('namespace', namespace);
  if (!isSecretKey(key)) throw new UsageError('the "key" of ctx.cluster must be a key of a Secret, such as value');
  return { secret, namespace, key };
}

/** One run's use of another cluster. It keeps to one connection, so that it never reads one cluster and writes to its successor. */
class Visit {
  readonly #assignment: Assignment;
  readonly #address: Address;
  #cluster: Cluster | undefined;

  constructor(assignment: Assignment, address: Address) {
    this.#assignment = assignment;
    this.#address = address;
  }

  perform<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    const { run } = this.#assignment;
    return run.call('work', async () => {
      const link = await this.#link();
      if (link.is === 'blocked') throw link.waiting;
      const cluster = (this.#cluster ??= link.cluster);
      cluster.requireOpen();
      run.permit('work');
      return run.abandonable('abroad', (signal) =>
        work(new Scope(this.#assignment, cluster, { namespace: 'default', signal })),
      );
    });
  }

  health(): Promise<ClusterHealth> {
    const { run, services } = this.#assignment;
    return run.call('work', async () => {
      const remote = services.fleet.member(this.#address);
      return Object.freeze(remote.monitor(await this.#link(), run));
    });
  }

  async #link(): Promise<Link> {
    const { run, services } = this.#assignment;
    const remote = services.fleet.member(this.#address);
    const link = await run.interruptible(remote.link(run));
    if (link.is === 'blocked' && link.cause === 'no-secret') {
      run.observations.addAbsenceCheck(remote, () => remote.lacksSecret(run));
    }
    return link;
  }
}

export function createHandle(assignment: Assignment, address: Address): ClusterHandle {
  const visit = new Visit(assignment, address);
  const own: Pick<ClusterHandle, 'health' | 'portForward'> = {
    health: () => visit.health(),
    portForward: (to, use) => visit.perform((scope) => portForward(scope, to, use)),
  };
  return Object.assign(new Access((work) => visit.perform(work)), own) as ClusterHandle;
}
