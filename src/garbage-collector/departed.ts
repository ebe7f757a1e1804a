import { type Context, createTrigger } from 'evenkeel';
import { groupOf, type Metadata, type Reference } from './policy.ts';

const REMEMBERED = 50_000;

function idOf({ apiVersion, kind, name, uid }: Reference, namespace: string | undefined): string {
  return [groupOf(apiVersion), kind, namespace, name, uid].join('/');
}

/**
 * Objects that the server was seen to remove. When a CRD is deleted, its kind goes right after its objects, and then
 * this is the only proof that they are absent. All of a reference must match, so that a wrong one proves nothing.
 */
export class Departed {
  readonly #ids = new Set<string>();
  readonly #news = createTrigger();

  /** Notes an object whose finalizers are gone. Built-in kinds never go, and have other things that hold their objects. */
  note({ apiVersion, kind, metadata: { name, uid, namespace, finalizers = [] } }: Metadata): void {
    if (finalizers.length > 0 || !groupOf(apiVersion).includes('.')) return;
    if (this.#ids.add(idOf({ apiVersion, kind, name, uid }, namespace)).size > REMEMBERED) {
      for (const old of [...this.#ids].slice(0, REMEMBERED / 10)) this.#ids.delete(old);
    }
    this.#news.notify(uid);
  }

  /** Whether the owner that a reference from this namespace names is among them, as a tracked read. */
  has(reference: Reference, namespace: string | undefined, ctx: Context): boolean {
    ctx.track(this.#news, reference.uid);
    return this.#ids.has(idOf(reference, namespace)) || this.#ids.has(idOf(reference, undefined));
  }
}
