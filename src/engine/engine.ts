import type { Reader } from '../cache/tracking.ts';
import { messageOf } from '../model/errors.ts';
import { groupKind, isKind, type ServedKind } from '../model/kind.ts';
import type { ControllerDefinition } from './define-controller.ts';
import type { Subject } from './report/findings.ts';
import { Source } from './schedule/source.ts';
import { StandingRead } from './schedule/standing-read.ts';
import { WorkQueue } from './schedule/work-queue.ts';
import type { Services } from './services.ts';

/** How one key stands. */
export type KeyReport = Subject['identity'] & {
  readonly state: 'resting' | 'parked' | 'busy';
  readonly waitsFor: string | undefined;
};

/** Runs controllers against one cluster. Each has worker slots of its own, so that none can hold up another. */
export class Engine {
  readonly #services: Services;
  readonly #sources = new Set<Source>();
  readonly #followers: StandingRead[] = [];
  #stopped = false;

  constructor(services: Services, controllers: readonly ControllerDefinition[]) {
    this.#services = services;
    for (const controller of controllers) {
      const queue = new WorkQueue(services.cluster.around.clock, controller.concurrency);
      if (isKind(controller.for)) this.#sources.add(new Source(services, controller, queue, controller.for));
      else this.#followKinds(controller, queue, controller.for.kinds);
    }
  }

  keys(): KeyReport[] {
    return [...this.#sources].flatMap((source) =>
      [...source.keys.values()].map(({ identity, parked, atRest }) => ({
        ...identity,
        state: atRest ? (parked === undefined ? 'resting' : 'parked') : 'busy',
        waitsFor: parked,
      })),
    );
  }

  /** Aborts every run, and starts no other. Resolves when they have ended, or hang. */
  async stop(): Promise<void> {
    this.#stopped = true;
    for (const follower of this.#followers) follower.stop();
    await Promise.all([...this.#sources].map((source) => source.stop()));
  }

  #followKinds(controller: ControllerDefinition, queue: WorkQueue, accepts: (kind: ServedKind) => boolean): void {
    const { cluster, log, findings } = this.#services;
    const sources = new Map<string, Source>();
    const isWanted = (kind: ServedKind): boolean => {
      try {
        return kind.verbs.includes('list') && kind.verbs.includes('watch') && accepts(kind);
      } catch (error) {
        log.logger.error(`the "kinds" function of ${controller.name} throws: ${messageOf(error)}`, { kind: kind.kind });
        return false;
      }
    };
    const follow = async (reader: Reader): Promise<void> => {
      const wanted = new Map((await cluster.kinds(reader)).filter(isWanted).map((kind) => [groupKind(kind), kind]));
      if (this.#stopped) return;
      for (const [id, source] of sources) {
        if (wanted.has(id)) continue;
        void source.retire().then(() => this.#sources.delete(source));
        findings.clear(source);
        sources.delete(id);
      }
      for (const [id, kind] of wanted) {
        const source = sources.get(id) ?? new Source(this.#services, controller, queue, kind);
        source.retarget(kind);
        sources.set(id, source);
        this.#sources.add(source);
      }
    };
    const follower = new StandingRead(
      this.#services,
      { identity: { controller: controller.name, kind: 'any kind' } },
      follow,
    );
    this.#followers.push(follower);
    follower.wake();
  }
}
