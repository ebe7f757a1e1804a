// The lifecycle hooks of one run. Those that are still owed are listed in an annotation of the Cluster.

import type { Context } from 'evenkeel';
import { z } from 'zod';
import type { Cluster } from '../../api/cluster.ts';
import { TOPOLOGY } from '../../api/names.ts';
import { NOT_PASSED_ON, without } from '../objects.ts';
import type { Extensions } from './extensions.ts';

export const LIFECYCLE_HOOKS = [
  'BeforeClusterCreate',
  'AfterControlPlaneInitialized',
  'BeforeClusterUpgrade',
  'BeforeControlPlaneUpgrade',
  'AfterControlPlaneUpgrade',
  'BeforeWorkersUpgrade',
  'AfterWorkersUpgrade',
  'AfterClusterUpgrade',
  'BeforeClusterDelete',
] as const;
export type Hook = (typeof LIFECYCLE_HOOKS)[number];

const ANY_ANSWER = z.object({});

export function pendingHooksOf({ metadata }: Cluster): string[] {
  return metadata.annotations?.[TOPOLOGY.pendingHooks]?.split(',').filter(Boolean) ?? [];
}

/** A Cluster as extensions get it. */
export function sentCluster({ status: _, metadata, ...rest }: Cluster): object {
  return { ...rest, metadata: { ...metadata, annotations: without(metadata.annotations, NOT_PASSED_ON) } };
}

export class LifecycleHooks {
  /** Why something is held up. */
  readonly blocks: string[] = [];
  readonly #ctx: Context;
  readonly #extensions: Extensions;
  readonly #cluster: Cluster;
  readonly #pending: Set<string>;

  constructor(ctx: Context, extensions: Extensions, cluster: Cluster) {
    this.#ctx = ctx;
    this.#extensions = extensions;
    this.#cluster = cluster;
    this.#pending = new Set(pendingHooksOf(cluster));
  }

  /** The value that the annotation is to have. The caller stores it, before it acts on what the hooks have allowed. */
  get annotation(): string | undefined {
    return [...this.#pending].toSorted().join(',') || undefined;
  }

  isPending(hook: Hook): boolean {
    return this.#pending.has(hook);
  }

  mark(hooks: Partial<Record<Hook, boolean>>): void {
    for (const [hook, isOwed] of Object.entries(hooks)) this.#pending[isOwed ? 'add' : 'delete'](hook);
  }

  block(why: string): false {
    this.blocks.push(why);
    return false;
  }

  /** Asks every handler, and returns whether none blocks. */
  async call(hook: Hook, request: object = {}): Promise<boolean> {
    const [ctx, cluster] = [this.#ctx, this.#cluster];
    let isAllowed = true;
    for (const { name } of await this.#extensions.handlers(ctx, cluster, hook)) {
      const question = { name, hook, request, context: { cluster: sentCluster(cluster) }, answer: ANY_ANSWER };
      const { retryAfterSeconds = 0, message } = (await this.#extensions.call(ctx, cluster, question)) ?? {};
      if (retryAfterSeconds > 0 && hook !== 'AfterControlPlaneInitialized')
        isAllowed = this.block(`the ${hook} handler ${name} blocks${message ? `: ${message}` : ''}`);
    }
    return isAllowed;
  }

  /** Calls a hook if it is owed. Returns whether it is no longer owed. */
  async callIfPending(hook: Hook, request: object = {}): Promise<boolean> {
    if (this.isPending(hook) && (await this.call(hook, request))) this.#pending.delete(hook);
    return !this.isPending(hook);
  }
}
