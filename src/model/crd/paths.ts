import { member } from '../json.ts';
import { refuse } from './refusal.ts';
import type { CrdSchema } from './types.ts';

/** A field, in which a dot may be escaped; an index; or a filter. */
const STEP = /\.((?:\\\.|[\w/-])+)|\[(?:\d+|\*|\?\(@[^)]+\))\]/gy;

/** A JSON path as a CRD spells it. The leading dot is optional for the author. */
export function dotted(path: string): string {
  return path.startsWith('.') ? path : `.${path}`;
}

/**
 * The schema of the field that a JSON path names, or `undefined` where the CRD keeps fields without describing them.
 * A path that can never name anything is refused.
 */
export function fieldAt(root: CrdSchema, path: unknown, place: string): CrdSchema | undefined {
  const steps = typeof path === 'string' ? [...dotted(path).matchAll(STEP)] : [];
  if (typeof path !== 'string' || steps.map(([text]) => text).join('') !== dotted(path)) {
    refuse(place, 'is not a JSON path', 'write one such as .spec.replicas or .spec.ports[0].name');
  }
  let field = root;
  let walked = '';
  for (const [text, name] of steps) {
    if (walked === '.metadata') return undefined;
    const next =
      name === undefined
        ? (field.items ?? (text === '[*]' ? field.additionalProperties : undefined))
        : ((member(field.properties, name.replaceAll('\\', '')) as CrdSchema | undefined) ??
          field.additionalProperties);
    if (!next && field['x-kubernetes-preserve-unknown-fields']) return undefined;
    if (!next) {
      const known = Object.keys(field.properties ?? {}).join(', ') || 'no such part';
      refuse(place, `names ${walked}${text}, which does not exist`, `${walked || 'the object'} has ${known}`);
    }
    field = next;
    walked += text;
  }
  return field;
}
