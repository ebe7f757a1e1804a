import { PHASE_COLUMN } from '../api/columns.ts';
import { always, DROPPED, FLAG, namedList, UNLESS_ZERO, VERBATIM } from './codecs.ts';
import type { Differences } from './older-version.ts';
import { PROVIDER_REFERENCE } from './references.ts';
import { CONDITIONS, deploymentStrategy, FAILURE, HEALTH_CHECK, nodeTimeouts } from './shared-moves.ts';
import { listOf, type Moves, table } from './table.ts';

const VARIABLES = listOf(table({ value: VERBATIM, definitionFrom: DROPPED }));
const MACHINES: Moves = { ...nodeTimeouts(), 'variables.overrides': VARIABLES };
const CHECKED_MACHINES: Moves = {
  ...MACHINES,
  machineHealthCheck: ['healthCheck', table({ ...HEALTH_CHECK, enable: 'enabled' })],
};

const TOPOLOGY = table({
  class: 'classRef.name',
  classNamespace: 'classRef.namespace',
  rolloutAfter: DROPPED,
  variables: VARIABLES,
  controlPlane: table(CHECKED_MACHINES),
  'workers.machineDeployments': listOf(
    table({ ...deploymentStrategy('healthCheck.remediation'), ...CHECKED_MACHINES }),
  ),
  'workers.machinePools': listOf(table(MACHINES)),
});

export const CLUSTER: Differences = {
  spec: table({
    paused: UNLESS_ZERO,
    'clusterNetwork.apiServerPort': UNLESS_ZERO,
    controlPlaneEndpoint: always({}, table({ host: always(''), port: always(0, UNLESS_ZERO) })),
    controlPlaneRef: PROVIDER_REFERENCE,
    infrastructureRef: PROVIDER_REFERENCE,
    topology: TOPOLOGY,
  }),
  status: table({
    ...CONDITIONS,
    ...FAILURE,
    infrastructureReady: ['initialization.infrastructureProvisioned', FLAG],
    controlPlaneReady: ['initialization.controlPlaneInitialized', FLAG],
    failureDomains: namedList(table({ controlPlane: { ...UNLESS_ZERO, up: (value) => value ?? false } })),
    'v1beta2.controlPlane': 'controlPlane',
    'v1beta2.workers': 'workers',
  }),
  columns: [
    { name: 'ClusterClass', jsonPath: '.spec.topology.class' },
    PHASE_COLUMN,
    { name: 'Version', jsonPath: '.spec.topology.version' },
  ],
  dropped: "topology.rolloutAfter, and a variable's definitionFrom",
};
