// The schema of the `storage` section of a Container Linux Config, with the rules that Ignition has for it.

import { z } from 'zod';
import {
  flag,
  guid,
  integer,
  LABEL_LIMITS,
  mebibytes,
  mode,
  partitionType,
  path,
  section,
  text,
  texts,
  url,
  verification,
} from './clc-values.ts';

const WITHOUT_SPARES = ['linear', 'raid0', '0', 'stripe'];
const WITH_SPARES = ['mirror', ...['1', '4', '5', '6', '10'].flatMap((level) => [level, `raid${level}`])];

const owner = section({ id: integer, name: text }).refine(
  ({ id, name }) => id === undefined || !name,
  'may have id or name, not both',
);
const node = { filesystem: text, user: owner, group: owner, overwrite: flag };

const contents = section({
  inline: z.union([text, z.instanceof(Uint8Array)]),
  local: z.literal('', 'is not supported, since no folder holds such files; use inline'),
  remote: section({ url, compression: z.enum(['', 'gzip']), verification }),
}).refine(({ inline, remote }) => !inline?.length || !remote?.url, 'may have inline or remote.url, not both');

const file = section({ ...node, mode, contents, append: flag }, { path }).refine(
  ({ append, overwrite }) => !append || !overwrite,
  'may have append or overwrite, not both',
);

const partition = section({
  label: text.refine((label) => Buffer.byteLength(label) <= 36, 'may have at most 36 bytes'),
  number: integer,
  size: mebibytes,
  start: mebibytes,
  guid,
  type_guid: partitionType,
});

const partitions = z.array(partition).refine((all) => {
  const numbers = all.map(({ number }) => number).filter(Boolean);
  return new Set(numbers).size === numbers.length;
}, 'may have each number only once');

const raid = section(
  { name: text, devices: z.array(path), spares: integer, options: texts },
  { level: z.enum([...WITHOUT_SPARES, ...WITH_SPARES]) },
).refine(({ level, spares }) => !spares || WITH_SPARES.includes(level), 'can have no spares at this level');

const mount = section(
  { create: section({ force: flag, options: texts }), wipe_filesystem: flag, label: text, uuid: text, options: texts },
  { device: path, format: z.enum([...LABEL_LIMITS.keys()]) },
)
  .refine(
    ({ format, label = '' }) => Buffer.byteLength(label) <= (LABEL_LIMITS.get(format) ?? 0),
    'has a label that is too long for its format',
  )
  .refine(
    ({ create, wipe_filesystem: wipe, options }) => !create || (!wipe && !options?.length),
    'may not have create together with wipe_filesystem or options',
  );

const filesystem = section({ name: text, mount, path }).refine(
  (given) => (given.mount === undefined) !== (given.path === undefined),
  'needs either mount or path',
);

export const storage = section({
  disks: z.array(section({ wipe_table: flag, partitions }, { device: path })),
  raid: z.array(raid),
  filesystems: z.array(filesystem),
  files: z.array(file),
  directories: z.array(section({ ...node, mode }, { path })),
  links: z.array(section({ ...node, hard: flag, target: text }, { path })),
});
