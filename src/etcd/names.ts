// What the parts of a cluster are called, and where its members are.

import { createHash } from 'node:crypto';
import type { Random } from 'evenkeel';
import type { EtcdMember } from '../etcd-client/index.ts';
import type { EtcdCluster } from './kind.ts';

export const PORTS = { client: 2379, peer: 2380, metrics: 2381 };

/** The annotations of Pods. A claim has the template too. */
export const ANNOTATION = {
  version: 'etcd.version',
  /** The image that was asked for. Admission may put a mirror's in its place. */
  image: 'evenkeel/image',
  template: 'evenkeel/template',
  state: 'evenkeel/cluster-state',
} as const;

/** The label of a Pod that says `voter` or `learner`. A learner refuses clients, so their Service selects by it. */
export const ROLE = 'etcd_role';

/** On an EtcdCluster, `'true'` lets members start again from their claims while there is no quorum. */
export const REVIVE = 'evenkeel/restart-from-volumes';

const SUFFIX = 10;
/** A member's name is a host name, of 63 characters at most. */
export const LONGEST_NAME = 63 - SUFFIX - 1;

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, SUFFIX);
}

export function labelsOf({ metadata }: EtcdCluster): Record<string, string> {
  return { app: 'etcd', etcd_cluster: metadata.name };
}

export function clientServiceOf({ metadata }: EtcdCluster): string {
  return `${metadata.name}-client`;
}

/** The first member's name is derived from the cluster's UID, so that a retry cannot create a second first member. */
export function firstMemberName({ metadata }: EtcdCluster): string {
  return `${metadata.name}-${digest(metadata.uid)}`;
}

/** No name is used twice, for DNS may still hold the old address. */
export function newMemberOf({ metadata }: EtcdCluster, random: Random): string {
  return `${metadata.name}-${digest(`${metadata.uid} ${random()}`)}`;
}

export function hostOf({ metadata }: EtcdCluster, member: string): string {
  return `${member}.${metadata.name}.${metadata.namespace}.svc`;
}

export function urlOf(host: string, port: keyof typeof PORTS, isSecure: boolean): string {
  return `${isSecure ? 'https' : 'http'}://${host}:${PORTS[port]}`;
}

/**
 * Returns the name of a member's Pod, or undefined if the member is not ours. The client URL is preferred, because
 * users can change the peer URL. A member that never started has only a peer URL.
 */
export function podOfMember(cluster: EtcdCluster, { clientUrls, peerUrls }: EtcdMember): string | undefined {
  const [, host, name = ''] = /^https?:\/\/(([a-z\d-]+)\.[^:]+):\d+$/.exec(clientUrls[0] ?? peerUrls[0] ?? '') ?? [];
  return host === hostOf(cluster, name) ? name : undefined;
}
