// Reasons not to change a cluster, such as an invalid spec. Its status is still updated.

import semver from 'semver';
import type { EtcdCluster } from './kind.ts';
import { flagsOf } from './manifests.ts';
import { LONGEST_NAME, ANNOTATION } from './names.ts';
import type { Children } from './children.ts';
import type { DesiredState } from './desired-state.ts';

/** The reason and the message of the Ready condition. */
export interface ReadyState {
  readonly reason: string;
  readonly message: string;
}

const LARGEST = 7;
/** The first version of etcd that has learners. */
const OLDEST = '3.4.0';
/** Before this patch, 3.5 may keep a promoted learner as a learner, or a removed member, where 3.6 reads them. */
const BEFORE_3_6 = '3.5.26';
/**
 * Settings that users may not set, besides our own flags. They would override all flags, or split the cluster.
 */
const SETTINGS = ['config-file', 'force-new-cluster'];

export function pausedState({ spec }: EtcdCluster): ReadyState | undefined {
  return spec.paused ? { reason: 'Paused', message: 'nothing is changed until spec.paused is unset' } : undefined;
}

/**
 * Detects members that the CoreOS operator created. They have the same owner and names as ours, but lack our template
 * annotation.
 */
export function foreignMembersProblem({ pods, claims }: Children): ReadyState | undefined {
  const all = [...pods, ...claims];
  if (all.length === 0 || all.some(({ template }) => template !== undefined)) return undefined;
  const message = 'another operator has made its members; restore a snapshot into a new cluster';
  return { reason: 'ForeignCluster', message };
}

function reservedFields(cluster: EtcdCluster, desired: DesiredState): string[] {
  const { labels = {}, annotations = {}, etcdEnv = [] } = cluster.spec.pod ?? {};
  const flags =
    etcdEnv.length > 0 ? flagsOf(cluster, desired, { name: '', isFirstMember: false, hasClaim: false, peers: [] }) : {};
  const variables = [...Object.keys(flags), ...SETTINGS].map(
    (flag) => `ETCD_${flag.toUpperCase().replaceAll('-', '_')}`,
  );
  const among = (field: string, names: readonly string[], isReserved: (name: string) => boolean) =>
    names.filter(isReserved).map((name) => `${name} in spec.pod.${field}`);
  return [
    ...among('labels', Object.keys(labels), (name) => name === 'app' || name.startsWith('etcd_')),
    ...among('annotations', Object.keys(annotations), (name) => Object.values<string>(ANNOTATION).includes(name)),
    ...among(
      'etcdEnv',
      etcdEnv.map(({ name }) => name),
      (name) => variables.includes(name),
    ),
  ];
}

export function specProblem(cluster: EtcdCluster, desired: DesiredState, { pods }: Children): ReadyState | undefined {
  const { name } = cluster.metadata;
  const { size, version, security } = desired;
  if (name.length > LONGEST_NAME || !/^[a-z][a-z\d-]*$/.test(name)) {
    const message = `the name becomes a Service's and part of host names; choose one that begins with a letter, has no dot, and has ${LONGEST_NAME} characters at most`;
    return { reason: 'InvalidName', message };
  }
  if (size < 1 || size > LARGEST)
    return { reason: 'InvalidSize', message: `spec.size is ${size}; set it to between 1 and ${LARGEST}` };
  if (!/^\d\S*$/.test(version) || !semver.valid(version) || semver.lt(version, OLDEST))
    return { reason: 'InvalidVersion', message: `spec.version must be a whole version of etcd, ${OLDEST} or later` };
  const reserved = reservedFields(cluster, desired);
  if (reserved.length > 0)
    return { reason: 'ReservedField', message: `remove ${reserved.join(', ')}, which the operator must control` };
  const { TLS } = cluster.spec;
  if (security.client !== (TLS?.static?.operatorSecret !== undefined))
    return {
      reason: 'InvalidTLS',
      message: 'spec.TLS.static needs both member.serverSecret and operatorSecret, or neither',
    };
  if (TLS && !security.peer && !security.client)
    return { reason: 'InvalidTLS', message: 'spec.TLS names no Secret; name them in spec.TLS.static, or remove it' };
  // While the cluster is being created, a change of TLS just recreates the first member.
  if (cluster.status?.phase === 'Creating') return undefined;
  const port = (['peer', 'client'] as const).find((each) => pods.some((pod) => pod.security[each] !== security[each]));
  if (!port) return undefined;
  const message = `TLS cannot be turned ${security[port] ? 'on' : 'off'} for the ${port} port of a running cluster; put spec.TLS back`;
  return { reason: 'TLSChanged', message };
}

/**
 * Returns a problem if etcd cannot move from the running versions to the target. A rollback is possible until the last
 * member is upgraded.
 */
export function versionSkewProblem(running: readonly string[], target: string): ReadyState | undefined {
  const [lowest = target] = semver.sort(running.filter((version) => semver.valid(version)));
  const [from, to] = [semver.parse(lowest), semver.parse(target)];
  if (!from || !to) return undefined;
  const skew = (remedy: string) => ({
    reason: 'VersionSkew',
    message: `etcd cannot go from ${lowest} to ${target}; ${remedy}`,
  });
  const ahead = to.minor - from.minor;
  if (to.major !== from.major || ahead < 0)
    return skew(`set spec.version to ${from.major}.${from.minor} or the next minor version`);
  if (ahead > 1) return skew(`upgrade to ${from.major}.${from.minor + 1} first`);
  const isTooEarly = ahead === 1 && lowest.startsWith('3.5.') && semver.lt(lowest, BEFORE_3_6);
  return isTooEarly ? skew(`upgrade to ${BEFORE_3_6} or a later patch first`) : undefined;
}
