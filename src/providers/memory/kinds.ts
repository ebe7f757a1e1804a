import { defineResource, type Frozen, type ObjectOf } from 'evenkeel';
import { contractSchemas, providerApi, READY_COLUMNS } from 'evenkeel/cluster-api/provider';
import { z } from 'zod';
import { count, text } from '../../cluster-api/api/schema.ts';

const { endpoint, failureDomains, initialization } = contractSchemas;

const nodeReady = z.enum(['True', 'False', 'Unknown']).describe("The Node's Ready condition. The default is True");

const behaviour = z
  .object({
    provisionSeconds: count.describe('How long after its creation it is provisioned, at the earliest'),
    deleteSeconds: count.describe('How long its deletion takes'),
    failure: text.describe('While this is set, nothing new is made, and Ready is False with this message'),
  })
  .partial();
/** The delays and the failure that every kind takes. */
export type Behaviour = Frozen<z.infer<typeof behaviour>>;

const clusterSpec = behaviour.extend({ failureDomains, controlPlaneEndpoint: endpoint }).partial();

/** The infrastructure of a Cluster: its failure domains, and under a KubeadmControlPlane its API server. */
export const MemoryCluster = defineResource({
  ...providerApi('infrastructure.cluster.x-k8s.io/v1alpha1'),
  kind: 'MemoryCluster',
  spec: clusterSpec,
  status: contractSchemas.clusterStatus,
  columns: READY_COLUMNS,
});
export type MemoryCluster = ObjectOf<typeof MemoryCluster>;

/** What a ClusterClass makes its MemoryClusters from. */
export const MemoryClusterTemplate = defineResource({
  ...providerApi('infrastructure.cluster.x-k8s.io/v1alpha1'),
  kind: 'MemoryClusterTemplate',
  spec: contractSchemas.template(clusterSpec),
});
export type MemoryClusterTemplate = ObjectOf<typeof MemoryClusterTemplate>;

const controlPlaneSpec = behaviour.extend({
  down: z.boolean().optional().describe('Closes its port. Its objects are kept'),
  controlPlaneEndpoint: endpoint.optional(),
});

/** A control plane that is an embedded API server in the provider's process. */
export const MemoryControlPlane = defineResource({
  ...providerApi('controlplane.cluster.x-k8s.io/v1alpha1'),
  kind: 'MemoryControlPlane',
  spec: controlPlaneSpec.extend({ version: text, replicas: count.default(1) }),
  status: z.object({
    initialization: z.object({ controlPlaneInitialized: z.boolean() }),
    externalManagedControlPlane: z.boolean(),
    versions: z.array(z.object({ version: text, replicas: count })),
    version: text,
    replicas: count,
    readyReplicas: count,
    availableReplicas: count,
    upToDateReplicas: count,
  }),
  scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' },
  columns: [
    ...READY_COLUMNS,
    { name: 'Port', jsonPath: '.spec.controlPlaneEndpoint.port' },
    { name: 'Version', jsonPath: '.status.version' },
  ],
});
export type MemoryControlPlane = ObjectOf<typeof MemoryControlPlane>;

/** What a ClusterClass makes its MemoryControlPlanes from. The topology gives the version and the replicas. */
export const MemoryControlPlaneTemplate = defineResource({
  ...providerApi('controlplane.cluster.x-k8s.io/v1alpha1'),
  kind: 'MemoryControlPlaneTemplate',
  spec: contractSchemas.template(controlPlaneSpec),
});
export type MemoryControlPlaneTemplate = ObjectOf<typeof MemoryControlPlaneTemplate>;

const hostSpec = behaviour.extend({ nodeReady }).partial();

/** The host of a Machine, which is nothing but its Node. */
export const MemoryMachine = defineResource({
  ...providerApi('infrastructure.cluster.x-k8s.io/v1alpha1'),
  kind: 'MemoryMachine',
  spec: hostSpec.extend({ providerID: text.optional() }),
  status: contractSchemas.machineStatus,
  columns: READY_COLUMNS,
});
export type MemoryMachine = ObjectOf<typeof MemoryMachine>;

/** What a MachineSet makes its MemoryMachines from. */
export const MemoryMachineTemplate = defineResource({
  ...providerApi('infrastructure.cluster.x-k8s.io/v1alpha1'),
  kind: 'MemoryMachineTemplate',
  spec: contractSchemas.template(hostSpec),
});
export type MemoryMachineTemplate = ObjectOf<typeof MemoryMachineTemplate>;

/** The hosts of a MachinePool. */
export const MemoryMachinePool = defineResource({
  ...providerApi('infrastructure.cluster.x-k8s.io/v1alpha1'),
  kind: 'MemoryMachinePool',
  spec: hostSpec.extend({ providerIDList: z.array(text).optional() }),
  status: z.object({ initialization, ready: z.boolean(), replicas: count }),
  columns: [...READY_COLUMNS, { name: 'Replicas', jsonPath: '.status.replicas' }],
});
export type MemoryMachinePool = ObjectOf<typeof MemoryMachinePool>;

/** What a ClusterClass makes its MemoryMachinePools from. */
export const MemoryMachinePoolTemplate = defineResource({
  ...providerApi('infrastructure.cluster.x-k8s.io/v1alpha1'),
  kind: 'MemoryMachinePoolTemplate',
  spec: contractSchemas.template(hostSpec),
});
export type MemoryMachinePoolTemplate = ObjectOf<typeof MemoryMachinePoolTemplate>;

/** The bootstrap data of a Machine or a MachinePool. */
export const MemoryConfig = defineResource({
  ...providerApi('bootstrap.cluster.x-k8s.io/v1alpha1'),
  kind: 'MemoryConfig',
  spec: behaviour,
  status: z.object({ initialization: z.object({ dataSecretCreated: z.boolean() }), dataSecretName: text }),
  columns: READY_COLUMNS,
});
export type MemoryConfig = ObjectOf<typeof MemoryConfig>;

/** What a MachineSet makes its MemoryConfigs from. */
export const MemoryConfigTemplate = defineResource({
  ...providerApi('bootstrap.cluster.x-k8s.io/v1alpha1'),
  kind: 'MemoryConfigTemplate',
  spec: contractSchemas.template(behaviour),
});
export type MemoryConfigTemplate = ObjectOf<typeof MemoryConfigTemplate>;
