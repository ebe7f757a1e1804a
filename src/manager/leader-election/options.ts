import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { isNamespace } from '../../client/kubeconfig/choose.ts';
import { UsageError } from '../../model/errors.ts';
import type { ElectionOptions } from './election.ts';

/** How several replicas of an operator share its work. By default there must be only one. */
export interface ReplicaOptions {
  /** Reconcile only while holding a Lease. The default is false. */
  readonly leaderElect?: boolean;
  /** Share the namespaces among the replicas, in this many shards with a Lease each. The default is one leader for all. */
  readonly shards?: number;
  /** The name of the Lease. The default is the operator's name. */
  readonly leaderElectionId?: string;
  /** Where the Leases are. The default is the Pod's namespace, or the context's. */
  readonly leaderElectionNamespace?: string;
}

const MAX_SHARDS = 256;
const ID = /^[a-z\d](?:[-a-z\d.]{0,198}[a-z\d])?$/;

/** The election that the options ask for, if any. Fails with a `UsageError`. */
export function electionOf(
  options: ReplicaOptions & { readonly namespace?: unknown },
  defaults: { readonly id: string; readonly namespace: string },
): ElectionOptions | undefined {
  const { shards, leaderElect = shards !== undefined, leaderElectionId, leaderElectionNamespace } = options;
  if (typeof leaderElect !== 'boolean') throw new UsageError('"leaderElect" must be true or false');
  if (!leaderElect) {
    if ((shards ?? leaderElectionId ?? leaderElectionNamespace) === undefined) return undefined;
    throw new UsageError(
      '--shards and the --leader-election flags are for --leader-elect; turn that on, or leave them out',
    );
  }
  if (shards !== undefined && !(Number.isInteger(shards) && shards >= 1 && shards <= MAX_SHARDS))
    throw new UsageError(`--shards must be a whole number from 1 to ${MAX_SHARDS}`);
  if (shards !== undefined && options.namespace !== undefined)
    throw new UsageError('--shards shares out all namespaces, and --namespace names some; use --leader-elect');
  const [id, namespace] = [leaderElectionId ?? defaults.id, leaderElectionNamespace ?? defaults.namespace];
  if (!ID.test(id))
    throw new UsageError('--leader-election-id must be up to 200 lower-case letters, digits, dots and dashes');
  if (!isNamespace(namespace)) throw new UsageError('--leader-election-namespace must be the name of a namespace');
  return { id, namespace, shards, identity: `${hostname()}_${randomUUID()}` };
}
