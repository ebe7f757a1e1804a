import { type Column, defineResource, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { CLUSTER_COLUMN, PAUSED_COLUMN, PHASE_COLUMN } from './columns.ts';
import { initialization, machineTemplate } from './machine.ts';
import { CORE, counters, observed, SCALE, selector } from './parts.ts';
import { count, countOrPercent, fields, optional, text, time } from './schema.ts';

export const deletionOrder = z.enum(['Random', 'Newest', 'Oldest']);
export const rolloutStrategy = optional({
  type: z.enum(['RollingUpdate', 'OnDelete']),
  rollingUpdate: optional({ maxSurge: countOrPercent, maxUnavailable: countOrPercent }),
});

const group = { clusterName: text.max(63), template: machineTemplate };
const setOptions = {
  replicas: count,
  machineNaming: optional({ template: text }),
  deletion: optional({ order: deletionOrder }),
};
const columns: Column[] = [
  CLUSTER_COLUMN,
  { name: 'Desired', jsonPath: '.spec.replicas' },
  { name: 'Current', jsonPath: '.status.replicas' },
  { name: 'Ready', jsonPath: '.status.readyReplicas' },
  { name: 'Available', jsonPath: '.status.availableReplicas' },
  { name: 'Up-to-date', jsonPath: '.status.upToDateReplicas' },
  PAUSED_COLUMN,
  { name: 'Version', jsonPath: '.spec.template.spec.version' },
];

/** Keeps a number of identical Machines running. */
export const MachineSet = defineResource({
  ...CORE,
  kind: 'MachineSet',
  shortNames: ['ms'],
  spec: fields({ ...group, selector }, setOptions),
  status: optional({ ...observed, ...counters, selector: text }),
  scale: SCALE,
  columns,
});
export type MachineSet = ObjectOf<typeof MachineSet>;

/** Machines that are replaced, through MachineSets, when their template changes. */
export const MachineDeployment = defineResource({
  ...CORE,
  kind: 'MachineDeployment',
  shortNames: ['md'],
  spec: fields(
    { ...group, selector },
    {
      ...setOptions,
      paused: z.boolean(),
      remediation: optional({ maxInFlight: countOrPercent }),
      rollout: optional({
        after: time,
        strategy: rolloutStrategy,
      }),
    },
  ),
  status: optional({
    ...observed,
    ...counters,
    selector: text,
    phase: z.enum(['ScalingUp', 'ScalingDown', 'Running', 'Failed', 'Unknown']),
  }),
  scale: SCALE,
  columns: [...columns, PHASE_COLUMN],
});
export type MachineDeployment = ObjectOf<typeof MachineDeployment>;

const objectReference = optional({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string(),
  name: z.string(),
  uid: z.string(),
  resourceVersion: z.string(),
  fieldPath: z.string(),
});

/** Hosts that their provider scales as one group. */
export const MachinePool = defineResource({
  ...CORE,
  kind: 'MachinePool',
  shortNames: ['mp'],
  spec: fields(group, { replicas: count, failureDomains: z.array(text), providerIDList: z.array(text) }),
  status: optional({
    ...observed,
    ...counters,
    initialization,
    nodeRefs: z.array(objectReference),
    phase: z.enum([
      'Pending',
      'Provisioning',
      'Provisioned',
      'Running',
      'ScalingUp',
      'ScalingDown',
      'Scaling',
      'Deleting',
      'Failed',
      'Unknown',
    ]),
  }),
  scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' },
  columns: [...columns, PHASE_COLUMN],
});
export type MachinePool = ObjectOf<typeof MachinePool>;
