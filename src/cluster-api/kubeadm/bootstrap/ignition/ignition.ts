// The bootstrap data in the format `ignition`. The paths and the unit's name are upstream's, because users' commands and
// drop-ins refer to them.

import type { KubeadmConfigSpec } from '../../../api/kubeadm-config.ts';
import { kubeadmCommand } from '../kubeadm-file.ts';
import { additionalConfigOf } from './additional-config.ts';
import type { Clc, File, Unit } from './clc-schema.ts';
import { transpile } from './transpile.ts';
import { mountUnitName } from './unit-file.ts';

type Spec = Required<KubeadmConfigSpec>;

const [SCRIPT_PATH, CONFIG_PATH] = ['/etc/kubeadm.sh', '/etc/kubeadm.yml'];
const INSTALL = ['[Install]', 'WantedBy=multi-user.target'];

function lines(...all: readonly string[]): string {
  return all.map((line) => `${line}\n`).join('');
}

function textFile(path: string, mode: number, ...content: readonly string[]): File {
  return { path, mode, contents: { inline: lines(...content) } };
}

/** The script moves kubeadm's config away once kubeadm has succeeded, so the unit does nothing at later boots. */
const KUBEADM_UNIT: Unit = {
  name: 'kubeadm.service',
  enabled: true,
  contents: lines(
    '[Unit]',
    'Description=kubeadm',
    `ConditionPathExists=${CONFIG_PATH}`,
    'After=network.target',
    '[Service]',
    'Type=oneshot',
    `ExecStart=${SCRIPT_PATH}`,
    ...INSTALL,
  ),
};

function scriptFile(spec: KubeadmConfigSpec, verb: 'init' | 'join'): File {
  const { preKubeadmCommands: before = [], postKubeadmCommands: after = [] } = spec;
  const kubeadm = [
    kubeadmCommand(spec, verb, CONFIG_PATH),
    'mkdir -p /run/cluster-api && echo success > /run/cluster-api/bootstrap-success.complete',
    `mv ${CONFIG_PATH} /tmp/`,
  ];
  return textFile(SCRIPT_PATH, 0o700, '#!/bin/bash', 'set -e', ...before, '', ...kubeadm, ...after);
}

function fileOf({
  path,
  owner = '',
  permissions,
  encoding,
  append,
  content = '',
}: NonNullable<Spec['files']>[number]): File {
  const [user, group] = owner.split(':').map((name) => (name.trim() ? { name: name.trim() } : undefined));
  const mode = permissions === undefined ? undefined : Number.parseInt(permissions.replace('o', ''), 8);
  return { path, user, group, mode, append, contents: { inline: Buffer.from(content, encoding ? 'base64' : 'utf8') } };
}

function userOf(user: NonNullable<Spec['users']>[number]) {
  return {
    name: user.name,
    gecos: user.gecos,
    shell: user.shell,
    groups: user.groups?.split(/[,\s]+/).filter(Boolean),
    home_dir: user.homeDir,
    password_hash: user.passwd,
    primary_group: user.primaryGroup,
    ssh_authorized_keys: user.sshAuthorizedKeys?.slice(),
  };
}

/** Ignition has no settings for sudo or for logging in with a password, so these are files. */
function loginFiles({ users = [] }: KubeadmConfigSpec): File[] {
  const files = users.flatMap(({ name, sudo }) =>
    sudo ? textFile(`/etc/sudoers.d/${name}`, 0o600, `${name} ${sudo}`) : [],
  );
  const unlocked = users.filter(({ lockPassword }) => lockPassword === false).map(({ name }) => name);
  if (unlocked.length === 0) return files;
  const settings = [
    'Subsystem sftp internal-sftp',
    'ClientAliveInterval 180',
    'UseDNS no',
    'UsePAM yes',
    'PrintLastLog no',
    'PrintMotd no',
  ];
  const exception = [`Match User ${unlocked.join()}`, '  PasswordAuthentication yes'];
  return [...files, textFile('/etc/ssh/sshd_config', 0o600, ...settings, ...exception)];
}

function ntpFiles({ ntp }: KubeadmConfigSpec): File[] {
  if (!ntp?.enabled || !ntp.servers?.length) return [];
  const rules = ['default nomodify nopeer noquery notrap limited kod', '127.0.0.1', '[::1]'].map(
    (rule) => `restrict ${rule}`,
  );
  return [textFile('/etc/ntp.conf', 0o644, ...ntp.servers.map((server) => `server ${server}`), ...rules)];
}

/** A mount is a filesystem's label, the mount point, and any options. A device or `UUID=…` can replace the label. */
function mountUnits({ mounts = [], diskSetup }: KubeadmConfigSpec): Unit[] {
  return mounts.map(([source = '', where = '', ...options]) => {
    const device = diskSetup?.filesystems?.find(({ label }) => label === source)?.device;
    const what = device ?? (/^\/|=/.test(source) ? source : `LABEL=${source}`);
    const settings = [
      '[Unit]',
      `Description=Mount ${source}`,
      '[Mount]',
      `What=${what}`,
      `Where=${where}`,
      `Options=${options.join()}`,
    ];
    // To systemd, a single % starts a specifier.
    const contents = lines(...settings, ...INSTALL).replaceAll('%', '%%');
    return { name: mountUnitName(where), enabled: true, contents };
  });
}

function disksOf({ diskSetup: { partitions = [], filesystems = [] } = {} }: KubeadmConfigSpec): Clc['storage'] {
  return {
    disks: partitions.map(({ device, overwrite, layout }) => ({
      device,
      wipe_table: overwrite,
      partitions: layout ? [{}] : [],
    })),
    filesystems: filesystems.map(({ device, filesystem: format, label, overwrite, extraOpts }) => ({
      name: label,
      mount: { device, format, label, wipe_filesystem: overwrite, options: extraOpts?.slice() },
    })),
  };
}

/** The data that runs kubeadm with this config. The spec must be valid, and must have had its Secrets resolved. */
export function ignition(spec: KubeadmConfigSpec, verb: 'init' | 'join', kubeadmConfig: string): string {
  const files = [
    ...loginFiles(spec),
    ...(spec.files ?? []).map(fileOf),
    scriptFile(spec, verb),
    { path: CONFIG_PATH, mode: 0o600, contents: { inline: `---\n${kubeadmConfig}` } },
    ...ntpFiles(spec),
  ];
  const units = [
    KUBEADM_UNIT,
    ...(spec.ntp?.enabled ? [{ name: 'ntpd.service', enabled: true }] : []),
    ...mountUnits(spec),
  ];
  const base = { passwd: { users: spec.users?.map(userOf) }, storage: { ...disksOf(spec), files }, systemd: { units } };
  return transpile(base, additionalConfigOf(spec).config);
}
