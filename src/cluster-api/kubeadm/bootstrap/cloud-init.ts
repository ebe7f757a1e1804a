import { CERTIFICATES_DIR, type KubeadmConfigSpec } from '../../api/kubeadm-config.ts';
import type { ClusterCertificates } from '../../core/pki/cluster-certificates.ts';
import { kubeadmCommand } from './kubeadm-file.ts';
import { yamlText } from './yaml-text.ts';

export type File = NonNullable<KubeadmConfigSpec['files']>[number];
type User = NonNullable<KubeadmConfigSpec['users']>[number];
type DiskSetup = Required<NonNullable<KubeadmConfigSpec['diskSetup']>>;
type Partition = DiskSetup['partitions'][number];
type Filesystem = DiskSetup['filesystems'][number];

const CONFIG_PATH = { init: '/run/kubeadm/kubeadm.yaml', join: '/run/kubeadm/kubeadm-join-config.yaml' };
/** sfdisk's partition type codes. cloud-init converts them for sgdisk, and passes a GUID unchanged. */
const PARTITION_CODES: Readonly<Record<string, number | string>> = {
  Linux: 83,
  LinuxSwap: 82,
  LinuxExtended: 85,
  LinuxRAID: 'fd',
  LVM: '8e',
  Fat32: '0c',
  NTFS: '07',
};

export function rootFile(path: string, content: string, permissions = '0640'): File {
  return { path, owner: 'root:root', permissions, content };
}

/** The key pairs, where a control plane's kubeadm looks for them. */
export function certificateFiles(spec: KubeadmConfigSpec, pairs: ClusterCertificates['pairs']): File[] {
  const { certificatesDir = CERTIFICATES_DIR, etcd } = spec.clusterConfiguration ?? {};
  const inFolder = (name: string) => `${certificatesDir.replace(/\/$/, '')}/${name}`;
  const external = etcd?.external;
  const places = [
    [pairs.ca, inFolder('ca.crt'), inFolder('ca.key')],
    external
      ? ([pairs.etcd, external.caFile] as const)
      : ([pairs.etcd, inFolder('etcd/ca.crt'), inFolder('etcd/ca.key')] as const),
    [pairs.proxy, inFolder('front-proxy-ca.crt'), inFolder('front-proxy-ca.key')],
    [pairs.sa, inFolder('sa.pub'), inFolder('sa.key')],
    [pairs['apiserver-etcd-client'], external?.certFile, external?.keyFile],
  ] as const;
  return places.flatMap(([pair, certPath, keyPath]) => [
    ...(pair && certPath ? [rootFile(certPath, pair.cert)] : []),
    ...(pair && keyPath ? [rootFile(keyPath, pair.key, '0600')] : []),
  ]);
}

/** The data that runs kubeadm with this config. The spec's files and users must have had their Secrets resolved. */
export function cloudInit(spec: KubeadmConfigSpec, verb: 'init' | 'join', kubeadmConfig: string): string {
  const { diskSetup, ntp } = spec;
  const files = [
    ...(spec.files ?? []),
    rootFile(CONFIG_PATH[verb], kubeadmConfig),
    rootFile('/run/cluster-api/placeholder', 'This file makes the folder in which success is recorded.\n'),
  ];
  const kubeadm = kubeadmCommand(spec, verb, CONFIG_PATH[verb]);
  const partitions = filled(diskSetup?.partitions);
  return `## template: jinja\n#cloud-config\n${yamlText({
    write_files: files.map(fileOf),
    bootcmd: filled(spec.bootCommands),
    runcmd: [
      ...(spec.preKubeadmCommands ?? []),
      `${kubeadm} && echo success > /run/cluster-api/bootstrap-success.complete`,
      ...(spec.postKubeadmCommands ?? []),
    ],
    ntp: ntp && { enabled: ntp.enabled, servers: filled(ntp.servers) },
    users: filled(spec.users)?.map(userOf),
    disk_setup: partitions && Object.fromEntries(partitions.map((partition) => [partition.device, diskOf(partition)])),
    fs_setup: filled(diskSetup?.filesystems)?.map(filesystemOf),
    mounts: filled(spec.mounts),
  })}`;
}

/**
 * Returns the fields of a spec that cloud-init cannot express. Its `inactive` is a number of days, and ours is a
 * boolean.
 */
export function leftOutOfCloudInit({ users = [] }: KubeadmConfigSpec): string[] {
  return users.flatMap(({ inactive }, index) => (inactive ? [`users[${index}].inactive`] : []));
}

/** cloud-init refuses an empty list. */
function filled<T>(list: readonly T[] | undefined): readonly T[] | undefined {
  return list?.length ? list : undefined;
}

function fileOf({ path, owner, permissions, encoding, append, content }: File): object {
  return { path, owner, permissions, encoding, append, content };
}

function filesystemOf({ device, filesystem, label, partition, overwrite, replaceFS, extraOpts }: Filesystem): object {
  return { device, filesystem, label, partition, overwrite, replace_fs: replaceFS, extra_opts: filled(extraOpts) };
}

function userOf(user: User): object {
  const { name, gecos, groups, passwd, shell, sudo } = user;
  return {
    name,
    gecos,
    groups,
    passwd,
    shell,
    sudo,
    homedir: user.homeDir,
    lock_passwd: user.lockPassword,
    primary_group: user.primaryGroup,
    ssh_authorized_keys: filled(user.sshAuthorizedKeys),
  };
}

function diskOf({ tableType, layout, diskLayout, overwrite }: Partition): object {
  const parts = diskLayout?.map(({ percentage, partitionType: type }) =>
    type ? [percentage, PARTITION_CODES[type] ?? type] : percentage,
  );
  return { table_type: tableType, layout: parts ?? layout, overwrite };
}
