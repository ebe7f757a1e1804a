import type { Frozen, KubeObject } from 'evenkeel';

/** The labels that Cluster API and its providers agree on. */
export const LABEL = {
  clusterName: 'cluster.x-k8s.io/cluster-name',
  controlPlane: 'cluster.x-k8s.io/control-plane',
  controlPlaneName: 'cluster.x-k8s.io/control-plane-name',
  setName: 'cluster.x-k8s.io/set-name',
  deploymentName: 'cluster.x-k8s.io/deployment-name',
  poolName: 'cluster.x-k8s.io/pool-name',
  templateHash: 'machine-template-hash',
  watchFilter: 'cluster.x-k8s.io/watch-filter',
  drain: 'cluster.x-k8s.io/drain',
  interruptible: 'cluster.x-k8s.io/interruptible',
  provider: 'cluster.x-k8s.io/provider',
} as const;

/** The labels and annotations of managed topologies. */
export const TOPOLOGY = {
  owned: 'topology.cluster.x-k8s.io/owned',
  deploymentName: 'topology.cluster.x-k8s.io/deployment-name',
  poolName: 'topology.cluster.x-k8s.io/pool-name',
  deferUpgrade: 'topology.cluster.x-k8s.io/defer-upgrade',
  holdUpgradeSequence: 'topology.cluster.x-k8s.io/hold-upgrade-sequence',
  upgradeConcurrency: 'topology.cluster.x-k8s.io/upgrade-concurrency',
  /** A provider's webhook lets a dry run with this annotation change a template. */
  dryRun: 'topology.cluster.x-k8s.io/dry-run',
  /** On a Cluster that is upgrading: the version that its control plane is to have now. */
  upgradeStep: 'topology.internal.cluster.x-k8s.io/upgrade-step',
  /** The prefix of a Cluster's annotations that keep an upgrade from beginning. */
  beforeUpgrade: 'before-upgrade.hook.cluster.cluster.x-k8s.io',
  pendingHooks: 'runtime.cluster.x-k8s.io/pending-hooks',
  okToDelete: 'runtime.cluster.x-k8s.io/ok-to-delete',
  injectCa: 'runtime.cluster.x-k8s.io/inject-ca-from-secret',
} as const;

/** The labels and annotations of clusterctl. */
export const CLUSTERCTL = {
  /** The label on all that it installs. It is also its API group. */
  installed: 'clusterctl.cluster.x-k8s.io',
  core: 'clusterctl.cluster.x-k8s.io/core',
  move: 'clusterctl.cluster.x-k8s.io/move',
  moveHierarchy: 'clusterctl.cluster.x-k8s.io/move-hierarchy',
  /** A move pauses the Cluster, and then waits until no object has this annotation. */
  blockMove: 'clusterctl.cluster.x-k8s.io/block-move',
  deleteForMove: 'clusterctl.cluster.x-k8s.io/delete-for-move',
} as const;

/** The labels of a ClusterRole by which a provider grants access to core, and to KubeadmControlPlane's controller. */
export const AGGREGATE_TO = [
  'cluster.x-k8s.io/aggregate-to-manager',
  'kubeadm.controlplane.cluster.x-k8s.io/aggregate-to-manager',
] as const;

/** Labels that only this implementation knows. */
export const OWN_LABEL = {
  /** On a CRD whose objects are tied to their management cluster, so that a move is refused. */
  immovable: 'evenkeel/immovable',
} as const;

/** The annotations that Cluster API and its providers agree on. */
export const ANNOTATION = {
  paused: 'cluster.x-k8s.io/paused',
  deleteMachine: 'cluster.x-k8s.io/delete-machine',
  remediateMachine: 'cluster.x-k8s.io/remediate-machine',
  skipRemediation: 'cluster.x-k8s.io/skip-remediation',
  excludeDrain: 'machine.cluster.x-k8s.io/exclude-node-draining',
  excludeVolumeWait: 'machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach',
  certificatesExpiry: 'machine.cluster.x-k8s.io/certificates-expiry',
  clonedFromName: 'cluster.x-k8s.io/cloned-from-name',
  clonedFromGroupKind: 'cluster.x-k8s.io/cloned-from-groupkind',
  clusterName: 'cluster.x-k8s.io/cluster-name',
  clusterNamespace: 'cluster.x-k8s.io/cluster-namespace',
  machine: 'cluster.x-k8s.io/machine',
  ownerKind: 'cluster.x-k8s.io/owner-kind',
  ownerName: 'cluster.x-k8s.io/owner-name',
  labelsFromMachine: 'cluster.x-k8s.io/labels-from-machine',
  annotationsFromMachine: 'cluster.x-k8s.io/annotations-from-machine',
  taintsFromMachine: 'cluster.x-k8s.io/taints-from-machine',
  revision: 'machinedeployment.clusters.x-k8s.io/revision',
  revisionHistory: 'machinedeployment.clusters.x-k8s.io/revision-history',
  desiredReplicas: 'machinedeployment.clusters.x-k8s.io/desired-replicas',
  maxReplicas: 'machinedeployment.clusters.x-k8s.io/max-replicas',
  disableMachineCreate: 'cluster.x-k8s.io/disable-machine-create',
  skipPreflight: 'machineset.cluster.x-k8s.io/skip-preflight-checks',
  autoscalerMin: 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size',
  autoscalerMax: 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size',
  replicasManagedBy: 'cluster.x-k8s.io/replicas-managed-by',
  skipCoreDns: 'controlplane.cluster.x-k8s.io/skip-coredns',
  skipKubeProxy: 'controlplane.cluster.x-k8s.io/skip-kube-proxy',
  remediationInProgress: 'controlplane.cluster.x-k8s.io/remediation-in-progress',
  remediationFor: 'controlplane.cluster.x-k8s.io/remediation-for',
} as const;

