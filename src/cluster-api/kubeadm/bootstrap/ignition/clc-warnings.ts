import { eachOf, unless } from '../../../api/validation.ts';
import type { Clc } from './clc-schema.ts';
import { parseUnit } from './unit-file.ts';

/** Returns what is doubtful in a valid config. `strict` turns these into errors. */
export function clcWarnings({ storage = {}, systemd, passwd, update }: Clc): string[] {
  const filesystems = ['root', ...(storage.filesystems ?? []).map(({ name }) => name)];
  return [
    ...(['files', 'directories'] as const).flatMap((list) =>
      eachOf(`storage.${list}`, storage[list], ({ mode }) => unless(mode !== undefined, ' needs a mode')),
    ),
    ...(['files', 'directories', 'links'] as const).flatMap((list) =>
      eachOf(`storage.${list}`, storage[list], ({ filesystem }) =>
        unless(!filesystem || filesystems.includes(filesystem), '.filesystem is not in storage.filesystems'),
      ),
    ),
    ...eachOf('storage.filesystems', storage.filesystems, ({ name, mount }, index) => [
      ...unless(filesystems.indexOf(name) > index, '.name is root, or that of an earlier filesystem'),
      ...unless(!mount?.create, '.mount.create is deprecated; use wipe_filesystem and options'),
    ]),
    ...eachOf('storage.disks', storage.disks, ({ partitions }) =>
      eachOf('.partitions', partitions, ({ label }) =>
        unless(!label?.includes(':'), '.label would be cut at its colon'),
      ),
    ),
    ...eachOf('systemd.units', systemd?.units, ({ enable, enabled, contents = '' }) => {
      const { sections } = parseUnit(contents);
      const isIdle = (enable || enabled) && sections.size > 0 && !sections.has('Install');
      return unless(!isIdle, ' is enabled, which has no effect without an [Install] section');
    }),
    ...eachOf('passwd.users', passwd?.users, ({ create }) =>
      unless(!create, '.create is deprecated; move its settings up'),
    ),
    ...unless(
      !update || update.server || /^(?:stable|beta|alpha)$/i.test(update.group ?? ''),
      'update needs a server, or the group stable, beta or alpha',
    ),
  ];
}
