// A Cluster's `spec.topology`, and the settings that it shares with a ClusterClass.

import type { Frozen } from 'evenkeel';
import { z } from 'zod';
import { checks, remediation } from './health-check.ts';
import { deletionOrder, rolloutStrategy } from './machine-groups.ts';
import { machineDeletion, machineTaints } from './machine.ts';
import { gates, objectMeta } from './parts.ts';
import { count, countOrPercent, fields, keyedBy, optional, text, texts, time } from './schema.ts';

const objectName = z
  .string()
  .max(253)
  .regex(/^[a-z\d][-.a-z\d]*$/);
const ofAll = { metadata: objectMeta, deletion: machineDeletion, taints: machineTaints };

/** What both a class and a topology can say of each part. The topology's value wins. */
export const settings = {
  controlPlane: { ...ofAll, readinessGates: gates },
  deployment: {
    ...ofAll,
    deletion: machineDeletion.extend({ order: deletionOrder.optional() }).meta(machineDeletion.meta() ?? {}),
    readinessGates: gates,
    failureDomain: text,
    minReadySeconds: count,
  },
  pool: { ...ofAll, failureDomains: texts, minReadySeconds: count },
};

export const controlPlaneCheck = { checks, remediation: optional(remediation) };
export const deploymentCheck = { checks, remediation: optional({ ...remediation, maxInFlight: countOrPercent }) };

const values = keyedBy('name', fields({ name: text, value: z.unknown() })).max(1000);
const part = { replicas: count, variables: optional({ overrides: values }) };
const entry = { name: text.max(63), class: text };
const enabled = z.boolean();

const deployment = fields(entry, {
  ...settings.deployment,
  ...part,
  rollout: optional({ after: time, strategy: rolloutStrategy }),
  healthCheck: optional({ ...deploymentCheck, enabled }),
});
const pool = fields(entry, { ...settings.pool, ...part });

export const topology = fields(
  { classRef: fields({ name: objectName }, { namespace: objectName.max(63) }), version: text },
  {
    variables: values,
    controlPlane: optional({
      ...settings.controlPlane,
      ...part,
      rollout: optional({ after: time }),
      healthCheck: optional({ ...controlPlaneCheck, enabled }),
    }),
    workers: optional({
      machineDeployments: keyedBy('name', deployment).max(2000),
      machinePools: keyedBy('name', pool).max(2000),
    }),
  },
);

export type Topology = Frozen<z.infer<typeof topology>>;
export type DeploymentEntry = Frozen<z.infer<typeof deployment>>;
export type PoolEntry = Frozen<z.infer<typeof pool>>;
