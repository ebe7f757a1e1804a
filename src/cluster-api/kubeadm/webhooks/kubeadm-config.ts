import { sum } from '../../api/amount.ts';
import { KubeadmConfig, type KubeadmConfigSpec, KubeadmConfigTemplate } from '../../api/kubeadm-config.ts';
import { unless } from '../../api/validation.ts';
import { defineKindWebhook } from '../../core/webhooks/define-kind-webhook.ts';
import { metadataProblems } from '../../core/webhooks/problems.ts';
import { ignitionProblems } from './ignition.ts';

/** Returns the validation errors of a KubeadmConfig's spec, wherever it stands. */
export function kubeadmConfigProblems(path: string, spec: KubeadmConfigSpec): string[] {
  const { files = [], users = [], diskSetup, joinConfiguration } = spec;
  const { authProvider, exec } = joinConfiguration?.discovery?.file?.kubeConfig?.user ?? {};
  return [
    ...ignitionProblems(spec),
    ...files.flatMap((file, index) => [
      ...unless(!file.content || !file.contentFrom, `files[${index}] may have content or contentFrom, not both`),
      ...unless(
        files.findIndex((other) => other.path === file.path) === index,
        `files[${index}].path is that of an earlier file`,
      ),
    ]),
    ...users.flatMap(({ passwd, passwdFrom }, index) =>
      unless(!passwd || !passwdFrom, `users[${index}] may have passwd or passwdFrom, not both`),
    ),
    ...unless(
      !authProvider || !exec,
      'joinConfiguration.discovery.file.kubeConfig.user may have authProvider or exec, not both',
    ),
    ...(diskSetup?.partitions ?? []).flatMap(({ layout, diskLayout }, index) =>
      [
        ...unless((layout === undefined) !== (diskLayout === undefined), ' needs either layout or diskLayout'),
        ...unless(sum(diskLayout ?? [], (it) => it.percentage) <= 100, '.diskLayout adds up to more than 100 percent'),
      ].map((problem) => `diskSetup.partitions[${index}]${problem}`),
    ),
    ...repeatedArguments(spec),
  ].map((problem) => `${path}.${problem}`);
}

function repeatedArguments(spec: KubeadmConfigSpec): string[] {
  const { clusterConfiguration: cluster, initConfiguration, joinConfiguration } = spec;
  const lists = {
    'clusterConfiguration.apiServer.extraArgs': cluster?.apiServer?.extraArgs,
    'clusterConfiguration.controllerManager.extraArgs': cluster?.controllerManager?.extraArgs,
    'clusterConfiguration.scheduler.extraArgs': cluster?.scheduler?.extraArgs,
    'clusterConfiguration.etcd.local.extraArgs': cluster?.etcd?.local?.extraArgs,
    'initConfiguration.nodeRegistration.kubeletExtraArgs': initConfiguration?.nodeRegistration?.kubeletExtraArgs,
    'joinConfiguration.nodeRegistration.kubeletExtraArgs': joinConfiguration?.nodeRegistration?.kubeletExtraArgs,
  };
  return Object.entries(lists).flatMap(([path, list = []]) =>
    unless(new Set(list.map(({ name }) => name)).size === list.length, `${path} may have each name only once`),
  );
}

export const kubeadmConfigWebhooks = [
  defineKindWebhook(KubeadmConfig, { problems: ({ spec = {} }) => kubeadmConfigProblems('spec', spec) }),
  defineKindWebhook(KubeadmConfigTemplate, {
    problems: ({ spec }) => [
      ...kubeadmConfigProblems('spec.template.spec', spec?.template.spec ?? {}),
      ...metadataProblems('spec.template.metadata', spec?.template.metadata),
    ],
  }),
];
