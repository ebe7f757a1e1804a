// What Cluster API and clusterctl tell a provider through the labels, annotations and owner references of its objects.

import type { Frozen, KubeObject } from 'evenkeel';
import { CLUSTERCTL, LABEL } from '../api/names.ts';

/** The label that holds the name of the Cluster that an object belongs to. */
export const CLUSTER_NAME_LABEL = LABEL.clusterName;

/** The label that every control-plane Machine has. Its value does not matter. */
export const CONTROL_PLANE_LABEL = LABEL.controlPlane;

/** Returns the name of the object's owner of the given kind, or `undefined` until Cluster API has adopted the object. */
export function ownerName(object: Frozen<KubeObject>, kind: 'Cluster' | 'Machine' | 'MachinePool'): string | undefined {
  const { ownerReferences = [] } = object.metadata;
  return ownerReferences.find((owner) => owner.kind === kind && owner.apiVersion.startsWith('cluster.x-k8s.io/'))?.name;
}

/** Returns the name of the object's Cluster, from the owner references or else from the cluster-name label. */
export function clusterNameOf(object: Frozen<KubeObject>): string | undefined {
  return ownerName(object, 'Cluster') ?? object.metadata.labels?.[CLUSTER_NAME_LABEL];
}

/**
 * Whether `clusterctl move` is deleting the object after copying it to another management cluster. The provider must
 * then keep the object's cloud resources, because the copy uses them.
 */
export function isDeletedForMove(object: Frozen<KubeObject>): boolean {
  return object.metadata.annotations?.[CLUSTERCTL.deleteForMove] !== undefined;
}

/** Whether the annotation `cluster.x-k8s.io/managed-by` tells the provider to leave the object to another system. */
export function isExternallyManaged(object: Frozen<KubeObject>): boolean {
  return object.metadata.annotations?.['cluster.x-k8s.io/managed-by'] !== undefined;
}
