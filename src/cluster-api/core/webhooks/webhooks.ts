import type { Draft, Webhook } from 'evenkeel';
import { MachineHealthCheck } from '../../api/health-check.ts';
import { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import { Machine, MachineDrainRule, type MachineSpec } from '../../api/machine.ts';
import { ClusterResourceSet, ClusterResourceSetBinding } from '../../api/resource-set.ts';
import { withV } from '../../api/version.ts';
import {
  completeSelector,
  defaultReplicas,
  type Group,
  labelWithCluster,
  NODE_DELETION_SECONDS,
  NODE_STARTUP_SECONDS,
  ROLLING_UPDATE,
} from './defaults.ts';
import { defineKindWebhook } from './define-kind-webhook.ts';
import {
  drainRuleProblems,
  healthCheckProblems,
  machineDeploymentProblems,
  machineProblems,
  machineSetProblems,
  resourceSetProblems,
  templateProblems,
} from './problems.ts';
import { poolTaintProblems } from './taints.ts';

function defaultVersion(spec: Draft<MachineSpec>): void {
  if (spec.version) spec.version = withV(spec.version);
}

function defaultGroup(draft: Draft<Group>, old: Group | undefined): void {
  labelWithCluster(draft);
  defaultVersion(draft.spec.template.spec);
  draft.spec.replicas ??= defaultReplicas(draft, old?.spec.replicas);
}

/** The defaults and the validation of every core kind but the Cluster, whose webhook is the topology's. */
export const coreWebhooks: readonly Webhook[] = [
  defineKindWebhook(Machine, {
    defaults(draft) {
      labelWithCluster(draft);
      defaultVersion(draft.spec);
      (draft.spec.deletion ??= {}).nodeDeletionTimeoutSeconds ??= NODE_DELETION_SECONDS;
    },
    problems: machineProblems,
    immutable: ['clusterName'],
  }),
  defineKindWebhook(MachineSet, {
    defaults(draft, old) {
      defaultGroup(draft, old);
      draft.spec.selector ??= {};
      // A generated name is not known yet. The controller completes the selector then.
      if (draft.metadata.name) completeSelector(draft, false);
    },
    problems: machineSetProblems,
    immutable: ['clusterName'],
  }),
  defineKindWebhook(MachineDeployment, {
    defaults(draft, old) {
      defaultGroup(draft, old);
      draft.spec.selector ??= {};
      if (draft.metadata.name) completeSelector(draft);
      const strategy = ((draft.spec.rollout ??= {}).strategy ??= {});
      if ((strategy.type ??= 'RollingUpdate') === 'RollingUpdate')
        strategy.rollingUpdate = { ...ROLLING_UPDATE, ...strategy.rollingUpdate };
    },
    problems: machineDeploymentProblems,
    immutable: ['clusterName'],
  }),
  defineKindWebhook(MachinePool, {
    defaults(draft, old) {
      defaultGroup(draft, old);
      (draft.spec.template.spec.deletion ??= {}).nodeDeletionTimeoutSeconds ??= NODE_DELETION_SECONDS;
    },
    problems: (pool) => [...templateProblems(pool), ...poolTaintProblems(pool)],
    immutable: ['clusterName'],
  }),
  defineKindWebhook(MachineHealthCheck, {
    defaults(draft) {
      labelWithCluster(draft);
      (draft.spec.checks ??= {}).nodeStartupTimeoutSeconds ??= NODE_STARTUP_SECONDS;
    },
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
