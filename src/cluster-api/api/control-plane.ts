import { defineResource, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { conditionColumn, PAUSED_COLUMN } from './columns.ts';
import { kubeadmConfigSpec } from './kubeadm-config.ts';
import { machineDeletion, machineTaints } from './machine.ts';
import { counters, gates, KUBEADM, objectMeta, observed, reference, SCALE } from './parts.ts';
import { count, countOrPercent, fields, optional, text, time } from './schema.ts';

export const ODD_REPLICAS = 'spec.replicas must be odd, unless etcd is external';
export const SOME_REPLICAS = 'spec.replicas must be at least 1';

const machineSpec = fields(
  { infrastructureRef: reference },
  { readinessGates: gates, deletion: machineDeletion, taints: machineTaints },
);
const machineTemplate = fields({ spec: machineSpec }, { metadata: objectMeta });
/** The fields that a KubeadmControlPlane shares with its template. */
const options = {
  kubeadmConfigSpec,
  machineNaming: optional({ template: text }),
  remediation: optional({ maxRetry: z.int32(), retryPeriodSeconds: count, minHealthyPeriodSeconds: count }),
  rollout: optional({
    after: time,
    before: optional({ certificatesExpiryDays: z.int32().min(7) }),
    strategy: optional({ type: z.enum(['RollingUpdate']), rollingUpdate: optional({ maxSurge: countOrPercent }) }),
  }),
};
const CONTROL_PLANE = { ...KUBEADM, apiVersion: 'controlplane.cluster.x-k8s.io/v1beta2' };

const IS_EXTERNAL = 'self.?kubeadmConfigSpec.?clusterConfiguration.?etcd.?external.hasValue()';

/** The control-plane Machines of a Cluster, which run kubeadm, and unless it is external, their etcd. */
export const KubeadmControlPlane = defineResource({
  ...CONTROL_PLANE,
  kind: 'KubeadmControlPlane',
  shortNames: ['kcp'],
  spec: fields(
    { version: text, machineTemplate },
    {
      replicas: z.int32(),
      ...options,
    },
  ),
  // No webhook is called for the scale subresource.
  rules: [
    { path: '.spec', rule: '!has(self.replicas) || self.replicas >= 1', message: SOME_REPLICAS },
    { path: '.spec', rule: `!has(self.replicas) || self.replicas % 2 == 1 || ${IS_EXTERNAL}`, message: ODD_REPLICAS },
  ],
  status: optional({
    ...observed,
    ...counters,
    selector: text,
    version: text,
    initialization: optional({ controlPlaneInitialized: z.boolean() }),
    lastRemediation: fields({ machine: text, time, retryCount: count }),
  }),
  scale: SCALE,
  columns: [
    { name: 'Cluster', jsonPath: '.metadata.ownerReferences[?(@.kind=="Cluster")].name', type: 'string' },
    conditionColumn('Available'),
    { name: 'Desired', jsonPath: '.spec.replicas' },
    { name: 'Current', jsonPath: '.status.replicas' },
    { name: 'Ready', jsonPath: '.status.readyReplicas' },
    { name: 'Up-to-date', jsonPath: '.status.upToDateReplicas' },
    PAUSED_COLUMN,
    { name: 'Initialized', jsonPath: '.status.initialization.controlPlaneInitialized' },
    { name: 'Version', jsonPath: '.spec.version' },
  ],
});
export type KubeadmControlPlane = ObjectOf<typeof KubeadmControlPlane>;

const templateMachine = optional({
  metadata: objectMeta,
  spec: optional({ deletion: machineDeletion, taints: machineTaints }),
});

/** What a ClusterClass makes a KubeadmControlPlane from. */
export const KubeadmControlPlaneTemplate = defineResource({
  ...CONTROL_PLANE,
  kind: 'KubeadmControlPlaneTemplate',
  spec: fields({
    template: optional({ metadata: objectMeta, spec: optional({ ...options, machineTemplate: templateMachine }) }),
  }).optional(),
});
export type KubeadmControlPlaneTemplate = ObjectOf<typeof KubeadmControlPlaneTemplate>;

/** Whether each Machine runs a member of etcd. */
export function isStacked({ spec }: Pick<KubeadmControlPlane, 'spec'>): boolean {
  return spec.kubeadmConfigSpec?.clusterConfiguration?.etcd?.external === undefined;
}
