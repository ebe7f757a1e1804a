import type { Column } from 'evenkeel';
import { CLUSTER_COLUMN, PHASE_COLUMN } from '../api/columns.ts';
import { always, DROPPED, UNLESS_ZERO, VERBATIM, WHOLE } from './codecs.ts';
import type { Differences } from './older-version.ts';
import { NODE_REFERENCE, PROVIDER_REFERENCE } from './references.ts';
import {
  CONDITIONS,
  counters,
  deploymentStrategy,
  FAILURE,
  HEALTH_CHECK,
  MACHINE_FLAGS,
  nodeTimeouts,
} from './shared-moves.ts';
import { type Moves, SAME, table } from './table.ts';

const COUNT = always(0, UNLESS_ZERO);
const MACHINE_SPEC: Moves = {
  bootstrap: always({}, table({ configRef: PROVIDER_REFERENCE, dataSecretName: VERBATIM })),
  infrastructureRef: PROVIDER_REFERENCE,
  ...nodeTimeouts(),
};
const GROUP_SPEC: Moves = {
  minReadySeconds: 'template.spec.minReadySeconds',
  template: table({ spec: table(MACHINE_SPEC) }),
};

const REPLICA_COLUMNS: Column[] = [
  { name: 'Desired', jsonPath: '.spec.replicas', priority: 10 },
  { name: 'Replicas', jsonPath: '.status.replicas' },
  { name: 'Ready', jsonPath: '.status.readyReplicas' },
];
/** The columns of the kinds that replace their Machines. */
export const ROLLOUT_COLUMNS: Column[] = [
  ...REPLICA_COLUMNS,
  { name: 'Updated', jsonPath: '.status.updatedReplicas' },
  { name: 'Unavailable', jsonPath: '.status.unavailableReplicas' },
];
const VERSION_COLUMN: Column = { name: 'Version', jsonPath: '.spec.template.spec.version' };

export const MACHINE: Differences = {
  spec: table(MACHINE_SPEC, ['minReadySeconds']),
  status: table(
    {
      ...CONDITIONS,
      ...FAILURE,
      ...MACHINE_FLAGS,
      nodeRef: NODE_REFERENCE,
      nodeInfo: WHOLE,
      phase: { ...SAME, down: (phase) => (phase === 'Updating' ? 'Running' : phase) },
    },
    ['failureDomain'],
  ),
  columns: [
    CLUSTER_COLUMN,
    { name: 'NodeName', jsonPath: '.status.nodeRef.name' },
    { name: 'ProviderID', jsonPath: '.spec.providerID' },
    PHASE_COLUMN,
    { name: 'Version', jsonPath: '.spec.version' },
  ],
};

export const MACHINE_SET: Differences = {
  spec: table({
    ...GROUP_SPEC,
    minReadySeconds: ['template.spec.minReadySeconds', UNLESS_ZERO],
    deletePolicy: 'deletion.order',
    machineNamingStrategy: 'machineNaming',
  }),
  status: table({
    ...CONDITIONS,
    ...FAILURE,
    ...counters(['fullyLabeledReplicas', 'readyReplicas', 'availableReplicas']),
  }),
  columns: [
    CLUSTER_COLUMN,
    ...REPLICA_COLUMNS,
    { name: 'Available', jsonPath: '.status.availableReplicas' },
    VERSION_COLUMN,
  ],
  isDataOptional: true,
};

export const MACHINE_DEPLOYMENT: Differences = {
  spec: table({
    ...GROUP_SPEC,
    ...deploymentStrategy('remediation'),
    rolloutAfter: 'rollout.after',
    machineNamingStrategy: 'machineNaming',
    paused: UNLESS_ZERO,
    progressDeadlineSeconds: DROPPED,
    revisionHistoryLimit: DROPPED,
  }),
  status: table({
    ...CONDITIONS,
    ...counters(['updatedReplicas', 'readyReplicas', 'availableReplicas', 'unavailableReplicas']),
  }),
  columns: [CLUSTER_COLUMN, ...ROLLOUT_COLUMNS, PHASE_COLUMN, VERSION_COLUMN],
  dropped: 'progressDeadlineSeconds, revisionHistoryLimit',
};

export const MACHINE_POOL: Differences = {
  spec: table(GROUP_SPEC),
  status: table({
    ...CONDITIONS,
    ...FAILURE,
    ...MACHINE_FLAGS,
    ...counters(['readyReplicas', 'availableReplicas', 'unavailableReplicas'], {
      ...UNLESS_ZERO,
      schema: COUNT.schema,
    }),
  }),
  columns: [CLUSTER_COLUMN, ...REPLICA_COLUMNS, PHASE_COLUMN, VERSION_COLUMN],
};

export const MACHINE_HEALTH_CHECK: Differences = {
  spec: table(HEALTH_CHECK),
  status: table({ ...CONDITIONS, expectedMachines: COUNT, currentHealthy: COUNT, remediationsAllowed: COUNT }),
  columns: [
    CLUSTER_COLUMN,
    { name: 'ExpectedMachines', jsonPath: '.status.expectedMachines' },
    { name: 'MaxUnhealthy', jsonPath: '.spec.maxUnhealthy' },
    { name: 'CurrentHealthy', jsonPath: '.status.currentHealthy' },
  ],
};
