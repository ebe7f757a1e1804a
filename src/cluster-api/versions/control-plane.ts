import { always, DROPPED, FLAG, UNLESS_ZERO } from './codecs.ts';
import { DURATION } from './duration.ts';
import { isFields, valueAt } from './json.ts';
import { KUBEADM_CONFIG, KUBEADM_CONFIG_SPEC, KUBEADM_DROPPED } from './kubeadm-config.ts';
import { ROLLOUT_COLUMNS } from './machines.ts';
import type { Differences } from './older-version.ts';
import { PROVIDER_REFERENCE } from './references.ts';
import { CONDITIONS, counters, FAILURE, nodeTimeouts } from './shared-moves.ts';
import { type Codec, type Moves, SAME, table } from './table.ts';

const RETRY_PERIOD: Codec = {
  ...DURATION,
  up: (value, field) => DURATION.up(value, field) || undefined,
  down: (value, field) => DURATION.down(value ?? 0, field),
};

const SPEC: Moves = {
  kubeadmConfigSpec: always({}, KUBEADM_CONFIG_SPEC),
  machineTemplate: table({
    infrastructureRef: ['spec.infrastructureRef', PROVIDER_REFERENCE],
    readinessGates: 'spec.readinessGates',
    taints: 'spec.taints',
    ...nodeTimeouts('spec.deletion'),
  }),
  machineNamingStrategy: 'machineNaming',
  remediationStrategy: [
    'remediation',
    table({
      retryPeriod: ['retryPeriodSeconds', RETRY_PERIOD],
      minHealthyPeriod: ['minHealthyPeriodSeconds', DURATION],
    }),
  ],
  rolloutAfter: 'rollout.after',
  rolloutBefore: ['rollout.before', table({ certificatesExpiryDays: UNLESS_ZERO })],
  rolloutStrategy: 'rollout.strategy',
};

const STATUS = table({
  ...CONDITIONS,
  ...FAILURE,
  ...counters(['updatedReplicas', 'readyReplicas', 'unavailableReplicas']),
  initialized: ['initialization.controlPlaneInitialized', FLAG],
  lastRemediation: table({ timestamp: 'time' }),
  ready: { ...DROPPED, schema: () => ({ type: 'boolean' }) },
});

export const CONTROL_PLANE: Differences = {
  spec: table(SPEC),
  status: {
    ...STATUS,
    down(value, field) {
      const status = STATUS.down(value, field);
      return isFields(status) ? { ...status, ready: Number(valueAt(status, ['readyReplicas'])) > 0 } : status;
    },
  },
  columns: [
    ...(KUBEADM_CONFIG.columns ?? []),
    { name: 'Initialized', jsonPath: '.status.initialized' },
    { name: 'API Server Available', jsonPath: '.status.ready' },
    ...ROLLOUT_COLUMNS,
    { name: 'Version', jsonPath: '.spec.version' },
  ],
  dropped: KUBEADM_DROPPED,
};

/** v1beta2 requires the type, and no webhook gives a template defaults. */
const TYPED_STRATEGY: Codec = {
  ...SAME,
  up: (value, field) => (isFields(value) ? { type: 'RollingUpdate', ...(SAME.up(value, field) as object) } : value),
};

export const CONTROL_PLANE_TEMPLATE: Differences = {
  spec: table({
    template: always(
      {},
      table({ spec: always({}, table({ ...SPEC, rolloutStrategy: ['rollout.strategy', TYPED_STRATEGY] })) }),
    ),
  }),
  dropped: KUBEADM_DROPPED,
};
