// What a KubeadmConfig's spec may hold in the format `ignition`.

import type { KubeadmConfigSpec } from '../../api/kubeadm-config.ts';
import { eachOf, unless } from '../../api/validation.ts';
import { additionalConfigOf } from '../bootstrap/ignition/additional-config.ts';
import { LABEL_LIMITS } from '../bootstrap/ignition/clc-values.ts';

function unsupported(field: string, isSet: unknown, remedy = 'remove it'): string[] {
  return unless(!isSet, `${field} is not supported in the format ignition; ${remedy}`);
}

function absolute(field: string, path = '/'): string[] {
  return unless(path.startsWith('/'), `${field} must be an absolute path`);
}

/** Whether it is base64, which may be broken into lines. */
export function isBase64(text: string): boolean {
  const joined = text.replaceAll(/\s/g, '');
  return joined.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(joined);
}

/** The paths at which key pairs and the discovery file are written. */
function generatedFileProblems({ clusterConfiguration, joinConfiguration }: KubeadmConfigSpec): string[] {
  const { external } = clusterConfiguration?.etcd ?? {};
  const { file } = joinConfiguration?.discovery ?? {};
  return [
    ...absolute('clusterConfiguration.certificatesDir', clusterConfiguration?.certificatesDir),
    ...(['caFile', 'certFile', 'keyFile'] as const).flatMap((field) =>
      absolute(`clusterConfiguration.etcd.external.${field}`, external?.[field]),
    ),
    ...absolute('joinConfiguration.discovery.file.kubeConfigPath', file?.kubeConfig && file.kubeConfigPath),
  ];
}

function diskProblems({ partitions, filesystems }: NonNullable<KubeadmConfigSpec['diskSetup']>): string[] {
  const labels = ['root', ...(filesystems ?? []).map(({ label }) => label)];
  return [
    ...eachOf('diskSetup.partitions', partitions, ({ device, tableType, diskLayout }) => [
      ...absolute('.device', device),
      ...unsupported('.tableType: mbr', tableType === 'mbr', 'use gpt'),
      ...unsupported('.diskLayout', diskLayout?.length, 'use layout, or storage.disks in the additionalConfig'),
    ]),
    ...eachOf(
      'diskSetup.filesystems',
      filesystems,
      ({ device, filesystem, label = '', partition, replaceFS }, index) => {
        const limit = LABEL_LIMITS.get(filesystem);
        return [
          ...absolute('.device', device),
          ...unsupported(`.filesystem: ${filesystem}`, !limit, `use one of ${[...LABEL_LIMITS.keys()].join(', ')}`),
          ...unless(!limit || Buffer.byteLength(label) <= limit, `.label may have at most ${limit} bytes`),
          ...unless(!label || labels.indexOf(label) > index, '.label is root, or that of an earlier filesystem'),
          ...unsupported('.partition', partition, 'name the partition in device'),
          ...unsupported('.replaceFS', replaceFS, 'use overwrite'),
        ];
      },
    ),
  ];
}

/** Returns the validation errors that depend on `format`. Each starts with a path in the spec. */
export function ignitionProblems(spec: KubeadmConfigSpec): string[] {
  if (spec.format !== 'ignition') {
    const isConfigured = Object.keys(spec.ignition?.containerLinuxConfig ?? {}).length > 0;
    return unless(!isConfigured, 'format must be ignition, since the field ignition is set');
  }
  return [
    ...unsupported('bootCommands', spec.bootCommands?.length, 'use preKubeadmCommands'),
    ...eachOf('users', spec.users, ({ name, inactive }) => [
      ...unless(!/[\s\p{Cc}/,]/u.test(name), '.name may have no space, comma or slash'),
      ...unsupported('.inactive', inactive),
    ]),
    ...eachOf('files', spec.files, ({ path, permissions = '0', encoding, content = '' }) => [
      ...absolute('.path', path),
      ...unless(/^(?:0o?)?[0-7]{1,4}$/.test(permissions), '.permissions must be an octal mode, such as 0640'),
      ...unsupported(`.encoding: ${encoding}`, encoding?.startsWith('gzip'), 'use base64'),
      ...unless(encoding !== 'base64' || isBase64(content), '.content must be base64, as its encoding says'),
    ]),
    ...eachOf('ntp.servers', spec.ntp?.servers, (server) => unless(!/\p{Cc}/u.test(server), ' must be one line')),
    ...eachOf('mounts', spec.mounts, (mount) => [
      ...unless(mount[1]?.startsWith('/'), ' must be a label, an absolute path, and any options'),
      ...unless(
        !mount.some((part) => /\p{Cc}|\\$/u.test(part)),
        ' may have no line break, and no part that ends with a backslash',
      ),
    ]),
    ...generatedFileProblems(spec),
    ...diskProblems(spec.diskSetup ?? {}),
    ...additionalConfigOf(spec).problems,
  ];
}
