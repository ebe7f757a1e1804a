import { isRecord, type JsonObject, member } from './json.ts';

/** A part of an object, as one writes it: every field is optional. */
export type Manifest<T> = T extends readonly (infer Item)[]
  ? readonly Manifest<Item>[]
  : T extends object
    ? { readonly [K in keyof T]?: Manifest<T[K]> }
    : T;

/** A JSON merge patch: maps are merged, a list is replaced whole, and `null` removes a field. */
export type MergePatch<T> = T extends readonly unknown[]
  ? Manifest<T>
  : T extends object
    ? { readonly [K in keyof T]?: MergePatch<T[K]> | null }
    : T;

/**
 * Rewrites a manifest or patch as the server would store it, so that it can be compared with what is stored. That also
 * lets an apply remove a key that was dropped from a Secret's `stringData`, which the server itself cannot.
 */
export function normalize(body: JsonObject, isSecret: boolean): void {
  const { metadata, stringData } = body;
  for (const field of ['labels', 'annotations']) {
    const map = member(metadata, field);
    if (isRecord(metadata) && isRecord(map) && Object.keys(map).length === 0) delete metadata[field];
  }
  if (!isSecret || !isRecord(stringData) || !Object.values(stringData).every((text) => typeof text === 'string'))
    return;
  const encoded = Object.entries(stringData).map(
    ([key, text]) => [key, Buffer.from(text as string).toString('base64')] as const,
  );
  body.data = { ...(isRecord(body.data) ? body.data : {}), ...Object.fromEntries(encoded) };
  delete body.stringData;
}
