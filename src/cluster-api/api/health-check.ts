import { defineResource, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { CLUSTER_COLUMN, PAUSED_COLUMN } from './columns.ts';
import { CORE, observed, selector, templateReference } from './parts.ts';
import { count, countOrPercent, fields, optional, text } from './schema.ts';

const machineConditions = z.array(
  fields({ type: text.max(316), status: z.enum(['True', 'False', 'Unknown']), timeoutSeconds: count }),
);

export const checks = optional({
  nodeStartupTimeoutSeconds: count,
  unhealthyNodeConditions: z.array(fields({ type: text, status: text, timeoutSeconds: count })),
  unhealthyMachineConditions: machineConditions.max(100),
});

export const remediation = {
  templateRef: templateReference,
  triggerIf: optional({
    unhealthyInRange: z.string().regex(/^\[\d+-\d+\]$/),
    unhealthyLessThanOrEqualTo: countOrPercent,
  }),
};

/** Marks the unhealthy Machines of a Cluster, for their owners or a provider to replace. */
export const MachineHealthCheck = defineResource({
  ...CORE,
  kind: 'MachineHealthCheck',
  shortNames: ['mhc', 'mhcs'],
  spec: fields(
    { clusterName: text.max(63), selector },
    {
      checks,
      remediation: optional(remediation),
    },
  ),
  status: optional({
    ...observed,
    expectedMachines: count,
    currentHealthy: count,
    remediationsAllowed: count,
    targets: z.array(text),
  }),
  rules: [
    {
      path: '.spec.checks.unhealthyMachineConditions[*].type',
      rule: "!(self in ['Ready', 'Available', 'HealthCheckSucceeded', 'OwnerRemediated', 'ExternallyRemediated'])",
      message: 'is set by the health check, so it cannot be one of its inputs',
    },
  ],
  columns: [
    CLUSTER_COLUMN,
    { name: 'Replicas', jsonPath: '.status.expectedMachines' },
    { name: 'Healthy', jsonPath: '.status.currentHealthy' },
    PAUSED_COLUMN,
  ],
});
export type MachineHealthCheck = ObjectOf<typeof MachineHealthCheck>;
