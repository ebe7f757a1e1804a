import { createHash } from 'node:crypto';
import { timestamp } from '../../model/clock.ts';
import { deepEqual, isList, type JsonObject } from '../../model/json.ts';
import { matchesLabels } from '../../model/selector.ts';
import { commit } from '../lifecycle/commit.ts';
import { type DeleteOptions, deleteObject } from '../lifecycle/delete.ts';
import { createObject, tracked, type Write } from '../lifecycle/write.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import { selectorAt } from '../resources/built-in/checks.ts';
import { DEFAULTS } from '../resources/built-in/defaults.ts';
import type { Resource } from '../resources/resource.ts';
import { decodeBuiltIn } from '../schema/decode-built-in.ts';
import type { ApiObject, Metadata } from '../schema/fields.ts';
import { propertyOf } from '../../validation/schema.ts';
import type { State } from '../state.ts';
import { controllerOf, referenceTo } from './owners.ts';
import type { TimerSort } from './stand-in.ts';

/** The field manager of the stand-ins' writes. */
export const MANAGER = 'stand-in';

/** One top-level field of an object, as it is stored. */
function decodeField({ schema, empty }: Resource, key: string, value: unknown): unknown {
  if (isList(value) && value.length === 0) return empty[key];
  return decodeBuiltIn(value, propertyOf(schema, key) ?? {}, { defaults: DEFAULTS });
}

/** What a stand-in can read and write while it handles one object. */
export class Sync {
  readonly state: State;
  readonly now: number;
  /** When the stand-in wants to see the object again. */
  timer: { readonly at: number; readonly sort: TimerSort } | undefined;
  readonly #resource: Resource;
  readonly #object: ApiObject;

  constructor(state: State, resource: Resource, object: ApiObject) {
    this.state = state;
    this.now = state.clock.now();
    this.#resource = resource;
    this.#object = object;
  }

  /** The time, as objects hold it. */
  get stamp(): string {
    return timestamp(this.now);
  }

