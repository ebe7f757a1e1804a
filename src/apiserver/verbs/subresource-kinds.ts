import { builtInSchema } from '../schema/built-in-schemas.ts';
import { decodeBuiltIn } from '../schema/decode-built-in.ts';
import type { ApiObject } from '../schema/fields.ts';
import type { Patchable } from './patch.ts';

function unstoredKind(group: string, kind: string): Patchable {
  const [apiVersion, schema] = [group === 'core' ? 'v1' : `${group}/v1`, builtInSchema(`${group}.v1.${kind}`)];
  const decode: Patchable['decode'] = (input, decoding = {}) =>
    decodeBuiltIn({ ...input, apiVersion, kind }, schema, decoding) as ApiObject;
  return { apiVersion, kind, custom: false, schema, decode };
}

/** The kind of the `scale` subresource. */
export const SCALE = unstoredKind('autoscaling', 'Scale');

/** The kind of the `binding` subresource. */
export const BINDING = unstoredKind('core', 'Binding');

/** The kind of the `eviction` subresource. */
export const EVICTION = unstoredKind('policy', 'Eviction');
