import { type Context, type Manifest, secretText, Waiting } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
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

/** What a new server must run at its first boot to become a Node. */
export interface BootstrapData {
  /** The user data. It is bytes, because it may be compressed. It holds secrets, so never log it. */
  readonly value: Buffer;
  /** Such as `cloud-config` or `ignition`. The default is `cloud-config`. */
  readonly format: string;
}

const WAITING = { reason: 'WaitingForBootstrapData' };

/**
 * Reads the Secret that a Machine names in `spec.bootstrap.dataSecretName`. Parks the key, with the reason
 * `WaitingForBootstrapData`, until there is a name and the Secret has the key `value`. An empty name means that the
 * Machine needs no data, and `value` is then empty.
 */
export async function needBootstrapData(dataSecretName: string | undefined, ctx: Context): Promise<BootstrapData> {
  if (dataSecretName === undefined) throw new Waiting('the Machine has no bootstrap data yet', WAITING);
  const secret = dataSecretName
    ? await ctx.get(Secret, dataSecretName, { select: ({ data }) => ({ data }) })
    : { data: { value: '' } };
  const value = secret?.data?.value;
  if (value === undefined) throw new Waiting(`there is no Secret ${dataSecretName} with the key value`, WAITING);
  return { value: Buffer.from(value, 'base64'), format: secretText(secret, 'format') ?? 'cloud-config' };
}
