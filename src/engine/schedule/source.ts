import type { KindCache } from '../../cache/kind-cache.ts';
import { obstacleOf } from '../../cache/reading.ts';
import { inNamespace } from '../../cache/store.ts';
import type { Change, Reader } from '../../cache/tracking.ts';
import type { Cancel } from '../../model/clock.ts';
import type { Kind } from '../../model/kind.ts';
import type { StoredObject } from '../../model/object.ts';
import { Waiting } from '../../model/waiting.ts';
import type { ControllerDefinition } from '../define-controller.ts';
import type { Subject } from '../report/findings.ts';
import { dutyFor } from '../run/turn.ts';
import type { Services } from '../services.ts';
import { Key, type KeyHome } from './key.ts';
import { Resyncs } from './resyncs.ts';
import { StandingRead } from './standing-read.ts';
import type { WorkQueue } from './work-queue.ts';

/** Turns the objects of one kind into the keys of one controller. */
export class Source implements KeyHome, Subject {
  readonly services: Services;
  readonly controller: ControllerDefinition;
  readonly queue: WorkQueue;
  readonly resyncs: Resyncs;
  readonly keys = new Map<string, Key>();
  /** The cache that the keys come from, once it has been listed. */
  cache: KindCache | undefined;
  served = true;
  stopped = false;
  #kind: Kind<unknown>;
  #observing: { readonly cache: KindCache; readonly cancel: Cancel } | undefined;
  #retired = false;
  #emptied: Promise<void> | undefined;
  #onEmpty: (() => void) | undefined;
  readonly #standing: StandingRead;

  constructor(services: Services, controller: ControllerDefinition, queue: WorkQueue, kind: Kind<unknown>) {
    this.services = services;
    this.controller = controller;
    this.queue = queue;
    this.resyncs = new Resyncs(services.cluster.around.clock, services.cluster.around.random, controller.resync);
    this.#kind = kind;
    this.#standing = new StandingRead(services, this, (reader) => this.#attach(reader));
    this.#standing.wake();
  }

  get kindName(): string {
    return this.#kind.kind;
  }

  get identity(): Subject['identity'] {
    return { controller: this.controller.name, kind: this.kindName };
  }

  /** Follows the same objects at another version. */
  retarget(kind: Kind<unknown>): void {
    if (kind.apiVersion === this.#kind.apiVersion) return;
    this.#kind = kind;
    this.#standing.wake();
  }

  forget(key: Key): void {
    if (this.keys.get(key.id) === key) this.keys.delete(key.id);
    if (this.keys.size === 0) this.#onEmpty?.();
  }

  /** The kind is no longer wanted. Resolves when the objects that went with it have been finalized. */
  retire(): Promise<void> {
    this.#retired = true;
    this.#standing.stop();
    this.#observing?.cancel();
    this.#loseKind();
    return (this.#emptied ??= new Promise((resolve) => {
      this.#onEmpty = resolve;
      if (this.keys.size === 0) resolve();
    }));
  }

  /** Resolves when every key's run has ended, or hangs. */
  stop(): Promise<void> {
    this.stopped = true;
    for (const key of this.keys.values()) key.stop();
    return this.retire();
  }

  async #attach(reader: Reader): Promise<void> {
    const cache = await this.services.cluster.open(this.#kind, reader).catch((error: unknown) => {
      if (error instanceof Waiting && error.diagnosis?.finding === 'unknown-kind') this.#loseKind();
      throw error;
    });
    if (this.#retired) return;
    if (this.#observing?.cache !== cache) {
      this.#observing?.cancel();
      const observer = (change: Change): void => {
        if (cache === this.cache) this.#onChange(change);
      };
      this.#observing = { cache, cancel: cache.observe(observer, this.controller.metadataOnly) };
    }
    const feed = cache.feeds.home();
    reader.track(feed.changed.follow(reader.listener));
    if (feed.listed && this.cache !== cache) this.#takeKeysFrom(cache);
    const obstacle = obstacleOf(feed) ?? (this.cache === cache ? undefined : new Waiting('the first list'));
    if (obstacle) throw obstacle;
  }

  #loseKind(): void {
    this.served = false;
    for (const key of this.keys.values()) key.queueInBacklog();
  }

  #takeKeysFrom(cache: KindCache): void {
    this.cache = cache;
    this.served = true;
    for (const [id, { object }] of cache.store.entries) this.#keyFor(id, object);
    for (const key of this.keys.values()) key.queueInBacklog();
  }

  #onChange(change: Change): void {
    this.#keyFor(change.id, change.after?.object)?.objectChanged(change);
  }

  #keyFor(id: string, object: StoredObject | undefined): Key | undefined {
    let key = this.keys.get(id);
    const home = this.cache?.feeds.home().target.namespace ?? '';
    if (!key && object && inNamespace(id, home) && dutyFor(this.controller, object))
      this.keys.set(id, (key = new Key(this, id)));
    return key;
  }
}