  /** An object of the same namespace, unless its kind has none. */
  get(resource: Resource, name: string): ApiObject | undefined {
    return this.state.store.collection(resource.id).get(this.#namespaceFor(resource), name)?.object;
  }

  /** The objects of the same namespace, oldest first. */
  all(resource: Resource): ApiObject[] {
    return this.state.store.collection(resource.id).objectsIn(this.#namespaceFor(resource));
  }

  /** The objects that this one controls. */
  controlled(resource: Resource): ApiObject[] {
    return this.all(resource).filter((child) => controllerOf(child)?.uid === this.#object.metadata.uid);
  }

  /** Like `controlled`, but first adopts the orphans that match the selector, and releases what no longer matches. */
  claimed(resource: Resource, isMember: (child: ApiObject) => boolean = () => true): ApiObject[] {
    const { uid, deletionTimestamp } = this.#object.metadata;
    const selector = selectorAt(this.#object, 'spec.selector');
    if (deletionTimestamp || !selector) return this.controlled(resource);
    return this.all(resource).flatMap((child) => {
      const { labels, ownerReferences = [] } = child.metadata;
      const controller = controllerOf(child);
      if (controller && controller.uid !== uid) return [];
      const matches = matchesLabels(selector, labels) && isMember(child);
      if (controller && matches) return [child];
      if (controller)
        this.setMetadata(resource, child, { ownerReferences: ownerReferences.filter((each) => each !== controller) });
      if (!matches || child.metadata.deletionTimestamp) return [];
      return [this.setMetadata(resource, child, { ownerReferences: [...ownerReferences, referenceTo(this.#object)] })];
    });
  }

  /** Creates an object, with the admission and the validation that any client meets. */
  create(resource: Resource, { metadata, ...rest }: JsonObject & { metadata: Metadata }): ApiObject {
    const write = this.#write(resource, '');
    const object = resource.decode({ ...rest, metadata: { ...metadata, namespace: this.#namespaceFor(resource) } });
    return createObject(write, tracked(write, object)).object;
  }

  /** Creates an object that this one controls. */
  createChild(resource: Resource, child: JsonObject & { metadata: Metadata }): ApiObject {
    const made = this.create(resource, {
      ...child,
      metadata: { ...child.metadata, ownerReferences: [referenceTo(this.#object)] },
    });
    const selector = selectorAt(this.#object, 'spec.selector') ?? [];
    // Otherwise the next step would release it and make another, without end.
    if (!matchesLabels(selector, made.metadata.labels))
      throw new StandInError(
        `a webhook has changed the labels of its ${made.kind}, which its selector no longer matches`,
      );
    return made;
  }

  /** Replaces top-level fields of an object, if that changes it. */
  update(resource: Resource, old: ApiObject, fields: JsonObject): ApiObject {
    const changed = Object.entries(fields)
      .filter(([key, value]) => !deepEqual(value, old[key]))
      .map(([key, value]) => [key, decodeField(resource, key, value)] as const)
      .filter(([key, value]) => !deepEqual(value, old[key]));
    if (changed.length === 0) return old;
    const next: ApiObject = { ...old, metadata: { ...old.metadata }, ...Object.fromEntries(changed) };
    const { generation } = old.metadata;
    if (generation && changed.some(([key]) => key !== 'metadata')) next.metadata.generation = generation + 1;
    return this.#commit(resource, '', old, next);
  }

  setMetadata(resource: Resource, old: ApiObject, metadata: Metadata): ApiObject {
    return this.update(resource, old, { metadata: { ...old.metadata, ...metadata } });
  }

  /** Writes a status, if it differs. By default it is that of this object. Annotations can come with it. */
  setStatus(
    status: JsonObject,
    of: { resource?: Resource; object?: ApiObject; annotations?: Metadata['annotations'] } = {},
  ): void {
    const { resource = this.#resource, object = this.#object } = of;
    const annotations = of.annotations ?? object.metadata.annotations;
    const decoded = decodeField(resource, 'status', status);
    if (deepEqual(decoded, object.status) && deepEqual(annotations, object.metadata.annotations)) return;
    const next = { ...object, metadata: { ...object.metadata, annotations }, status: decoded };
    this.#commit(resource, 'status', object, next);
  }

  delete(resource: Resource, object: ApiObject, options: DeleteOptions = { propagationPolicy: 'Background' }): void {
    deleteObject(this.state, resource, object, options);
  }

  /** Whether a time has come. If not, the object is handled again then. */
  passed(at: number, sort: TimerSort): boolean {
    if (at > this.now && at < (this.timer?.at ?? Infinity)) this.timer = { at, sort };
    return at <= this.now;
  }

  /** Tells the server's owner, and anyone who reads the object's Events, what the stand-in does not do. */
  report(what: string): void {
    const {
      apiVersion,
      kind,
      metadata: { namespace, name, uid },
    } = this.#object;
    const message = `the stand-in for ${kind} ${namespace}/${name} ${what}`;
    this.state.warn(message);
    const event = `${name}.${createHash('sha1')
      .update(uid + what)
      .digest('hex')
      .slice(0, 16)}`;
    if (this.get(KINDS.events, event) || this.isNamespaceGoing) return;
    const involvedObject = { apiVersion, kind, namespace, name, uid };
    this.create(KINDS.events, {
      metadata: { name: event },
      involvedObject,
      type: 'Warning',
      reason: 'StandIn',
      message,
      lastTimestamp: this.stamp,
    });
  }

  /** Whether the namespace is being deleted, so that nothing can be created in it. */
  get isNamespaceGoing(): boolean {
    return this.get(KINDS.namespaces, this.#object.metadata.namespace ?? '')?.metadata.deletionTimestamp !== undefined;
  }

  /** Stores an object whose changed fields have been decoded. Decoding all of it again would double the cost. */
  #commit(resource: Resource, subresource: string, old: ApiObject, next: ApiObject): ApiObject {
    const toStorage: Resource['toStorage'] = (object) => ({
      object: { ...object, metadata: decodeField(resource, 'metadata', object.metadata) as Metadata },
      schema: resource.schema,
    });
    return commit(this.state, { ...resource, toStorage }, tracked(this.#write(resource, subresource), next, old))
      .object;
  }

  #namespaceFor({ namespaced }: Resource): string {
    return namespaced ? (this.#object.metadata.namespace ?? '') : '';
  }

  #write(resource: Resource, subresource: string): Write {
    return { state: this.state, resource, subresource, manager: MANAGER, dryRun: false, report: this.state.warn };
  }
}

/** A stand-in cannot go on with an object until that is changed. */
export class StandInError extends Error {
  override readonly name = 'StandInError';
}
