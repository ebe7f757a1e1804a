// Turns Container Linux Configs into one Ignition config of the specification 2.3.

import type { Clc, File, Unit } from './clc-schema.ts';

/** Ignition's keys are those of a Container Linux Config in camel case, except for these. */
const RENAMED: Readonly<Record<string, string>> = { size: 'sizeMiB', start: 'startMiB' };

const LOCKSMITH_VARIABLES = {
  reboot_strategy: 'REBOOT_STRATEGY',
  window_start: 'LOCKSMITHD_REBOOT_WINDOW_START',
  window_length: 'LOCKSMITHD_REBOOT_WINDOW_LENGTH',
  group: 'LOCKSMITHD_GROUP',
  etcd_endpoints: 'LOCKSMITHD_ENDPOINT',
  etcd_cafile: 'LOCKSMITHD_ETCD_CAFILE',
  etcd_certfile: 'LOCKSMITHD_ETCD_CERTFILE',
  etcd_keyfile: 'LOCKSMITHD_ETCD_KEYFILE',
};

function dataUrl(content: string | Uint8Array): string {
  const escape = (byte: string) => `%${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`;
  return `data:,${Buffer.from(content)
    .toString('latin1')
    .replaceAll(/[^\w.~-]/g, escape)}`;
}

function fileOf({ mode = 0o644, contents: { inline = '', remote = {} } = {}, ...rest }: File): object {
  const { url, compression, verification } = remote;
  const contents = { source: url || dataUrl(inline), compression, verification };
  return { ...rest, mode, contents };
}

/** The sections `update` and `locksmith` are two halves of one file. */
function updateFiles({ update = {}, locksmith = {} }: Clc): File[] {
  const updates = Object.entries({ ...update, group: update.group?.toLowerCase() });
  const lines = [
    ...updates.flatMap(([key, value]) => (value ? `${key.toUpperCase()}=${value}\n` : [])),
    ...Object.entries(LOCKSMITH_VARIABLES).flatMap(([key, variable]) => {
      const value = locksmith[key as keyof typeof LOCKSMITH_VARIABLES];
      return value === undefined ? [] : `${variable}=${JSON.stringify(value)}\n`;
    }),
  ];
  return lines.length > 0 ? [{ path: '/etc/coreos/update.conf', contents: { inline: lines.join('') } }] : [];
}

function dockerUnits({ docker }: Clc): Unit[] {
  if (!docker) return [];
  const contents = `[Service]\nEnvironment="DOCKER_OPTS=${docker.flags?.join(' ') ?? ''}"`;
  return [{ name: 'docker.service', enable: true, dropins: [{ name: '20-clct-docker.conf', contents }] }];
}

/** Gives a value Ignition's keys, joins the two parts of each hash, and drops empty lists. */
function inIgnitionForm(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(inIgnitionForm) : undefined;
  if (typeof value !== 'object' || value === null) return value;
  if ('function' in value && 'sum' in value) return `${String(value.function)}-${String(value.sum)}`;
  const camelCase = (key: string) => key.replaceAll(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [RENAMED[key] ?? camelCase(key), inIgnitionForm(item)]),
  );
}

/**
 * Returns the JSON for Ignition. The lists of the two configs are joined, with those of `additional` last. Ignition
 * works through a list in order, so a later file or unit changes an earlier one of the same name.
 */
export function transpile(base: Omit<Clc, 'ignition'>, additional: Clc): string {
  const both = <T>(listOf: (config: Clc) => readonly T[] | undefined) =>
    [base, additional].flatMap((config) => listOf(config) ?? []);
  const onRoot = <T extends Pick<File, 'filesystem'>>(node: T) => ({ ...node, filesystem: node.filesystem || 'root' });
  const config = {
    ignition: { version: '2.3.0', ...additional.ignition },
    passwd: { users: both((it) => it.passwd?.users), groups: both((it) => it.passwd?.groups) },
    storage: {
      disks: both((it) => it.storage?.disks),
      raid: both((it) => it.storage?.raid),
      filesystems: both((it) => it.storage?.filesystems),
      files: both((it) => [...(it.storage?.files ?? []), ...updateFiles(it)]).map((file) => fileOf(onRoot(file))),
      directories: both((it) => it.storage?.directories).map((folder) => ({ mode: 0o755, ...onRoot(folder) })),
      links: both((it) => it.storage?.links).map(onRoot),
    },
    systemd: { units: both((it) => [...dockerUnits(it), ...(it.systemd?.units ?? [])]) },
    networkd: { units: both((it) => it.networkd?.units) },
  };
  return JSON.stringify(inIgnitionForm(config));
}
