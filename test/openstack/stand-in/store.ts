import type { Clock, Random } from 'evenkeel';
import { refuse, type Row } from './http.ts';

export const TABLES = [
  'networks',
  'subnets',
  'routers',
  'security_groups',
  'security_group_rules',
  'ports',
  'trunks',
  'floatingips',
  'servers',
  'flavors',
  'server_groups',
  'images',
  'volumes',
  'loadbalancers',
  'listeners',
  'pools',
  'healthmonitors',
  'members',
] as const;

export type TableName = (typeof TABLES)[number];

export const PROJECT = '7c1f0a52d3e94b68a0b1c2d3e4f50617';
export const ADMIN_PROJECT = '0a9b8c7d6e5f40312a3b4c5d6e7f8091';

/** What a test may change at any time. */
export class Settings {
  password = 'open-sesame';
  /** The most resources of each kind. The default is no limit. */
  quotas: Partial<Record<TableName, number>> = {};
  /** Those of the catalog. All lead to the same resources. */
  regions = ['RegionOne'];
  zones = ['nova'];
  keyPairs: string[] = [];
  volumeTypes = ['__DEFAULT__'];
  /** Octavia's. The first is the default. */
  providers = ['noop'];
  loadBalancerFlavors: { id: string; name: string }[] = [];
  /** Whether the project may choose a floating IP's or a gateway's address, as by default only an administrator may. */
  mayChooseAddresses = false;
  /** Catalog types that are left out, such as `load-balancer`; and `trunks`. */
  without: string[] = [];
  pageSize = 1000;
  tokenLife = 3_600_000;
  microversions = { min: 1, max: 93 };
  /** How long a server builds, a volume is created, a load balancer is pending, or any of them is deleted. */
  delay = 3000;
  /** Whether Nova keeps a deleted server that has run, as it does for its `reclaim_instance_interval`. */
  softDeletes = false;
  /** Those that end in their error state when they have been built. */
  broken: ('servers' | 'volumes' | 'loadbalancers')[] = [];
}

export class Table extends Map<string, Row> {
  readonly name: TableName;

  constructor(name: TableName) {
    super();
    this.name = name;
  }

  all(): Row[] {
    return [...this.values()];
  }

  where(key: string, value: unknown): Row[] {
    return this.all().filter((row) => row[key] === value);
  }

  need(id: string, status = 404): Row {
    if (this.has(id)) return this.get(id);
    const noun = this.name.slice(0, -1).replaceAll(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
    refuse(status, `${noun}NotFound`, `${noun} ${id} could not be found.`);
  }
}

export class Store {
  readonly tables = Object.fromEntries(TABLES.map((name) => [name, new Table(name)])) as Record<TableName, Table>;
  readonly settings = new Settings();
  readonly clock: Clock;
  readonly #random: Random;

  constructor(clock: Clock, random: Random) {
    this.clock = clock;
    this.#random = random;
  }

  hex(digits: number): string {
    return Math.floor(this.#random() * 16 ** digits)
      .toString(16)
      .padStart(digits, '0');
  }

  newId(): string {
    return `${this.hex(8)}-${this.hex(4)}-4${this.hex(3)}-8${this.hex(3)}-${this.hex(12)}`;
  }

  add(name: TableName, fields: Row): Row {
    const row = { id: fields.id ?? this.newId(), project_id: PROJECT, ...fields };
    this.tables[name].set(row.id, row);
    return row;
  }

  isFull(name: TableName, more = 1): boolean {
    const quota = this.settings.quotas[name];
    return quota !== undefined && this.tables[name].where('project_id', PROJECT).length + more > quota;
  }

  later(action: () => void): void {
    this.clock.after(this.settings.delay, action);
  }
}
