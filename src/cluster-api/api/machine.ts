import { defineResource, type Frozen, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { CLUSTER_COLUMN, conditionColumn, PAUSED_COLUMN, PHASE_COLUMN } from './columns.ts';
import { CORE, gates, objectMeta, observed, reference, selector } from './parts.ts';
import { count, fields, optional, text, time } from './schema.ts';

export const machineDeletion = optional({
  nodeDrainTimeoutSeconds: count,
  nodeVolumeDetachTimeoutSeconds: count,
  nodeDeletionTimeoutSeconds: count,
});

export const machineTaints = z
  .array(
    fields(
      {
        key: text,
        effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
        propagation: z.enum(['Always', 'OnInitialization']),
      },
      { value: text },
    ),
  )
  .max(64)
  .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['key', 'effect'] });

const machineSpec = fields(
  {
    clusterName: text.max(63),
    bootstrap: optional({ configRef: reference, dataSecretName: z.string() }),
    infrastructureRef: reference,
  },
  {
    version: text,
    providerID: text,
    failureDomain: text,
    minReadySeconds: count,
    readinessGates: gates,
    deletion: machineDeletion,
    taints: machineTaints,
  },
);
export type MachineSpec = Frozen<z.infer<typeof machineSpec>>;

export const machineTemplate = fields({ spec: machineSpec }, { metadata: objectMeta });
export type MachineTemplate = Frozen<z.infer<typeof machineTemplate>>;

export const initialization = optional({
  bootstrapDataSecretCreated: z.boolean(),
  infrastructureProvisioned: z.boolean(),
});

/** One host of a Cluster, which becomes a Node. */
export const Machine = defineResource({
  ...CORE,
  kind: 'Machine',
  shortNames: ['ma'],
  spec: machineSpec,
  status: optional({
    ...observed,
    phase: z.enum([
      'Pending',
      'Provisioning',
      'Provisioned',
      'Running',
      'Updating',
      'Deleting',
      'Deleted',
      'Failed',
      'Unknown',
    ]),
    lastUpdated: time,
    initialization,
    addresses: z.array(fields({ type: text, address: text })),
    failureDomain: text,
    nodeRef: fields({ name: text }),
    nodeInfo: z.looseObject({ kubeletVersion: z.string().optional() }),
    certificatesExpiryDate: time,
    deletion: optional({
      waitForPreDrainHookStartTime: time,
      nodeDrainStartTime: time,
      waitForNodeVolumeDetachStartTime: time,
      waitForPreTerminateHookStartTime: time,
    }),
  }),
  columns: [
    CLUSTER_COLUMN,
    { name: 'Node Name', jsonPath: '.status.nodeRef.name' },
    { name: 'Provider ID', jsonPath: '.spec.providerID', priority: 10 },
    conditionColumn('Ready'),
    conditionColumn('Available'),
    conditionColumn('Up-to-date', 'UpToDate'),
    PAUSED_COLUMN,
    PHASE_COLUMN,
    { name: 'Version', jsonPath: '.spec.version' },
  ],
});
export type Machine = ObjectOf<typeof Machine>;

/** Says how some Pods are treated when some Machines are drained. */
export const MachineDrainRule = defineResource({
  ...CORE,
  kind: 'MachineDrainRule',
  spec: fields(
    { drain: fields({ behavior: z.enum(['Drain', 'Skip', 'WaitCompleted']) }, { order: z.int32() }) },
    {
      machines: z.array(optional({ selector, clusterSelector: selector })),
      pods: z.array(optional({ selector, namespaceSelector: selector })),
    },
  ),
  columns: [
    { name: 'Behavior', jsonPath: '.spec.drain.behavior' },
    { name: 'Order', jsonPath: '.spec.drain.order' },
  ],
});
export type MachineDrainRule = ObjectOf<typeof MachineDrainRule>;
