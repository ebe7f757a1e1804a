// The schema of a Container Linux Config. It keeps the names and the shape of the input.

import { z } from 'zod';
import { storage } from './clc-storage.ts';
import { endingWith, flag, integer, section, text, texts, unitContents, url, verification } from './clc-values.ts';

const UNIT_TYPES = 'service socket device mount automount swap target path timer snapshot slice scope'.split(' ');

const reference = section({ source: url, verification });
const unit = {
  contents: unitContents,
  dropins: z.array(section({ contents: unitContents }, { name: endingWith('conf') })),
};

const account = {
  uid: integer,
  gecos: text,
  home_dir: text,
  no_create_home: flag,
  primary_group: text,
  groups: texts,
  no_user_group: flag,
  system: flag,
  no_log_init: flag,
  shell: text,
};

const user = section({
  ...account,
  name: text,
  password_hash: text,
  ssh_authorized_keys: texts,
  create: section(account),
}).refine(
  (given) => !given.create || Object.entries(given).every(([key, value]) => !(key in account) || !isSet(value)),
  'has create, so the settings of its account must all be inside that',
);

function isSet(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : value !== false && value !== '';
}

const locksmith = section({
  reboot_strategy: text.regex(/^(?:reboot|etcd-lock|off)?$/i, 'must be reboot, etcd-lock or off'),
  window_start: text.regex(
    /^(?:(?:(?:sun|mon|tue|wed|thu|fri|sat) +)?(?:[01]?\d|2[0-3]):[0-5]\d)?$/i,
    'must be such as Thu 04:00',
  ),
  window_length: text.regex(/^(?:0|(?:\d+(?:\.\d+)?(?:[nuµm]?s|m|h))*)$/, 'must be a duration, such as 1h30m'),
  group: text,
  etcd_endpoints: text,
  etcd_cafile: text,
  etcd_certfile: text,
  etcd_keyfile: text,
}).refine(
  (given) => !given.window_start === !given.window_length,
  'needs both window_start and window_length, or neither',
);

const unsupported = (service: string) => z.never(`is not supported; give ${service} a drop-in under systemd.units`);

export const clcSchema = section({
  version: z.literal('0'),
  ignition: section({
    config: section({ append: z.array(reference), replace: reference }),
    timeouts: section({ http_response_headers: integer, http_total: integer }),
    security: section({ tls: section({ certificate_authorities: z.array(reference) }) }),
  }),
  storage,
  systemd: section({
    units: z.array(section({ ...unit, enable: flag, enabled: flag, mask: flag }, { name: endingWith(...UNIT_TYPES) })),
  }),
  networkd: section({ units: z.array(section(unit, { name: endingWith('link', 'netdev', 'network') })) }),
  passwd: section({
    users: z.array(user),
    groups: z.array(section({ name: text, gid: integer, password_hash: text, system: flag })),
  }),
  update: section({
    group: text,
    server: text,
    pcr_policy_server: text,
    download_user: text,
    download_password: text,
    machine_alias: text,
  }),
  locksmith,
  docker: section({ flags: texts }),
  etcd: unsupported('etcd-member.service'),
  flannel: unsupported('flanneld.service'),
});

/** A valid Container Linux Config. */
export type Clc = z.output<typeof clcSchema>;
export type File = NonNullable<NonNullable<Clc['storage']>['files']>[number];
export type Unit = NonNullable<NonNullable<Clc['systemd']>['units']>[number];
