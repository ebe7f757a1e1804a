import type { Cluster } from '../cache/cluster.ts';
import type { Reader } from '../cache/tracking.ts';
import { clusterName, type SecretAddress } from '../fleet/address.ts';
import type { Services } from './services.ts';

/** The cluster whose objects a controller reconciles, whichever connection it has at the moment. */
export interface Site {
  /** There is neither for our own cluster. */
  readonly name?: string;
  readonly address?: SecretAddress;
  /** A tracked read. It throws `Waiting` if there is no valid kubeconfig. */
  connect(reader: Reader): Promise<Cluster>;
}

export function homeTarget({ home }: Services): Site {
  return { connect: () => Promise.resolve(home) };
}

export function remoteTarget({ fleet }: Services, address: SecretAddress): Site {
  return {
    name: clusterName(address),
    address: Object.freeze(address),
    connect: (reader) => fleet.member(address).connect(reader),
  };
}
