import nodeCrypto from 'node:crypto';
import { newUid } from '../../../apiserver/lifecycle/identity.ts';
import type { Random } from '../../../model/clock.ts';
import type { Substitute } from './globals-provider.ts';
import { below } from '../../seeded.ts';

/** Replaces the common sources of random values with `random`. */
export function virtualRandom(random: Random): Substitute[] {
  function fill<View extends ArrayBufferView>(view: View): View {
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    for (let index = 0; index < bytes.length; index++) bytes[index] = below(256, random);
    return view;
  }

  /** These functions of Node's give their result to a callback, if the last argument is one. */
  const orCallingBack =
    (draw: (...numbers: number[]) => unknown) =>
    (...args: unknown[]): unknown => {
      const callback = args.at(-1);
      if (typeof callback !== 'function') return draw(...(args as number[]));
      const value = draw(...(args.slice(0, -1) as number[]));
      return queueMicrotask(() => (callback as (error: null, value: unknown) => void)(null, value));
    };

  const integer = (first = 0, second?: number): number =>
    second === undefined ? below(first, random) : first + below(second - first, random);

  return [
    [Math, 'random', random],
    [crypto, 'randomUUID', () => newUid(random)],
    [crypto, 'getRandomValues', fill],
    [nodeCrypto, 'randomUUID', () => newUid(random)],
    [nodeCrypto, 'randomBytes', orCallingBack((size = 0) => fill(Buffer.alloc(size)))],
    [nodeCrypto, 'randomInt', orCallingBack(integer)],
  ];
}
