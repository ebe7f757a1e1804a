import type { Cluster } from '../../cache/cluster.ts';
import { hasCode } from '../../client/api-error.ts';
import { sendWrite } from '../../client/write.ts';
import { timestamp } from '../../model/clock.ts';
import { dropOldest } from '../../model/drop-oldest.ts';
import { messageOf } from '../../model/errors.ts';
import type { ServedKind } from '../../model/kind.ts';
import type { StoredObject } from '../../model/object.ts';
import type { EventInput } from '../context/options.ts';
import type { HeldLease } from '../leadership.ts';
import { TokenBucket } from './token-bucket.ts';

const EVENT: ServedKind = {
  apiVersion: 'v1',
  kind: 'Event',
  group: '',
  plural: 'events',
  namespaced: true,
  shortNames: [],
  verbs: [],
  subresources: {},
};

/** The object that an Event is about, and the controller and lease under which it is sent. */
export interface EventSource {
  readonly cluster: Cluster;
  readonly object: StoredObject;
  readonly controller: string;
  readonly heldLease: HeldLease | undefined;
}

/** One Event object, which stands for all occurrences of the same thing. */
interface Series {
  readonly metadata: { readonly name: string; readonly namespace: string };
  readonly fields: object;
  count: number;
  stored: boolean;
  heldLease?: HeldLease | undefined;
}

interface InvolvedObject {
  readonly rateLimit: TokenBucket;
  readonly series: Map<string, Series>;
}

const MAX_INVOLVED_OBJECTS = 2000;
const MAX_SERIES = 25;
const MAX_QUEUED = 1000;
const MAX_MESSAGE = 1024;

/**
 * Sends Kubernetes Events in the background, like client-go's EventRecorder. An Event that cannot be sent is dropped.
 */
export class Events {
  readonly #queues = new WeakMap<Cluster, EventQueue>();

  /** An Event goes to the cluster that its object is in. */
  record(source: EventSource, event: EventInput): void {
    const { cluster } = source;
    const queue = this.#queues.get(cluster) ?? new EventQueue(cluster);
    this.#queues.set(cluster, queue);
    queue.record(source, event);
  }

  /** Resolves when this cluster's queue of Events is empty. */
  async sent(cluster: Cluster): Promise<void> {
    await this.#queues.get(cluster)?.sending;
  }
}

/** The Events for one cluster, which are sent one at a time. */
class EventQueue {
  readonly #cluster: Cluster;
  readonly #involvedObjects = new Map<string, InvolvedObject>();
  readonly #queue = new Set<Series>();
  /** Resolves when the queue is empty. */
  sending: Promise<void> | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  record({ object, controller, heldLease }: EventSource, { type = 'Normal', reason, message }: EventInput): void {
    const { clock, random, activity, log } = this.#cluster.deps;
    const { name, namespace, uid } = object.metadata;
    const subject = getOrAdd(this.#involvedObjects, `${controller} ${uid}`, MAX_INVOLVED_OBJECTS, () => ({
      rateLimit: new TokenBucket(25, 300_000),
      series: new Map<string, Series>(),
    }));
    const text = message.slice(0, MAX_MESSAGE);
    const series = getOrAdd(subject.series, `${type} ${reason} ${text}`, MAX_SERIES, (): Series => ({
      metadata: {
        name: `${name.slice(0, 200)}.${Math.floor(random() * 2 ** 52).toString(16)}`,
        namespace: namespace ?? 'default',
      },
      fields: {
        involvedObject: { apiVersion: object.apiVersion, kind: object.kind, name, namespace, uid },
        type,
        reason,
        message: text,
        source: { component: controller },
        reportingComponent: controller,
        firstTimestamp: timestamp(clock.now()),
      },
      count: 0,
      stored: false,
    }));
    series.count++;
    series.heldLease = heldLease;
    if (this.#queue.has(series) || !subject.rateLimit.take(clock.now())) return;
    if (this.#queue.size >= MAX_QUEUED) return log.warn('too many Events wait to be sent; some are dropped');
    this.#queue.add(series);
    this.sending ??= activity.during(this.#drain());
  }

  async #drain(): Promise<void> {
    for (const series of this.#queue) {
      this.#queue.delete(series);
      await this.#cluster.deps.http.throttle
        .pass(() => this.#send(series))
        .catch((error: unknown) => {
          if (this.#cluster.closed) return;
          const remedy = hasCode(error, 403) ? "grant create and patch on events to the operator's account" : undefined;
          this.#cluster.deps.log.warn('an Event could not be sent', { cause: messageOf(error), remedy });
        });
    }
    this.sending = undefined;
  }

  async #send(series: Series): Promise<void> {
    const { deps, reachability: reach } = this.#cluster;
    if (reach.outage !== undefined || series.heldLease?.holds() === false) return;
    const { metadata, fields, count } = series;
    const latest = { count, lastTimestamp: timestamp(deps.clock.now()) };
    if (series.stored) {
      try {
        await sendWrite(deps.http, { verb: 'patch', target: { kind: EVENT, ...metadata }, body: latest });
        return;
      } catch (error) {
        // A 404 means that the Event has expired, so it is created again.
        if (!hasCode(error, 404)) throw error;
        if (series.heldLease?.holds() === false) return;
      }
    }
    const target = { kind: EVENT, namespace: metadata.namespace };
    series.stored = true;
    await sendWrite(deps.http, { verb: 'create', target, body: { metadata, ...fields, ...latest } });
  }
}

/** Gets or adds an entry, and forgets the oldest beyond the limit. */
function getOrAdd<V>(map: Map<string, V>, key: string, limit: number, create: () => V): V {
  const value = map.get(key) ?? create();
  map.set(key, value);
  dropOldest(map, limit);
  return value;
}
