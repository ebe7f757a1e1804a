import { z } from 'zod';
import { Collection, type Query, shape, unwrapped } from './collection.ts';
import { ignoring } from './error.ts';
import { type ByName, dictionary, id, listOf, type Named, optional, orElse, text, texts } from './fields.ts';
import type { Caller } from './session.ts';

const address = z.object({ addr: z.string(), version: z.number(), 'OS-EXT-IPS:type': text });

/** While its cell is down, a server has little but its ID and the status `UNKNOWN`. */
const server = z.object({
  id,
  name: text,
  description: text,
  status: z.string(),
  metadata: dictionary,
  tags: texts,
  key_name: text,
  /** By the name of the network. The type is `fixed` or `floating`. */
  addresses: orElse(z.record(z.string(), z.array(address)), () => ({})),
  fault: optional(z.object({ message: text })),
  'OS-EXT-AZ:availability_zone': text,
  /** Such as `deleting`. */
  'OS-EXT-STS:task_state': text,
  'os-extended-volumes:volumes_attached': listOf(z.object({ id })),
});
export type Server = z.infer<typeof server>;

export interface BlockDevice {
  readonly source_type: 'image' | 'volume' | 'blank';
  readonly destination_type: 'local' | 'volume';
  readonly uuid?: string;
  /** 0 for the root, and -1 for the others. */
  readonly boot_index: number;
  readonly delete_on_termination?: boolean;
  readonly volume_size?: number;
  readonly tag?: string;
}

export interface NewServer extends Named {
  readonly name: string;
  readonly flavorRef: string;
  /** Left out when the root is a volume. */
  readonly imageRef?: string;
  readonly networks: readonly { readonly port: string }[];
  readonly availability_zone?: string;
  readonly key_name?: string;
  /** Base64. No error quotes it. */
  readonly user_data?: string;
  readonly config_drive?: boolean;
  readonly metadata?: Readonly<Record<string, string>>;
  readonly tags?: readonly string[];
  readonly block_device_mapping_v2?: readonly BlockDevice[];
  /** `group` is the ID of a server group. */
  readonly schedulerHints?: Readonly<Record<string, unknown>>;
}

const flavor = z.object({ id, name: text, vcpus: z.number(), ram: z.number(), disk: z.number() });
export type Flavor = z.infer<typeof flavor>;

const serverGroup = z.object({ id, name: text, policies: texts, members: texts });
export type ServerGroup = z.infer<typeof serverGroup>;

const zone = z
  .object({ zoneName: z.string(), zoneState: z.object({ available: z.boolean() }) })
  .transform(({ zoneName, zoneState }) => ({ name: zoneName, available: zoneState.available }));
export type Zone = z.infer<typeof zone>;

const to = 'Nova';
const SERVER = shape({ to, noun: 'server', path: 'servers', listPath: 'servers/detail', key: 'server', item: server });
const FLAVOR = shape({ to, noun: 'flavor', path: 'flavors', listPath: 'flavors/detail', key: 'flavor', item: flavor });
const GROUP = shape({ to, noun: 'server group', path: 'os-server-groups', key: 'server_group', item: serverGroup });
const CREATED = unwrapped('server', z.object({ id }));
const ZONES = unwrapped('availabilityZoneInfo', z.array(zone));

class Servers extends Collection<Server, ByName, never, never> {
  /** Creates a server. Unlike the other services, Nova answers with the ID alone. */
  boot({ schedulerHints, ...fields }: NewServer): Promise<{ id: string }> {
    const body = { server: fields, 'os:scheduler_hints': schedulerHints };
    const purpose = 'create the server';
    return this.call({ to, purpose, method: 'POST', path: 'servers', body, reply: CREATED, secret: fields.user_data });
  }

  /** Deletes a server for good, even one that is soft-deleted. */
  async forceDelete(id: string): Promise<void> {
    const [purpose, path] = [`delete the server ${id} for good`, `${this.at(id)}/action`];
    const body = { forceDelete: null };
    await ignoring('not-found', this.call({ to, purpose, method: 'POST', path, body, reply: z.unknown() }));
  }

  /**
   * Nova treats the name as a regular expression in its database's dialect. So punctuation becomes a wildcard, and
   * `list` filters exactly.
   */
  protected override query({ name }: ByName): Query {
    return { name: name && `^${name.replaceAll(/[!-,./:-@[-^`{-~]/g, '.')}$` };
  }
}

/** Nova cannot filter these by name. */
class Unfiltered<T extends { id: string }, New extends object> extends Collection<T, ByName, New, never> {
  protected override query(): Query {
    return {};
  }
}

export interface Nova {
  readonly servers: Pick<Servers, 'list' | 'get' | 'boot' | 'delete' | 'forceDelete'>;
  /** Flavors are the cloud's, so we only read them. */
  readonly flavors: Pick<Unfiltered<Flavor, never>, 'list' | 'get'>;
  readonly serverGroups: Omit<Unfiltered<ServerGroup, { name: string; policies: readonly [string] }>, 'update'>;
  readonly zones: { list(): Promise<Zone[]> };
}

export function nova(call: Caller): Nova {
  return {
    servers: new Servers(call, SERVER),
    flavors: new Unfiltered(call, FLAVOR),
    serverGroups: new Unfiltered(call, GROUP),
    zones: {
      list: () => call({ to, purpose: 'list zones', method: 'GET', path: 'os-availability-zone', reply: ZONES }),
    },
  };
}
