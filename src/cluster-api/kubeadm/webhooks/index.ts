import { isDeepStrictEqual } from 'node:util';
import { type AdmissionRequest, defineWebhook, type Draft, type Frozen, type Resource, type Webhook } from 'evenkeel';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import { KubeadmConfig, KubeadmConfigTemplate } from '../../api/kubeadm-config.ts';
import type { MachineSpec } from '../../api/machine.ts';
import { unknownFields } from '../../core/webhooks/unknown-fields.ts';
import { NO_TAINTS } from '../../core/webhooks/webhooks.ts';
import { unless } from '../../provider/validation.ts';
import { controlPlaneChangeProblems, controlPlaneProblems, defaultControlPlane } from './control-plane.ts';
import { kubeadmConfigProblems } from './kubeadm-config.ts';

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

/** The defaulting and validating webhooks of the kubeadm kinds. */
export const kubeadmWebhooks: readonly Webhook[] = [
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
];
