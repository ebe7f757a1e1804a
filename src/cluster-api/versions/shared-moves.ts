// The moves that several kinds have.

import { always, FLAG, UNLESS_ZERO, WHOLE } from './codecs.ts';
import { DURATION } from './duration.ts';
import { TEMPLATE_REFERENCE } from './references.ts';
import { type Codec, listOf, type Moves, table } from './table.ts';

/** Where v1beta2 keeps the status fields that only v1beta1 has. */
const DEPRECATED = 'deprecated.v1beta1';

const OLD_CONDITIONS: Codec = {
  ...listOf(table({})),
  schema: () => ({ type: 'array', items: { type: 'object', properties: { type: { type: 'string' } } } }),
};

export const CONDITIONS: Moves = {
  conditions: [`${DEPRECATED}.conditions`, OLD_CONDITIONS],
  'v1beta2.conditions': ['conditions', WHOLE],
  observedGeneration: UNLESS_ZERO,
};

export const FAILURE: Moves = {
  failureReason: `${DEPRECATED}.failureReason`,
  failureMessage: `${DEPRECATED}.failureMessage`,
};

export const MACHINE_FLAGS: Moves = {
  bootstrapReady: ['initialization.bootstrapDataSecretCreated', FLAG],
  infrastructureReady: ['initialization.infrastructureProvisioned', FLAG],
};

/** A counter that both versions always have. */
const COUNTER: Codec = { ...always(0), up: (value) => value ?? 0 };

/** The counters of a group of Machines. `old` names those that v1beta1 has at the top of the status. */
export function counters(old: readonly string[], codec = COUNTER): Moves {
  const current = ['readyReplicas', 'availableReplicas', 'upToDateReplicas'];
  return {
    replicas: COUNTER,
    ...Object.fromEntries(old.map((name) => [name, [`${DEPRECATED}.${name}`, codec] as const])),
    ...Object.fromEntries(current.map((name) => [`v1beta2.${name}`, name])),
  };
}

/** The three timeouts of a Machine's deletion, which v1beta2 has under `parent`. */
export function nodeTimeouts(parent = 'deletion'): Moves {
  const names = ['nodeDrainTimeout', 'nodeVolumeDetachTimeout', 'nodeDeletionTimeout'];
  return Object.fromEntries(names.map((name) => [name, [`${parent}.${name}Seconds`, DURATION] as const]));
}

/** A MachineDeployment's strategy. v1beta2 has its limit on remediations under `remediation`. */
export function deploymentStrategy(remediation: string): Moves {
  return {
    'strategy.rollingUpdate.deletePolicy': 'deletion.order',
    'strategy.remediation.maxInFlight': `${remediation}.maxInFlight`,
    strategy: 'rollout.strategy',
  };
}

const UNHEALTHY_CONDITIONS = listOf(table({ timeout: ['timeoutSeconds', DURATION] }));

export const HEALTH_CHECK: Moves = {
  unhealthyConditions: ['checks.unhealthyNodeConditions', UNHEALTHY_CONDITIONS],
  unhealthyMachineConditions: ['checks.unhealthyMachineConditions', UNHEALTHY_CONDITIONS],
  nodeStartupTimeout: ['checks.nodeStartupTimeoutSeconds', DURATION],
  maxUnhealthy: 'remediation.triggerIf.unhealthyLessThanOrEqualTo',
  unhealthyRange: 'remediation.triggerIf.unhealthyInRange',
  remediationTemplate: ['remediation.templateRef', TEMPLATE_REFERENCE],
};
