// What is wrong with a spec. While there is an obstacle, the cluster is reported on and not changed.

// oxlint-disable-next-line no-restricted-imports -- The two share their rules for versions.
import { compareVersions, parseVersion } from '../cluster-api/api/version.ts';
import type { EtcdCluster } from './kind.ts';
import { flagsOf } from './manifests.ts';
import { LONGEST_NAME, NOTES } from './names.ts';
import type { Parts } from './parts.ts';
import type { Wish } from './wish.ts';

/** A state, as the Ready condition gives it. */
export interface Notice {
  readonly reason: string;
  readonly message: string;
}

const LARGEST = 7;
/** The first with learners. */
const OLDEST = '3.4.0';
/** Before this patch, 3.5 may keep a promoted learner as a learner, or a removed member, where 3.6 reads them. */
const BEFORE_3_6 = '3.5.26';
/** Beside the flags: these would override them all, close the way that the operator calls by, or split the cluster. */
const SETTINGS = ['config-file', 'enable-grpc-gateway', 'force-new-cluster'];

export function pauseOf({ spec }: EtcdCluster): Notice | undefined {
  return spec.paused ? { reason: 'Paused', message: 'nothing is changed until spec.paused is unset' } : undefined;
}

/** Upstream's Pods and claims have the same owner and names as ours, and no template. */
export function foreignOf({ pods, claims }: Parts): Notice | undefined {
  const all = [...pods, ...claims];
  if (all.length === 0 || all.some(({ template }) => template !== undefined)) return undefined;
  const message = 'another operator has made its members; restore a snapshot into a new cluster';
  return { reason: 'ForeignCluster', message };
}

function reservedFields(cluster: EtcdCluster, wish: Wish): string[] {
  const { labels = {}, annotations = {}, etcdEnv = [] } = cluster.spec.pod ?? {};
  const flags =
    etcdEnv.length > 0 ? flagsOf(cluster, wish, { name: '', isFounder: false, hasClaim: false, peers: [] }) : {};
  const variables = [...Object.keys(flags), ...SETTINGS].map(
    (flag) => `ETCD_${flag.toUpperCase().replaceAll('-', '_')}`,
  );
  const among = (field: string, names: readonly string[], isReserved: (name: string) => boolean) =>
    names.filter(isReserved).map((name) => `${name} in spec.pod.${field}`);
  return [
    ...among('labels', Object.keys(labels), (name) => name === 'app' || name.startsWith('etcd_')),
    ...among('annotations', Object.keys(annotations), (name) => Object.values<string>(NOTES).includes(name)),
    ...among(
      'etcdEnv',
      etcdEnv.map(({ name }) => name),
      (name) => variables.includes(name),
    ),
  ];
}

export function specProblem(cluster: EtcdCluster, wish: Wish, { pods }: Parts): Notice | undefined {
  const { name } = cluster.metadata;
  const { size, version, security } = wish;
  if (name.length > LONGEST_NAME || !/^[a-z][a-z\d-]*$/.test(name)) {
    const message = `the name becomes a Service's and part of host names; choose one that begins with a letter, has no dot, and has ${LONGEST_NAME} characters at most`;
    return { reason: 'InvalidName', message };
  }
  if (size < 1 || size > LARGEST)
    return { reason: 'InvalidSize', message: `spec.size is ${size}; set it to between 1 and ${LARGEST}` };
  if (!parseVersion(version) || version.startsWith('v') || compareVersions(version, OLDEST) < 0)
    return { reason: 'InvalidVersion', message: `spec.version must be a whole version of etcd, ${OLDEST} or later` };
  const reserved = reservedFields(cluster, wish);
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
  // Until it has run, the founder is simply made again.
  if (cluster.status?.phase === 'Creating') return undefined;
  const port = (['peer', 'client'] as const).find((each) => pods.some((pod) => pod.security[each] !== security[each]));
  if (!port) return undefined;
  const message = `TLS cannot be turned ${security[port] ? 'on' : 'off'} for the ${port} port of a running cluster; put spec.TLS back`;
  return { reason: 'TLSChanged', message };
}

/** Whether etcd can go to the target from the versions that its members run. Until the last has moved, it can go back. */
export function skewOf(running: readonly string[], target: string): Notice | undefined {
  const [lowest = target] = running.toSorted(compareVersions);
  const [from, to] = [parseVersion(lowest), parseVersion(target)];
  if (!from || !to) return undefined;
  const skew = (remedy: string) => ({
    reason: 'VersionSkew',
    message: `etcd cannot go from ${lowest} to ${target}; ${remedy}`,
  });
  const ahead = to.minor - from.minor;
  if (to.major !== from.major || ahead < 0)
    return skew(`set spec.version to ${from.major}.${from.minor} or the next minor version`);
  if (ahead > 1) return skew(`upgrade to ${from.major}.${from.minor + 1} first`);
  const isTooEarly = ahead === 1 && lowest.startsWith('3.5.') && compareVersions(lowest, BEFORE_3_6) < 0;
  return isTooEarly ? skew(`upgrade to ${BEFORE_3_6} or a later patch first`) : undefined;
}
