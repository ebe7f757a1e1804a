import type { Cluster } from '../cache/cluster.ts';
import type { Reader } from '../cache/tracking.ts';
import { clusterName, type SecretAddress } from '../fleet/address.ts';
import type { Services } from './services.ts';

/** The cluster whose objects a controller reconciles. Its connection may be replaced over time. */
export interface TargetCluster {
  /** The name and the address are undefined for our own cluster. */
  readonly name?: string;
  readonly address?: SecretAddress;
  /** A tracked read. It throws `Waiting` if there is no valid kubeconfig. */
  connect(reader: Reader): Promise<Cluster>;
}

export function homeTarget({ home }: Services): TargetCluster {
  return { connect: () => Promise.resolve(home) };
}

export function remoteTarget({ fleet }: Services, address: SecretAddress): TargetCluster {
  return {
    name: clusterName(address),
    address: Object.freeze(address),
    connect: (reader) => fleet.remoteCluster(address).connect(reader),
  };
}
