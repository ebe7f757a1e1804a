import { uidOf, versionOf } from '../../cache/entry.ts';
import type { Informer } from '../../cache/informer.ts';
import { obstacleOf } from '../../cache/kind-reader.ts';
import { inNamespace } from '../../cache/store.ts';
import type { Change, Dependency, Reader } from '../../cache/tracking.ts';
import type { Cancel } from '../../model/clock.ts';
import type { Kind } from '../../model/kind.ts';
import { nameFromId, type StoredObject } from '../../model/object.ts';
import { Waiting } from '../../model/waiting.ts';
import type { Subject } from '../report/findings.ts';
import { dutyFor, type Origin } from '../run/turn.ts';
import type { Site } from '../site.ts';
import type { Coverage, Loss } from './coverage.ts';
import { type ControllerState, Key, type KeyHome } from './key.ts';
import { StandingRead } from './standing-read.ts';

/** Turns the objects of one kind in one cluster into the keys of one controller. The keys outlive a change of connection. */
export class Source implements KeyHome, Subject, Coverage {
  readonly controllerState: ControllerState;
  readonly identity: Subject['identity'];
  origin: Origin | undefined;
  served = false;
  left = false;
  readonly #site: Site;
  readonly #keys = new Map<string, Key>();
  readonly #standing: StandingRead;
  #kind: Kind<unknown>;
  #observing: { readonly informer: Informer; readonly cancel: Cancel } | undefined;
  #leadership: Dependency | undefined;
  #onEmpty: (() => void) | undefined;

  constructor(controllerState: ControllerState, site: Site, kind: Kind<unknown>) {
    this.controllerState = controllerState;
    this.identity = {
      controller: controllerState.controller.name,
      ...(site.name && { cluster: site.name }),
      kind: kind.kind,
    };
    this.#site = site;
    this.#kind = kind;
    this.#standing = new StandingRead(controllerState.services, this, (reader) => this.#attach(reader));
  }

  listKeys(): Key[] {
    return [...this.#keys.values()];
  }

  resume(): void {
    this.#onEmpty = undefined;
    this.#leadership = this.controllerState.services.leadership?.changed.follow({ wake: () => this.#review() });
    this.#standing.start();
  }

  /** The objects that went with a kind are finalized first. */
  retire(loss: Loss, onEmpty: () => void): void {
    this.left = loss === 'cluster';
    this.#standing.stop();
    this.#leadership?.cancel();
    this.#observing?.cancel();
    this.#observing = undefined;
    this.#onEmpty = onEmpty;
    if (this.#keys.size === 0) onEmpty();
    this.#loseKind();
  }

  /** Follows the same objects at another version. */
  retarget(kind: Kind<unknown>): void {
    if (kind.apiVersion === this.#kind.apiVersion) return;
    this.#kind = kind;
    this.#standing.wake();
  }

  shareOf(id: string): string {
    return this.#site.address?.namespace ?? nameFromId(id).namespace;
  }

  forget(key: Key): void {
    if (this.#keys.get(key.id) !== key) return;
    this.#keys.delete(key.id);
    if (this.#keys.size === 0) this.#onEmpty?.();
  }

  async #attach(reader: Reader): Promise<void> {
    const cluster = await this.#site.connect(reader);
    const informer = await cluster.open(this.#kind, reader).catch((error: unknown) => {
      if (error instanceof Waiting && error.diagnosis?.finding === 'unknown-kind') this.#loseKind();
      throw error;
    });
    if (this.#standing.stopped) return;
    const isTaken = (): boolean => this.served && this.origin?.informer === informer;
    if (this.#observing?.informer !== informer) {
      this.#observing?.cancel();
      const observer = (change: Change): void => {
        const key = isTaken() ? this.#keyFor(change.id, change.after?.object) : undefined;
        // The objects of a shard that was just taken are a backlog, as at a start.
        const isBacklog =
          !change.before && informer.reflectors.isSharded && informer.reflectors.home().state.is === 'listing';
        if (isBacklog) key?.queueInBacklog();
        else key?.objectChanged(change);
      };
      this.#observing = { informer, cancel: informer.observe(observer, this.controllerState.controller.metadataOnly) };
    }
    const reflector = informer.reflectors.home();
    reader.track(reflector.changed.follow(reader.listener));
    if (reflector.listed && !isTaken()) this.#takeKeysFrom({ site: this.#site, cluster, informer });
    const obstacle =
      obstacleOf(reflector, cluster.deps) ?? (isTaken() ? undefined : new Waiting('the first list', 'list'));
    if (obstacle) throw obstacle;
  }

  /** Other namespaces are this replica's now. */
  #review(): void {
    for (const key of this.#keys.values()) key.review();
    for (const [id, { object }] of (this.served && this.origin?.informer.allCached()) || []) {
      // A key that was given up stays while a run of it hangs.
      if (!this.#keys.get(id)?.isEngaged) this.#keyFor(id, object)?.queueInBacklog();
    }
  }

  #loseKind(): void {
    this.served = false;
    for (const key of this.#keys.values()) key.queueInBacklog();
  }

  #takeKeysFrom(origin: Origin): void {
    const earlier = this.served ? this.origin?.informer.allCached() : undefined;
    this.origin = origin;
    this.served = true;
    this.left = false;
    // No watch has told what happened between the two caches.
    for (const [id, before] of earlier ?? []) {
      const after = origin.informer.cached(id);
      if (after && uidOf(after) === uidOf(before) && versionOf(after) === versionOf(before)) continue;
      const change = { cluster: this.#site.name, id, before, after, origin: undefined, managers: undefined };
      this.#keys.get(id)?.objectChanged(change);
    }
    for (const [id, { object }] of origin.informer.allCached()) this.#keyFor(id, object);
    for (const key of this.#keys.values()) key.queueInBacklog();
  }

  #keyFor(id: string, object: StoredObject | undefined): Key | undefined {
    let key = this.#keys.get(id);
    const home = this.origin?.informer.reflectors.home().target.namespace ?? '';
    const { controller, services } = this.controllerState;
    if (this.origin) services.onObject?.(this.origin, id);
    if (key || !object || (services.leadership && !services.leadership.heldLeaseFor(this.shareOf(id)))) return key;
    if (inNamespace(id, home) && dutyFor(controller, object)) this.#keys.set(id, (key = new Key(this, id)));
    return key;
  }
}
