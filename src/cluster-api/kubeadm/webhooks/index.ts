import type { Webhook } from 'evenkeel';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import { KubeadmConfig, KubeadmConfigTemplate } from '../../api/kubeadm-config.ts';
import { defineKindWebhook } from '../../core/webhooks/define-kind-webhook.ts';
import { taintProblems } from '../../core/webhooks/problems.ts';
import { controlPlaneChangeProblems, controlPlaneProblems, defaultControlPlane } from './control-plane.ts';
import { kubeadmConfigProblems } from './kubeadm-config.ts';

/** The defaulting and validating webhooks of the kubeadm kinds. */
export const kubeadmWebhooks: readonly Webhook[] = [
  defineKindWebhook(KubeadmConfig, { problems: ({ spec }) => kubeadmConfigProblems('spec', spec) }),
  defineKindWebhook(KubeadmConfigTemplate, {
    problems: ({ spec }) => kubeadmConfigProblems('spec.template.spec', spec.template.spec ?? {}),
  }),
  defineKindWebhook(KubeadmControlPlane, {
    defaults: defaultControlPlane,
    problems: (controlPlane, { old }) => [
      ...controlPlaneProblems(controlPlane),
      ...taintProblems('spec.machineTemplate.spec', controlPlane.spec.machineTemplate.spec),
      ...(old ? controlPlaneChangeProblems(controlPlane, old) : []),
    ],
  }),
];
