// These names are spelled out here, and not imported, so that the tests hold the operator to them.

export const CLUSTER_NAME = 'cluster.x-k8s.io/cluster-name';
export const POOL_NAME = 'cluster.x-k8s.io/pool-name';
export const REVISION = 'machinedeployment.clusters.x-k8s.io/revision';
export const UNINITIALIZED = { key: 'node.cluster.x-k8s.io/uninitialized', effect: 'NoSchedule' };
export const OUTDATED = { key: 'node.cluster.x-k8s.io/outdated-revision', effect: 'PreferNoSchedule' };

/** An object's conditions by type, each as `Status/Reason`. */
export function conditionsOf(object) {
  const all = object.status?.conditions ?? [];
  return Object.fromEntries(all.map(({ type, status, reason }) => [type, `${status}/${reason}`]));
}

export function conditionOf(object, wanted) {
  return object.status?.conditions?.find(({ type }) => type === wanted);
}

/** Each owner as `Kind/name`, and its controller as `controller Kind/name`. */
export function ownersOf({ metadata }) {
  const all = metadata.ownerReferences ?? [];
  return all.map(({ kind, name, controller }) => `${controller ? 'controller ' : ''}${kind}/${name}`).sort();
}

export function ownerOf({ metadata }, wanted) {
  return metadata.ownerReferences?.find(({ kind }) => kind === wanted)?.name;
}

export function nameOf({ metadata }) {
  return metadata.name;
}

export function isDeleting({ metadata }) {
  return metadata.deletionTimestamp !== undefined;
}

/** The counters of a status in which all Machines are well. */
export function allWell(replicas) {
  return { replicas, readyReplicas: replicas, availableReplicas: replicas, upToDateReplicas: replicas };
}

/** A time as Kubernetes writes it. */
export function timestamp(time) {
  return new Date(time).toISOString().replace(/\.\d+/, '');
}
