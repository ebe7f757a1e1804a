import { clusterName, type SecretAddress } from '../fleet/address.ts';
import type { ClusterSelector } from '../fleet/fleet.ts';
import { messageOf } from '../model/errors.ts';
import { groupKind, isKind, type ServedKind } from '../model/kind.ts';
import type { WaitCause } from '../model/waiting.ts';
import type { ControllerDefinition } from './define-controller.ts';
import { Loops } from './loops/loops.ts';
import type { Subject } from './report/findings.ts';
import type { Coverage } from './schedule/coverage.ts';
import { Follower } from './schedule/follower.ts';
import type { ControllerState, Key } from './schedule/key.ts';
import { Resyncs } from './schedule/resyncs.ts';
import { Source } from './schedule/source.ts';
import { type Lane, WorkQueue } from './schedule/work-queue.ts';
import type { Services } from './services.ts';
import { homeSite, remoteSite, type Site } from './site.ts';

/** How one key stands. */
export type KeyReport = Subject['identity'] & {
  readonly state: 'resting' | 'parked' | 'busy';
  readonly waitsFor: string | undefined;
  readonly due: Key['due'];
};

export interface Load {
  readonly controller: string;
  readonly keys: number;
  /** Those that are taken. */
  readonly workers: number;
  readonly queued: Readonly<Record<Lane, number>>;
  readonly parked: Readonly<Record<WaitCause, number>>;
}

/** Runs controllers. Each has worker slots of its own, so that none can hold up another. */
export class Engine {
  readonly #controllers: {
    readonly controllerState: ControllerState & { stopped: boolean };
    readonly coverage: Coverage;
  }[];
  readonly #loops: Loops;

  constructor(services: Services, controllers: readonly ControllerDefinition[]) {
    const { clock, random, findings } = services;
    const loops = (this.#loops = new Loops(clock, findings));
    this.#controllers = controllers.map((controller) => {
      const { concurrency, resync, clusters } = controller;
      const [queue, resyncs] = [new WorkQueue(clock, concurrency), new Resyncs(clock, random, resync)];
      const controllerState = { services, controller, queue, resyncs, loops, stopped: false };
      const coverage = clusters
        ? coverClusters(controllerState, clusters)
        : coverSite(controllerState, homeSite(services));
      coverage.resume();
      return { controllerState, coverage };
    });
  }

  keys(): KeyReport[] {
    return this.#controllers.flatMap(({ coverage }) =>
      coverage.listKeys().map(({ identity, parked, atRest, due }) => ({
        ...identity,
        state: atRest ? (parked === undefined ? 'resting' : 'parked') : 'busy',
        waitsFor: parked,
        due,
      })),
    );
  }

  liveKeys(): Key[] {
    return this.#controllers.flatMap(({ coverage }) => coverage.listKeys()).filter(({ isEngaged }) => isEngaged);
  }

  /** How each controller stands, in numbers. */
  load(): Load[] {
    return this.#controllers.map(({ controllerState: { controller, queue }, coverage }) => {
      const queued = { fresh: 0, backlog: 0 };
      const parked = { object: 0, kind: 0, permission: 0, cluster: 0, list: 0, reconciler: 0 };
      const keys = coverage.listKeys();
      for (const { lane, parkedOn } of keys) {
        if (lane) queued[lane]++;
        if (parkedOn) parked[parkedOn]++;
      }
      return {
        controller: controller.name,
        keys: keys.length,
        workers: controller.concurrency - queue.free,
        queued,
        parked,
      };
    });
  }

  /** Runs every key once more, though nothing has changed. */
  rerun(): void {
    for (const { coverage } of this.#controllers) for (const key of coverage.listKeys()) key.queueInBacklog();
  }

  /** Aborts every run, and starts no other. Resolves when they have ended, or hang. */
  async stop(): Promise<void> {
    const emptied = this.#controllers.map(({ controllerState, coverage }) => {
      controllerState.stopped = true;
      for (const key of coverage.listKeys()) key.stop();
      return new Promise<void>((resolve) => coverage.retire('cluster', resolve));
    });
    this.#loops.close();
    await Promise.all(emptied);
  }
}

function coverClusters(controllerState: ControllerState, selector: ClusterSelector): Coverage {
  const { services, controller } = controllerState;
  const identity = { controller: controller.name, kind: 'Secret' };
  return new Follower<SecretAddress, Coverage>(
    services,
    { identity },
    {
      async wanted(reader) {
        const { fleet, leadership } = services;
        if (leadership) reader.track(leadership.changed.follow(reader.listener));
        const all = await fleet.select(selector, reader);
        const addresses = all.filter(({ namespace }) => leadership?.concerns(namespace) ?? true);
        return new Map(addresses.map((address) => [clusterName(address), address]));
      },
      items: 'cluster',
      create: (address) => coverSite(controllerState, remoteSite(services, address)),
    },
  );
}

function coverSite(controllerState: ControllerState, site: Site): Coverage {
  const { services, controller } = controllerState;
  const subject = controller.for;
  if (isKind(subject)) return new Source(controllerState, site, subject);
  const isWanted = (kind: ServedKind): boolean => {
    try {
      return kind.verbs.includes('list') && kind.verbs.includes('watch') && subject.kinds(kind);
    } catch (error) {
      const message = `the "kinds" function of ${controller.name} throws: ${messageOf(error)}`;
      services.log.logger.error(message, { kind: kind.kind });
      return false;
    }
  };
  const identity = { controller: controller.name, ...(site.name && { cluster: site.name }), kind: 'any kind' };
  return new Follower<ServedKind, Source>(
    services,
    { identity },
    {
      async wanted(reader) {
        const kinds = await (await site.connect(reader)).kinds(reader);
        return new Map(kinds.filter(isWanted).map((kind) => [groupKind(kind), kind]));
      },
      items: 'kind',
      create: (kind) => new Source(controllerState, site, kind),
      update: (source, kind) => source.retarget(kind),
    },
  );
}
