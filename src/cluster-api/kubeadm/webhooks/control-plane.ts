// The defaults of a KubeadmControlPlane, and what can be wrong with one.

import { isDeepStrictEqual } from 'node:util';
import type { Draft } from 'evenkeel';
import {
  isStacked,
  KubeadmControlPlane,
  KubeadmControlPlaneTemplate,
  ODD_REPLICAS,
  SOME_REPLICAS,
} from '../../api/control-plane.ts';
import type { ClusterConfiguration } from '../../api/kubeadm-config.ts';
import { namingProblems } from '../../api/machine-naming.ts';
import { unless } from '../../api/validation.ts';
import { minorsAhead, parseVersion, withV } from '../../api/version.ts';
import { defineKindWebhook } from '../../core/webhooks/define-kind-webhook.ts';
import { metadataProblems } from '../../core/webhooks/problems.ts';
import { taintProblems } from '../../core/webhooks/taints.ts';
import { kubeadmConfigProblems } from './kubeadm-config.ts';

const CERTIFICATE_DAYS = 365;
const AUTHORITY_DAYS = 3650;
const CLUSTER = 'spec.kubeadmConfigSpec.clusterConfiguration';
const TAG = /^\w[-\w.]{0,127}$/;
const REPOSITORY = /^[A-Za-z0-9[][-\w.:[\]]*(?:\/[a-z0-9][-a-z0-9_.]*)*$/;

export function configurationOf({ spec }: Pick<KubeadmControlPlane, 'spec'>): ClusterConfiguration {
  return spec.kubeadmConfigSpec?.clusterConfiguration ?? {};
}

export function maxSurgeOf({ spec }: Pick<KubeadmControlPlane, 'spec'>): number {
  const given = String(spec.rollout?.strategy?.rollingUpdate?.maxSurge ?? 1);
  return /^\d+$/.test(given) ? Number(given) : Number.NaN;
}

function defaultControlPlane({ spec }: Draft<KubeadmControlPlane>): void {
  spec.replicas ??= 1;
  spec.version = withV(spec.version);
  const strategy = ((spec.rollout ??= {}).strategy ??= {});
  strategy.type ??= 'RollingUpdate';
  (strategy.rollingUpdate ??= {}).maxSurge ??= 1;
}

function imageProblems({ imageRepository, dns, etcd }: ClusterConfiguration): string[] {
  const images = { '': { imageRepository, imageTag: undefined }, 'dns.': dns, 'etcd.local.': etcd?.local };
  return Object.entries(images).flatMap(([path, { imageTag = 'v1', imageRepository: repository = 'a' } = {}]) => [
    ...unless(TAG.test(imageTag), `${CLUSTER}.${path}imageTag must be a tag: letters, digits, _, - and .`),
    ...unless(REPOSITORY.test(repository), `${CLUSTER}.${path}imageRepository must be such as registry.k8s.io/images`),
  ]);
}

/** How long a Machine's certificates last. Before Kubernetes 1.31, kubeadm cannot be told. */
export function certificateDays(asked: number | undefined, version: string | undefined): number {
  return minorsAhead(version, 'v1.31.0') < 0 ? CERTIFICATE_DAYS : (asked ?? CERTIFICATE_DAYS);
}

function certificateProblems(controlPlane: Pick<KubeadmControlPlane, 'metadata' | 'spec'>): string[] {
  const { certificateValidityPeriodDays: days, caCertificateValidityPeriodDays = AUTHORITY_DAYS } =
    configurationOf(controlPlane);
  const lasting = certificateDays(days, controlPlane.spec.version);
  return [
    ...unless(
      (days ?? 0) <= caCertificateValidityPeriodDays,
      `${CLUSTER}.certificateValidityPeriodDays may not be above caCertificateValidityPeriodDays`,
    ),
    ...unless(
      (controlPlane.spec.rollout?.before?.certificatesExpiryDays ?? 0) < lasting,
      `spec.rollout.before.certificatesExpiryDays must be below the ${lasting} days that certificates last`,
    ),
  ];
}

export function controlPlaneProblems(controlPlane: Pick<KubeadmControlPlane, 'metadata' | 'spec'>): string[] {
  const { replicas = 1, version, kubeadmConfigSpec = {}, machineTemplate, machineNaming } = controlPlane.spec;
  const [configuration, surge] = [configurationOf(controlPlane), maxSurgeOf(controlPlane)];
  const [init, join] = [kubeadmConfigSpec.initConfiguration, kubeadmConfigSpec.joinConfiguration].map(
    (each) => each?.timeouts?.controlPlaneComponentHealthCheckSeconds,
  );
  const surgePath = 'spec.rollout.strategy.rollingUpdate.maxSurge';
  return [
    ...unless(parseVersion(version), 'spec.version must be a semantic version, such as v1.34.1'),
    ...(replicas < 1 ? [SOME_REPLICAS] : unless(replicas % 2 === 1 || !isStacked(controlPlane), ODD_REPLICAS)),
    ...unless(surge <= 1, `${surgePath} must be 0 or 1`),
    ...unless(surge !== 0 || replicas >= 3, `${surgePath} may be 0 only with at least 3 replicas`),
    ...unless(
      isStacked(controlPlane) || !configuration.etcd?.local,
      `${CLUSTER}.etcd may have local or external, not both`,
    ),
    ...unless(
      init === join,
      'spec.kubeadmConfigSpec: timeouts.controlPlaneComponentHealthCheckSeconds must be the same in initConfiguration and joinConfiguration',
    ),
    ...imageProblems(configuration),
    ...certificateProblems(controlPlane),
    ...kubeadmConfigProblems('spec.kubeadmConfigSpec', kubeadmConfigSpec),
    ...metadataProblems('spec.machineTemplate.metadata', machineTemplate.metadata),
    ...taintProblems('spec.machineTemplate.spec', machineTemplate.spec, 'control-plane'),
    ...namingProblems(machineNaming?.template, {
      owner: 'kubeadmControlPlane',
      set: controlPlane.metadata.name || 'generated',
      cluster: 'cluster',
    }),
  ];
}

function controlPlaneChangeProblems(controlPlane: KubeadmControlPlane, old: KubeadmControlPlane): string[] {
  const [now, before] = [configurationOf(controlPlane), configurationOf(old)];
  const fixed = ['controlPlaneEndpoint', 'certificatesDir', 'caCertificateValidityPeriodDays'] as const;
  return [
    ...unless(
      !(minorsAhead(controlPlane.spec.version, old.spec.version) > 1),
      `spec.version may rise by one minor version at a time, and was ${old.spec.version}`,
    ),
    ...unless(isStacked(controlPlane) === isStacked(old), `${CLUSTER}.etcd cannot change between local and external`),
    ...fixed.flatMap((field) => unless(now[field] === before[field], `${CLUSTER}.${field} cannot be changed`)),
  ];
}

/** A template is held to the rules of a control plane that has it, and three replicas. */
function templateProblems({ metadata, spec: given }: KubeadmControlPlaneTemplate): string[] {
  const template = given?.template;
  const { machineTemplate, ...options } = template?.spec ?? {};
  const infrastructureRef = { apiGroup: 'example.com', kind: 'Template', name: 'template' };
  const spec = {
    ...options,
    replicas: 3,
    version: 'v1.34.0',
    machineTemplate: { ...machineTemplate, spec: { ...machineTemplate?.spec, infrastructureRef } },
  };
  return [
    ...controlPlaneProblems({ metadata, spec }).map((problem) => problem.replace(/^spec/, 'spec.template.spec')),
    ...metadataProblems('spec.template.metadata', template?.metadata),
  ];
}

const templateWebhook = defineKindWebhook(KubeadmControlPlaneTemplate, {
  problems: (template, { old }) => [
    ...templateProblems(template),
    ...unless(
      !old || isDeepStrictEqual(old.spec?.template.spec, template.spec?.template.spec),
      'spec.template.spec cannot be changed; create another template, and name that in the class',
    ),
  ],
});

const controlPlaneWebhook = defineKindWebhook(KubeadmControlPlane, {
  defaults: defaultControlPlane,
  problems: (controlPlane, { old }) => [
    ...controlPlaneProblems(controlPlane),
    ...(old ? controlPlaneChangeProblems(controlPlane, old) : []),
  ],
});

export const controlPlaneWebhooks = [controlPlaneWebhook, templateWebhook];
