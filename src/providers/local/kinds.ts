import { defineResource, type ObjectOf } from 'evenkeel';
import { contractSchemas, providerApi, READY_COLUMNS } from 'evenkeel/cluster-api/provider';
import { z } from 'zod';
import { OWN_LABEL } from '../../cluster-api/api/names.ts';
import { count, text } from '../../cluster-api/api/schema.ts';

const { endpoint, failureDomains, initialization } = contractSchemas;
const API = providerApi('infrastructure.cluster.x-k8s.io/v1alpha1');

const clusterSpec = z
  .object({
    controlPlaneEndpoint: endpoint.describe('An address in 127.0.0.0/8. The default is one of its own, with port 6443'),
    failureDomains,
  })
  .partial();

/** The infrastructure of a Cluster: one process that passes connections on to its API servers. */
export const LocalCluster = defineResource({
  ...API,
  // Its processes and files would be removed as soon as the object had left.
  labels: { ...API.labels, [OWN_LABEL.immovable]: '' },
  kind: 'LocalCluster',
  spec: clusterSpec,
  status: z.object({ initialization, failureDomains, folder: text, pid: count }),
  columns: [...READY_COLUMNS, { name: 'Host', jsonPath: '.spec.controlPlaneEndpoint.host' }],
});
export type LocalCluster = ObjectOf<typeof LocalCluster>;

/** What a ClusterClass makes its LocalClusters from. */
export const LocalClusterTemplate = defineResource({
  ...API,
  kind: 'LocalClusterTemplate',
  spec: contractSchemas.template(clusterSpec),
});
export type LocalClusterTemplate = ObjectOf<typeof LocalClusterTemplate>;

const hostSpec = z.object({
  realWorker: z
    .boolean()
    .optional()
    .describe('A worker is a kubelet with containerd, and no stand-in. That needs root'),
});

/** The host of a Machine: the processes of a control-plane member or a worker, or a stand-in for a worker. */
export const LocalMachine = defineResource({
  ...API,
  kind: 'LocalMachine',
  spec: hostSpec.extend({ providerID: text.optional() }),
  status: contractSchemas.machineStatus.extend({
    standIn: z.boolean().describe('It is a Node and no process'),
    folder: text.describe('Where its files and logs are'),
    apiServer: endpoint,
    processes: z.array(z.object({ name: text, pid: count.optional(), ready: z.boolean(), restarts: count })),
  }),
  columns: [...READY_COLUMNS, { name: 'Stand-in', jsonPath: '.status.standIn' }],
});
export type LocalMachine = ObjectOf<typeof LocalMachine>;

/** What a control plane or a MachineSet makes its LocalMachines from. */
export const LocalMachineTemplate = defineResource({
  ...API,
  kind: 'LocalMachineTemplate',
  spec: contractSchemas.template(hostSpec),
});
export type LocalMachineTemplate = ObjectOf<typeof LocalMachineTemplate>;
