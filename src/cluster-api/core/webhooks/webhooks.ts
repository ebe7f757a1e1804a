import type { Webhook } from 'evenkeel';
import { Cluster } from '../../api/cluster.ts';
import { MachineHealthCheck } from '../../api/health-check.ts';
import { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import { Machine, MachineDrainRule } from '../../api/machine.ts';
import { ClusterResourceSet, ClusterResourceSetBinding } from '../../api/resource-set.ts';
import {
  defaultHealthCheck,
  defaultMachine,
  defaultMachineDeployment,
  defaultMachinePool,
  defaultMachineSet,
} from './defaults.ts';
import { defineKindWebhook } from './define-kind-webhook.ts';
import {
  clusterProblems,
  drainRuleProblems,
  healthCheckProblems,
  machineDeploymentProblems,
  machineProblems,
  machineSetProblems,
  NO_TOPOLOGY,
  resourceSetProblems,
  taintProblems,
  templateProblems,
} from './problems.ts';

function templateTaints({ spec }: MachineSet | MachineDeployment | MachinePool): string[] {
  return taintProblems('spec.template.spec', spec.template.spec);
}

/** The defaults and the validation of every core kind. */
export const coreWebhooks: readonly Webhook[] = [
  defineKindWebhook(Cluster, {
    problems(cluster, { old, warn }) {
      if (cluster.spec.topology) warn(NO_TOPOLOGY);
      const removed = (['infrastructureRef', 'controlPlaneRef'] as const).filter(
        (field) => old?.spec[field] && !cluster.spec[field],
      );
      return [...clusterProblems(cluster), ...removed.map((field) => `spec.${field} cannot be removed`)];
    },
  }),
  defineKindWebhook(Machine, {
    defaults: defaultMachine,
    problems: (machine) => [...machineProblems(machine), ...taintProblems('spec', machine.spec)],
    immutable: ['clusterName'],
  }),
  defineKindWebhook(MachineSet, {
    defaults: defaultMachineSet,
    problems: (set) => [...machineSetProblems(set), ...templateTaints(set)],
    immutable: ['clusterName'],
  }),
  defineKindWebhook(MachineDeployment, {
    defaults: defaultMachineDeployment,
    problems: (deployment) => [...machineDeploymentProblems(deployment), ...templateTaints(deployment)],
    immutable: ['clusterName'],
  }),
  defineKindWebhook(MachinePool, {
    defaults: defaultMachinePool,
    problems: (pool) => [...templateProblems(pool), ...templateTaints(pool)],
    immutable: ['clusterName'],
  }),
  defineKindWebhook(MachineHealthCheck, {
    defaults: defaultHealthCheck,
    problems: healthCheckProblems,
    immutable: ['clusterName'],
  }),
  defineKindWebhook(MachineDrainRule, { problems: drainRuleProblems }),
  defineKindWebhook(ClusterResourceSet, {
    defaults: ({ spec }) => void (spec.strategy ??= 'ApplyOnce'),
    problems: resourceSetProblems,
    immutable: ['clusterSelector', 'strategy'],
  }),
  defineKindWebhook(ClusterResourceSetBinding, { immutable: ['clusterName'] }),
];
