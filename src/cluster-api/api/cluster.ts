import { isIPv6 } from 'node:net';
import { defineResource, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { conditionColumn, PAUSED_COLUMN, PHASE_COLUMN } from './columns.ts';
import { CORE, counters, gates, observed, reference } from './parts.ts';
import { count, fields, keyedBy, optional, text, textMap } from './schema.ts';
import { topology } from './topology.ts';

const port = z.int32().min(1).max(65_535);
const ranges = fields({ cidrBlocks: z.array(text) });
const group = optional({ desiredReplicas: count, ...counters, upgradePlan: z.array(fields({ version: text })) });

/** A Kubernetes cluster, with the provider's objects that make it. */
export const Cluster = defineResource({
  ...CORE,
  kind: 'Cluster',
  shortNames: ['cl'],
  spec: optional({
    paused: z.boolean(),
    clusterNetwork: optional({ apiServerPort: port, pods: ranges, services: ranges, serviceDomain: text }),
    controlPlaneEndpoint: optional({ host: text, port }),
    controlPlaneRef: reference,
    infrastructureRef: reference,
    availabilityGates: gates,
    topology,
  }),
  status: optional({
    ...observed,
    phase: z.enum(['Pending', 'Provisioning', 'Provisioned', 'Deleting', 'Failed', 'Unknown']),
    initialization: optional({ infrastructureProvisioned: z.boolean(), controlPlaneInitialized: z.boolean() }),
    failureDomains: keyedBy('name', fields({ name: text }, { controlPlane: z.boolean(), attributes: textMap })),
    controlPlane: group,
    workers: group,
  }),
  columns: [
    { name: 'ClusterClass', jsonPath: '.spec.topology.classRef.name' },
    conditionColumn('Available'),
    { name: 'CP Desired', jsonPath: '.status.controlPlane.desiredReplicas' },
    { name: 'CP Available', jsonPath: '.status.controlPlane.availableReplicas' },
    { name: 'CP Up-to-date', jsonPath: '.status.controlPlane.upToDateReplicas' },
    { name: 'W Desired', jsonPath: '.status.workers.desiredReplicas' },
    { name: 'W Available', jsonPath: '.status.workers.availableReplicas' },
    { name: 'W Up-to-date', jsonPath: '.status.workers.upToDateReplicas' },
    PAUSED_COLUMN,
    PHASE_COLUMN,
    { name: 'Version', jsonPath: '.spec.topology.version' },
  ],
});
export type Cluster = ObjectOf<typeof Cluster>;

/** The `controlPlaneEndpoint` of a Cluster or of a provider's object, once it has both a host and a port. */
export function endpointOf({ spec }: { readonly spec?: Pick<Cluster['spec'], 'controlPlaneEndpoint'> }) {
  const { host, port } = spec?.controlPlaneEndpoint ?? {};
  return host && port ? { host, port } : undefined;
}

/** An endpoint as `host:port`, with an IPv6 address in brackets. */
export function hostAndPort({ host, port }: { readonly host: string; readonly port: number }): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
