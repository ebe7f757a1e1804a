import type { Manifest } from 'evenkeel';
import type { Secret } from 'evenkeel/kinds';
import { SECRET_TYPE } from '../api/names.ts';
import { CLUSTER_NAME_LABEL } from './metadata.ts';

/** Returns the name of the Secret that holds a Cluster's kubeconfig, for `ctx.cluster({ secret })`. */
export function kubeconfigSecretName(clusterName: string): string {
  return `${clusterName}-kubeconfig`;
}

/** Returns a Secret for `ctx.apply`, with the type and the label that Cluster API expects of a kubeconfig or of bootstrap data. */
export function clusterSecret(clusterName: string, name: string, stringData: Record<string, string>): Manifest<Secret> {
  return { metadata: { name, labels: { [CLUSTER_NAME_LABEL]: clusterName } }, type: SECRET_TYPE, stringData };
}
