// A conversion is synchronous, because the embedded server converts objects as it reads them. Where reading a CRD takes
// a request, the conversion is run to learn which CRD it needs, and run again once that has been read.

import type { Frozen } from '../json.ts';
import type { ObjectMeta } from '../object.ts';

/** What a conversion can read of a CRD. */
export type CrdMetadata = Frozen<Pick<ObjectMeta, 'labels' | 'annotations'>>;

/** Returns the metadata of the CRD with this name, or `undefined` if there is no such CRD. */
export type CrdLookup = (name: string) => CrdMetadata | undefined;

/** The CRDs that have been read, by name. One that does not exist has the value `undefined`. */
export type KnownCrds = Map<string, CrdMetadata | undefined>;

/** Runs a conversion. If it asks for a CRD that is not known, returns that CRD's name in place of the result. */
export function withKnownCrds<T>(known: KnownCrds, convert: (crd: CrdLookup) => T): { result: T } | { needs: string } {
  let needs: string | undefined;
  try {
    const result = convert((name) => {
      if (!known.has(name)) needs ??= name;
      return known.get(name);
    });
    return needs === undefined ? { result } : { needs };
  } catch (error) {
    if (needs === undefined) throw error;
    return { needs };
  }
}
