import { isDeepStrictEqual } from 'node:util';
import { type AdmissionRequest, defineWebhook, type Draft, type Frozen, type Resource, type Webhook } from 'evenkeel';
import { unless } from '../../provider/validation.ts';
import { Cluster } from '../../api/cluster.ts';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import { MachineHealthCheck } from '../../api/health-check.ts';
import { KubeadmConfig, KubeadmConfigTemplate } from '../../api/kubeadm-config.ts';
import { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import { Machine, MachineDrainRule, type MachineSpec } from '../../api/machine.ts';
import { ClusterResourceSet, ClusterResourceSetBinding } from '../../api/resource-set.ts';
import {
  controlPlaneChangeProblems,
  controlPlaneProblems,
  defaultControlPlane,
} from '../../kubeadm/webhooks/control-plane.ts';
import {
  defaultHealthCheck,
  defaultMachine,
  defaultMachineDeployment,
  defaultMachinePool,
  defaultMachineSet,
} from './defaults.ts';
import { kubeadmConfigProblems } from '../../kubeadm/webhooks/kubeadm-config.ts';
import {
  clusterProblems,
  drainRuleProblems,
  healthCheckProblems,
  machineDeploymentProblems,
  machineProblems,
  machineSetProblems,
  resourceSetProblems,
  templateProblems,
} from './problems.ts';
import { unknownFields } from './unknown-fields.ts';

export const NO_TOPOLOGY =
  'ClusterClass is not supported, so spec.topology has no effect; set infrastructureRef and controlPlaneRef';
export const NO_TAINTS = 'taints are not supported; remove them, and taint the Node through its bootstrap config';

interface Rules<T extends { spec: object }> {
  readonly defaults?: (draft: Draft<T>, old: Frozen<T> | undefined) => void;
  readonly problems?: (object: Frozen<T>, request: AdmissionRequest<T>) => string[];
  /** The fields of the spec that cannot change once they are set. */
  readonly fixed?: readonly (keyof T['spec'] & string)[];
}

function webhook<T extends { spec: object }>(kind: Resource<T>, { defaults, problems, fixed = [] }: Rules<T>): Webhook {
  const schema = kind.crd.spec.versions[0]?.schema.openAPIV3Schema.properties?.spec;
  const specOf = (object: unknown) => (object as { spec?: Record<string, unknown> } | undefined)?.spec;
  return defineWebhook({
    for: kind,
    default:
      defaults &&
      ((draft, { old }) => {
        // The server has yet to check the schema, and it names a missing field better than a TypeError would.
        if (kind.problems(draft).every((problem) => problem.startsWith('spec.selector:'))) defaults(draft, old);
      }),
    validate(object, request) {
      const [spec, old] = [specOf(object), specOf(request.old)];
      for (const path of unknownFields(spec, schema, 'spec'))
        request.warn(`${path} is not a known field; it is kept, and has no effect`);
      const changed = fixed.filter(
        (field) => old?.[field] !== undefined && !isDeepStrictEqual(old[field], spec?.[field]),
      );
      return [...(problems?.(object, request) ?? []), ...changed.map((field) => `spec.${field} cannot be changed`)];
    },
  });
}

function taintProblems(path: string, { taints }: Pick<MachineSpec, 'taints'>): string[] {
  return unless(!taints?.length, `${path}: ${NO_TAINTS}`);
}

function templateTaints({ spec }: MachineSet | MachineDeployment | MachinePool): string[] {
  return taintProblems('spec.template.spec', spec.template.spec);
}

/** The defaults and the validation of every core kind. */
export const webhooks: readonly Webhook[] = [
  webhook(Cluster, {
    problems(cluster, { old, warn }) {
      if (cluster.spec.topology) warn(NO_TOPOLOGY);
      const removed = (['infrastructureRef', 'controlPlaneRef'] as const).filter(
        (field) => old?.spec[field] && !cluster.spec[field],
      );
      return [...clusterProblems(cluster), ...removed.map((field) => `spec.${field} cannot be removed`)];
    },
  }),
  webhook(Machine, {
    defaults: defaultMachine,
    problems: (machine) => [...machineProblems(machine), ...taintProblems('spec', machine.spec)],
    fixed: ['clusterName'],
  }),
  webhook(MachineSet, {
    defaults: defaultMachineSet,
    problems: (set) => [...machineSetProblems(set), ...templateTaints(set)],
    fixed: ['clusterName'],
  }),
  webhook(MachineDeployment, {
    defaults: defaultMachineDeployment,
    problems: (deployment) => [...machineDeploymentProblems(deployment), ...templateTaints(deployment)],
    fixed: ['clusterName'],
  }),
  webhook(MachinePool, {
    defaults: defaultMachinePool,
    problems: (pool) => [...templateProblems(pool), ...templateTaints(pool)],
    fixed: ['clusterName'],
  }),
  webhook(MachineHealthCheck, { defaults: defaultHealthCheck, problems: healthCheckProblems, fixed: ['clusterName'] }),
  webhook(KubeadmConfig, { problems: ({ spec }) => kubeadmConfigProblems('spec', spec) }),
  webhook(KubeadmConfigTemplate, {
    problems: ({ spec }) => kubeadmConfigProblems('spec.template.spec', spec.template.spec ?? {}),
  }),
  webhook(KubeadmControlPlane, {
    defaults: defaultControlPlane,
    problems(plane, { old }) {
      return [
        ...controlPlaneProblems(plane),
        ...taintProblems('spec.machineTemplate.spec', plane.spec.machineTemplate.spec),
        ...(old ? controlPlaneChangeProblems(plane, old) : []),
      ];
    },
  }),
  webhook(MachineDrainRule, { problems: drainRuleProblems }),
  webhook(ClusterResourceSet, {
    defaults: ({ spec }) => void (spec.strategy ??= 'ApplyOnce'),
    problems: resourceSetProblems,
    fixed: ['clusterSelector', 'strategy'],
  }),
  webhook(ClusterResourceSetBinding, { fixed: ['clusterName'] }),
];
