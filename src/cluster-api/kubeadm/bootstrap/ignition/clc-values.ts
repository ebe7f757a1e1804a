// The building blocks of the Container Linux Config schema. YAML gives each scalar as text, since only its field says
// what it is: `off` is a boolean for `enabled`, and a word for `reboot_strategy`.

import { z } from 'zod';
import { parseUnit } from './unit-file.ts';

const PARTITION_TYPES = new Map(
  Object.entries({
    raid_containing_root: 'be9067b9-ea49-4f15-b4f6-f36f8c9e1818',
    linux_filesystem_data: '0fc63daf-8483-4772-8e79-3d69d8477de4',
    swap_partition: '0657fd6d-a4ab-43c4-84e5-0933c84b4f4f',
    raid_partition: 'a19d880f-05fc-4d3b-a006-743f0f84911e',
  }),
);
const UNITS = ['B', 'KB', 'MB', 'GB', 'TB', 'PB', 'EB'];
const AMOUNT = /(\d+(?:\.\d*)?|\.\d+)([KMGTPE]i?B|B)/g;
const REMOTE_URL = /^(?:https?|tftp|s3|oem):\P{Cc}*$/iu;
const DATA_URL = /^data:[^,\s]*,(?:[\w!$&'()*+,./:;=?@[\]~-]|%[\dA-Fa-f]{2})*$/;

/** The filesystems that Ignition can make, with the longest label of each, in bytes. */
export const LABEL_LIMITS = new Map(Object.entries({ ext4: 16, btrfs: 256, xfs: 12, swap: 15, vfat: 11 }));

export const text = z.string();
export const texts = z.array(text);
export const flag = z.stringbool({
  truthy: ['true', 'yes', 'y', 'on'],
  falsy: ['false', 'no', 'n', 'off'],
  error: 'must be true or false',
});

/** As in YAML 1.1, a leading zero makes a number octal. */
export const integer = text
  .transform((given) => Number(given.replaceAll('_', '').replace(/^0(?=[0-7]+$)/, '0o') || Number.NaN))
  .pipe(z.int('must be a whole number').min(0, 'may not be negative'));

export const mode = integer.refine((bits) => bits <= 0o7777, 'must be at most 07777');
export const path = text.startsWith('/', 'must be an absolute path');
export const guid = text.regex(/^(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})?$/i, 'must be a GUID');
export const partitionType = text.transform((name) => PARTITION_TYPES.get(name) ?? name).pipe(guid);

export const url = text.refine(
  (given) => given === '' || REMOTE_URL.test(given) || DATA_URL.test(given),
  'must be a URL with the scheme http, https, tftp, s3, oem or data',
);

export const unitContents = text.superRefine((contents, ctx) => {
  const { error } = parseUnit(contents);
  if (error) ctx.addIssue(error);
});

export function endingWith(...endings: string[]) {
  const fits = (name: string) => endings.some((ending) => name.endsWith(`.${ending}`));
  return text.refine(fits, `must end with one of .${endings.join(', .')}`);
}

/** A size such as `1GiB512MiB`, in MiB. `GB` also counts in powers of 1024. */
export const mebibytes = text
  .max(64, 'is too long for a size')
  .transform((given) => {
    if (given !== '0' && given.replaceAll(AMOUNT, '') !== '') return Number.NaN;
    const amounts = [...given.matchAll(AMOUNT)].map(
      ([, number, unit = '']) => Number(number) * 1024 ** (UNITS.indexOf(unit.replace('i', '')) - 2),
    );
    return given === '' ? undefined : amounts.reduce((sum, amount) => sum + amount, 0);
  })
  .pipe(z.int('must be a whole number of MiB, such as 512MiB or 10GiB').optional());

/** A map whose keys are all optional, apart from the `required` ones. */
export function section<Shape extends z.ZodRawShape, Required extends z.ZodRawShape = Record<never, never>>(
  shape: Shape,
  required = {} as Required,
) {
  return z.object(shape).partial().extend(required);
}

export const verification = section({
  hash: z.object({ function: z.literal('sha512'), sum: text.length(128, 'must have 128 hexadecimal digits') }),
});
