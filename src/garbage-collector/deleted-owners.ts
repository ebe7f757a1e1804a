import { type Context, createTrigger } from 'evenkeel';
import { groupOf, type Metadata, type Reference } from './policy.ts';

const REMEMBERED = 50_000;

function idOf({ apiVersion, kind, name, uid }: Reference, namespace: string | undefined): string {
  return [groupOf(apiVersion), kind, namespace, name, uid].join('/');
}

/**
 * Remembers custom resources whose deletion we saw. When a CRD is deleted, its objects can no longer be read, so this
 * is the only proof that an owner is gone. A reference must match in every field.
 */
export class DeletedOwners {
  readonly #ids = new Set<string>();
  readonly #trigger = createTrigger();

  /**
   * Records a deleting custom resource that has no finalizers left. Built-in kinds are skipped, because they are never
   * removed.
   */
  note({ apiVersion, kind, metadata: { name, uid, namespace, finalizers = [] } }: Metadata): void {
    if (finalizers.length > 0 || !groupOf(apiVersion).includes('.')) return;
    if (this.#ids.add(idOf({ apiVersion, kind, name, uid }, namespace)).size > REMEMBERED) {
      for (const old of [...this.#ids].slice(0, REMEMBERED / 10)) this.#ids.delete(old);
    }
    this.#trigger.notify(uid);
  }

  /** Whether the referenced owner is known to be deleted. The key is woken when that changes. */
  has(reference: Reference, namespace: string | undefined, ctx: Context): boolean {
    ctx.track(this.#trigger, reference.uid);
    return this.#ids.has(idOf(reference, namespace)) || this.#ids.has(idOf(reference, undefined));
  }
}
