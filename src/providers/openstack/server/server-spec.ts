import type { NetworkStatus } from '../api/cluster.ts';
import type { MachineSpec, PortSpec, Resolved } from '../api/machine.ts';

export type NamedPort = PortSpec & { readonly name: string };

/** What the status records while a server is created. If it is lost, all of it can be looked up again. */
export interface ServerRecord {
  readonly resolved?: Resolved;
  readonly resources?: { readonly ports?: readonly { readonly id: string }[] };
}

/** A machine's server or the bastion, whether it exists or not. This is enough to find all its parts. */
export interface ServerSpec {
  readonly name: string;
  readonly spec: MachineSpec;
  /** Where that spec is, for messages. */
  readonly path: string;
  readonly zone?: string;
  readonly record: ServerRecord;
  /** Merges a change of the record into the status at once. */
  readonly save: (record: ServerRecord) => Promise<unknown>;
  /** The server that the provider ID or the status names. */
  readonly knownId: string | undefined;
  /** The cluster's network. */
  readonly network: NetworkStatus | undefined;
}

/**
 * The resolved ports in the status, or the spec's if there are none yet. Later edits of the spec do not change resolved
 * ports.
 */
export function knownPortsOf(serverSpec: ServerSpec): readonly Pick<NamedPort, 'name' | 'description' | 'trunk'>[] {
  return serverSpec.record.resolved?.ports ?? portsOf(serverSpec);
}

/** The ports that a server is to have, in order, each with its name. */
export function portsOf({ name, spec }: ServerSpec): NamedPort[] {
  const ports: readonly PortSpec[] = spec.ports?.length ? spec.ports : [{}];
  return ports.map((port, index) => ({ ...port, name: `${name}-${port.nameSuffix || index}` }));
}

export function isOnClusterNetwork({ network, fixedIPs }: PortSpec): boolean {
  return !network && !fixedIPs?.some(({ subnet }) => subnet);
}

export function distinct(...lists: (readonly string[] | undefined)[]): string[] {
  return [...new Set(lists.flatMap((list) => list ?? []))];
}
