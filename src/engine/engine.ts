import { clusterName, type SecretAddress } from '../fleet/address.ts';
import type { ClusterSelector } from '../fleet/fleet.ts';
import { messageOf } from '../model/errors.ts';
import { groupKind, isKind, type ServedKind } from '../model/kind.ts';
import type { WaitCause } from '../model/waiting.ts';
import type { ControllerDefinition } from './define-controller.ts';
import { LoopGuards } from './loops/loop-guards.ts';
import type { Subject } from './report/findings.ts';
import type { Source } from './schedule/source.ts';
import { DynamicSource } from './schedule/dynamic-source.ts';
import type { ControllerState, Key } from './schedule/key.ts';
import { ResyncScheduler } from './schedule/resync-scheduler.ts';
import { KindSource } from './schedule/kind-source.ts';
import { type Priority, WorkQueue } from './schedule/work-queue.ts';
import type { Services } from './services.ts';
import { homeTarget, remoteTarget, type TargetCluster } from './target-cluster.ts';

/** The current state of one key. */
export type KeyReport = Subject['identity'] & {
  readonly state: 'resting' | 'parked' | 'busy';
  readonly waitsFor: string | undefined;
  readonly due: Key['due'];
};

export interface Load {
  readonly controller: string;
  readonly keys: number;
  /** The number of busy workers. */
  readonly workers: number;
  readonly queued: Readonly<Record<Priority, number>>;
  readonly parked: Readonly<Record<WaitCause, number>>;
}

/** Runs controllers. Each controller has its own work queue and workers, so a slow one cannot delay the others. */
export class Engine {
  readonly #controllers: {
    readonly controllerState: ControllerState & { stopped: boolean };
    readonly source: Source;
  }[];
  readonly #loopGuards: LoopGuards;

  constructor(deps: Services, controllers: readonly ControllerDefinition[]) {
    const { clock, random, findings } = deps;
    const loopGuards = (this.#loopGuards = new LoopGuards(clock, findings));
    this.#controllers = controllers.map((controller) => {
      const { concurrency, resync, clusters } = controller;
      const [queue, resyncs] = [new WorkQueue(clock, concurrency), new ResyncScheduler(clock, random, resync)];
      const controllerState = { deps, controller, queue, resyncs, loopGuards, stopped: false };
      const source = clusters
        ? sourceForClusters(controllerState, clusters)
        : sourceForCluster(controllerState, homeTarget(deps));
      source.start();
      return { controllerState, source };
    });
  }

  keys(): KeyReport[] {
    return this.#controllers.flatMap(({ source }) =>
      source.listKeys().map(({ identity, parked, isIdle: atRest, due }) => ({
        ...identity,
        state: atRest ? (parked === undefined ? 'resting' : 'parked') : 'busy',
        waitsFor: parked,
        due,
      })),
    );
  }

  liveKeys(): Key[] {
    return this.#controllers.flatMap(({ source }) => source.listKeys()).filter(({ isActive: isEngaged }) => isEngaged);
  }

  /** Counts each controller's keys by state, for the metrics. */
  load(): Load[] {
    return this.#controllers.map(({ controllerState: { controller, queue }, source }) => {
      const queued = { fresh: 0, backlog: 0 };
      const parked = { object: 0, kind: 0, permission: 0, cluster: 0, list: 0, reconciler: 0, pause: 0 };
      const keys = source.listKeys();
      for (const { priority, parkedOn } of keys) {
        if (priority) queued[priority]++;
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
    for (const { source } of this.#controllers) for (const key of source.listKeys()) key.queueInBacklog();
  }

  /** Aborts every run, and starts no other. Resolves when they have ended, or hang. */
  async stop(): Promise<void> {
    const emptied = this.#controllers.map(({ controllerState, source }) => {
      controllerState.stopped = true;
      for (const key of source.listKeys()) key.stop();
      return new Promise<void>((resolve) => source.stop('cluster', resolve));
    });
    this.#loopGuards.close();
    await Promise.all(emptied);
  }
}

function sourceForClusters(controllerState: ControllerState, selector: ClusterSelector): Source {
  const { deps, controller } = controllerState;
  const identity = { controller: controller.name, kind: 'Secret' };
  return new DynamicSource<SecretAddress, Source>(
    deps,
    { identity },
    {
      async wanted(reader) {
        const { fleet, leadership } = deps;
        if (leadership) reader.track(leadership.changed.follow(reader.listener));
        const all = await fleet.select(selector, reader);
        const addresses = all.filter(({ namespace }) => leadership?.concerns(namespace) ?? true);
        return new Map(addresses.map((address) => [clusterName(address), address]));
      },
      itemType: 'cluster',
      create: (address) => sourceForCluster(controllerState, remoteTarget(deps, address)),
    },
  );
}

function sourceForCluster(controllerState: ControllerState, targetCluster: TargetCluster): Source {
  const { deps, controller } = controllerState;
  const subject = controller.for;
  if (isKind(subject)) return new KindSource(controllerState, targetCluster, subject);
  const isWanted = (kind: ServedKind): boolean => {
    try {
      return kind.verbs.includes('list') && kind.verbs.includes('watch') && subject.kinds(kind);
    } catch (error) {
      const message = `the "kinds" function of ${controller.name} throws: ${messageOf(error)}`;
      deps.log.logger.error(message, { kind: kind.kind });
      return false;
    }
  };
  const identity = {
    controller: controller.name,
    ...(targetCluster.name && { cluster: targetCluster.name }),
    kind: 'any kind',
  };
  return new DynamicSource<ServedKind, KindSource>(
    deps,
    { identity },
    {
      async wanted(reader) {
        const kinds = await (await targetCluster.connect(reader)).kinds(reader);
        return new Map(kinds.filter(isWanted).map((kind) => [groupKind(kind), kind]));
      },
      itemType: 'kind',
      create: (kind) => new KindSource(controllerState, targetCluster, kind),
      update: (source, kind) => source.setVersion(kind),
    },
  );
}
