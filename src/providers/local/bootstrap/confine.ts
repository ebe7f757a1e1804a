import { join, posix } from 'node:path';
import type { Component } from '../names.ts';
import { invalidData } from '../host-error.ts';
import type { ComponentConfiguration } from './instructions.ts';

/** Resolves a path from the bootstrap data inside `root`. As with chroot, `..` cannot leave it. */
export function under(root: string, path: string): string {
  return join(root, posix.resolve('/', path));
}

/**
 * Flags that the provider sets itself: where a process listens, what it connects to, and where its state and logs go.
 */
const OURS =
  /^(?:.*bind-address|address|.*advertise-.*|.*listen-.*|(?:secure-)?port|etcd-servers.*|endpoint-reconciler-type|master|.*kubeconfig|name|(?:data|wal|cert)-dir|initial-cluster.*|force-new-cluster|discovery.*|proxy|log-outputs?|.*socket-path|flex-volume-plugin-dir|node-monitor-grace-period|write-config-to)$/;
/**
 * Flags that are refused, because they name a config file that could run a program or refer to paths outside the host's
 * folder.
 */
const INDIRECT = /(?:^|-)(?:config-file|authorization-config|cloud-config)$|^config$/;
/** Flags whose values may begin with a slash but are not paths. */
const NOT_FILES = /(?:prefix|-allow-paths|-allowed-origins)$/;

/**
 * A component's configuration, with our own flags in the place of the user's, and with every path below `root`. The
 * process runs in `root`, so a relative path stays there unless it climbs.
 */
export function confined(
  component: Component,
  { extraArgs, extraEnvs, extraVolumes, ...rest }: ComponentConfiguration,
  own: Readonly<Record<string, string>>,
  root: string,
): { readonly configuration: ComponentConfiguration; readonly skipped: string[] } {
  const skipped = extraEnvs?.length ? [`the extraEnvs of ${component}`] : [];
  const place = (name: string, part: string): string => {
    if (!part.startsWith('/')) {
      if (!part.split('/').includes('..')) return part;
      throw invalidData(`--${name} of ${component} has a relative path with ".."; give an absolute one`);
    }
    const volume = extraVolumes?.find(({ mountPath }) => `${part}/`.startsWith(posix.join(mountPath, '/')));
    if (volume?.hostPath.includes(','))
      throw invalidData(`a hostPath of ${component} has a comma, which --${name} may take for a list; rename it`);
    return under(root, volume ? posix.join(volume.hostPath, posix.relative(volume.mountPath, part)) : part);
  };
  const args = (extraArgs ?? []).flatMap(({ name, value }) => {
    if (!/^[a-z][a-z0-9-]*$/.test(name))
      throw invalidData(
        `${JSON.stringify(name)} is not the name of a flag of ${component}; write it like audit-log-path`,
      );
    if (INDIRECT.test(name))
      throw invalidData(
        `--${name} of ${component} names a file that could run a program or reach outside the Machine's folder; leave it out`,
      );
    if (OURS.test(name)) {
      skipped.push(`--${name} of ${component}`);
      return [];
    }
    return { name, value: NOT_FILES.test(name) ? value : value.replaceAll(/[^,]+/g, (part) => place(name, part)) };
  });
  const ours = Object.entries(own).filter(([name]) => !args.some((arg) => arg.name === name));
  return {
    configuration: { ...rest, extraArgs: [...args, ...ours.map(([name, value]) => ({ name, value }))] },
    skipped,
  };
}
