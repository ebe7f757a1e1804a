import type { Tunnel } from '../../client/transport.ts';
import { member } from '../../model/json.ts';
import type { Kind } from '../../model/kind.ts';
import type { StoredObject } from '../../model/object.ts';
import { patch, update } from './update-patch.ts';
import type { PodStreams, Reads, Writes } from './context.ts';
import type { ExecOptions, LogsOptions, PortForwardOptions, SubresourceOptions } from './options.ts';
import { exec, logs, portForward } from './pod-streams.ts';
import { getSubresource } from './subresource-read.ts';
import { remove } from './delete.ts';
import { apply } from './apply.ts';
import { create } from './create.ts';
import { exists, get, kinds, list } from './reads.ts';
import type { CallScope } from './call-scope.ts';

type AnyKind = Kind<unknown>;

/** Runs one call on `ctx` in the scope of its cluster. */
export type CallRunner = <T>(work: (scope: CallScope) => Promise<T>) => Promise<T>;

/**
 * The reads and writes of one cluster, without generic types. They are arrow functions, so that a reconciler can
 * destructure them.
 */
export class ClusterClient implements Record<keyof Reads | keyof Writes | keyof PodStreams, unknown> {
  readonly #perform: CallRunner;

  constructor(perform: CallRunner) {
    this.#perform = perform;
  }

  readonly get = (kind: AnyKind, name: string, options?: object) =>
    this.#perform((scope) => getOrNeed(scope, 'get', kind, name, options));
  readonly need = (kind: AnyKind, name: string, options?: object) =>
    this.#perform((scope) => getOrNeed(scope, 'need', kind, name, options));
  readonly exists = (kind: AnyKind, name: string, options?: object) =>
    this.#perform((scope) => exists(scope, kind, name, options));
  readonly list = (kind: AnyKind, options?: object) => this.#perform((scope) => list(scope, kind, options));
  readonly kinds = () => this.#perform(kinds);

  readonly apply = (kind: AnyKind, object: unknown, options?: object) =>
    this.#perform((scope) => apply(scope, kind, object, options));
  readonly create = (kind: AnyKind, object: unknown, options?: object) =>
    this.#perform((scope) => create(scope, kind, object, options));
  readonly update = (kind: AnyKind, object: StoredObject, change: (draft: never) => void, options?: object) =>
    this.#perform((scope) => update(scope, kind, object, change, options));
  readonly patch = (kind: AnyKind, name: string, body: unknown, options?: object) =>
    this.#perform((scope) => patch(scope, kind, name, body, options));
  readonly delete = (kind: AnyKind, name: string, options?: object) =>
    this.#perform((scope) => remove(scope, kind, name, options));

  readonly exec = (options: ExecOptions) => this.#perform((scope) => exec(scope, options));
  readonly logs = (options: LogsOptions) => this.#perform((scope) => logs(scope, options));
  readonly portForward = (options: PortForwardOptions, use: (tunnel: Tunnel) => Promise<unknown>) =>
    this.#perform((scope) => portForward(scope, options, use));
}

function getOrNeed(scope: CallScope, verb: 'get' | 'need', kind: AnyKind, name: string, options?: object) {
  return member(options, 'subresource') === undefined
    ? get(scope, verb, kind, name, options)
    : getSubresource(scope, verb, kind, name, options as SubresourceOptions);
}

/** Returns a runner whose calls are refused once the scope's run is aborted. */
export function callRunnerFor(scope: CallScope): CallRunner {
  return (work) => scope.run.call('work', () => work(scope));
}