/** Annotations that only this implementation writes. */
export const OWN_ANNOTATION = {
  /** On a MachineSet or a control-plane Machine: the `rollout.after` that had passed when it was made. */
  rolloutAfter: 'evenkeel/rollout-after',
  /** On a Machine or MachinePool: when deleting a Node first failed. */
  nodeDeletionFailing: 'evenkeel/node-deletion-failing-since',
  /** On a Cluster with a topology: the kinds of its templates and of its pools' objects, so that unused ones are found. */
  templateKinds: 'evenkeel/template-kinds',
  /** On a topology's template: a hash of its spec together with the spec from which the server's defaults made it. */
  templateHash: 'evenkeel/template-hash',
  /** On a ClusterResourceSetBinding: why each set is not applied. */
  addOnProblems: 'evenkeel/add-on-problems',
  /** On an object that is read at an older version: the fields that could not be converted. It is never stored. */
  conversionProblems: 'evenkeel/conversion-problems',
  /** On an infrastructure machine, from its provider: where its etcd is reached without a port-forward. */
  etcdEndpoint: 'evenkeel/etcd-endpoint',
  /** On the Deployment or DaemonSet of an add-on: its image before the last change. */
  previousImage: 'evenkeel/previous-image',
} as const;

/** The prefixes of the annotations that hold a Machine's deletion. */
export const HOOK = {
  preDrain: 'pre-drain.delete.hook.machine.cluster.x-k8s.io',
  preTerminate: 'pre-terminate.delete.hook.machine.cluster.x-k8s.io',
} as const;

/** The hook that keeps a control-plane Machine's host running until its etcd member has been removed. */
export const KUBEADM_HOOK = `${HOOK.preTerminate}/kcp-cleanup`;

export const FINALIZER = {
  cluster: 'cluster.cluster.x-k8s.io',
  machine: 'machine.cluster.x-k8s.io',
  machineSet: 'cluster.x-k8s.io/machineset',
  machineDeployment: 'cluster.x-k8s.io/machinedeployment',
  machinePool: 'machinepool.cluster.x-k8s.io',
  resourceSet: 'addons.cluster.x-k8s.io',
  controlPlane: 'kubeadm.controlplane.cluster.x-k8s.io',
} as const;

/** The type of the Secrets that are generated. */
export const SECRET_TYPE = 'cluster.x-k8s.io/secret';

export const TAINT = {
  uninitialized: { key: 'node.cluster.x-k8s.io/uninitialized', effect: 'NoSchedule' },
  outdated: { key: 'node.cluster.x-k8s.io/outdated-revision', effect: 'PreferNoSchedule' },
} as const;

/** What is checked of the control plane before a MachineSet makes a Machine. */
export const PREFLIGHT_CHECKS = [
  'ControlPlaneIsStable',
  'KubernetesVersionSkew',
  'KubeadmVersionSkew',
  'ControlPlaneVersionSkew',
] as const;
export type PreflightCheck = (typeof PREFLIGHT_CHECKS)[number];

/** The checks that an object's annotation turns off. */
export function skippedChecks(annotations: Readonly<Record<string, string>> | undefined): string[] {
  const names = annotations?.[ANNOTATION.skipPreflight]?.split(',').map((name) => name.trim()) ?? [];
  return names.flatMap((name) => (name === 'All' ? PREFLIGHT_CHECKS : name || []));
}

/** A child gets its owner's watch filter unless the template names one. Otherwise the operator could not see it. */
export function watchFilterOf({ metadata }: Frozen<KubeObject>): Record<string, string> {
  const value = metadata.labels?.[LABEL.watchFilter];
  return value === undefined ? {} : { [LABEL.watchFilter]: value };
}

export function isLabelValue(text: string): boolean {
  return /^(?:[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?)?$/.test(text);
}

/** The 32-bit FNV-1a hash. */
function fnv(text: string): number {
  return Buffer.from(text).reduce((hash, byte) => Math.imul(hash ^ byte, 0x01_00_01_93), 0x81_1c_9d_c5) >>> 0;
}

/** Returns a name as a label value. A name that is too long for a label is hashed, as upstream does. */
export function labelValueOf(name: string): string {
  if (isLabelValue(name)) return name;
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(fnv(name));
  return `hash_${bytes.toString('base64url')}_z`;
}

/** Whether it can be the key of a label or of a taint: a name, with an optional DNS prefix. */
export function isLabelKey(key: string): boolean {
  return /^(?:[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?$/.test(key);
}

/**
 * How the label `machine-template-hash` begins on the sets that the MachineDeployment with this UID creates. After a
 * move or a restore, the deployment has another UID.
 */
export function makerPrefix(uid: string): string {
  return `${uid}-`;
}
