import { createHash } from 'node:crypto';
import { type Entry, rememberedWrite, rememberWrite } from '../../cache/entry.ts';
import { type JsonObject } from '../../model/json.ts';
import { canonicalJson } from '../../model/json-text.ts';
import { exactFormOf } from '../../model/large-integers.ts';
import { isApplied } from '../../model/managed-fields.ts';
import { patchChanges, patchedPart } from '../../model/merge-patch.ts';

/** A manifest that a manager applies, or with no manager a merge patch. It holds no preconditions. */
export interface DesiredWrite {
  readonly body: JsonObject;
  readonly manager?: string;
  readonly subresource?: string;
}

const REFUSAL_LIFETIME = 300_000;

/**
 * Whether a write would change nothing. Either the object shows that, or the same write was sent before, the server
 * stored it in a form of its own, and the fields that it touches still have that form.
 */
export function changesNothing(entry: Entry, desired: DesiredWrite): boolean {
  if (isVisiblyApplied(entry, desired)) return true;
  const result = rememberedWrite(entry, digest(desired));
  return result !== undefined && result === resultOf(entry, desired);
}

/** Remembers what the server made of a write, if that cannot be told from the write. `holder` is the cached entry. */
export function rememberResult(holder: Entry | undefined, written: Entry, desired: DesiredWrite): void {
  if (holder && !isVisiblyApplied(written, desired)) rememberWrite(holder, digest(desired), resultOf(written, desired));
}

/** Remembers for five minutes that a manifest is invalid for this spec of an object, whatever is removed from it. */
export function rememberRefusal(holder: Entry | undefined, desired: DesiredWrite, now: number): void {
  if (holder) rememberWrite(holder, refusalId(holder, desired), String(now + REFUSAL_LIFETIME));
}

export function isRefusalKnown(entry: Entry | undefined, desired: DesiredWrite, now: number): boolean {
  return entry !== undefined && now < Number(rememberedWrite(entry, refusalId(entry, desired)) ?? -Infinity);
}

function refusalId({ object: { metadata } }: Entry, desired: DesiredWrite): string {
  return digest(['refused', desired, metadata.generation ?? metadata.resourceVersion]);
}

function isVisiblyApplied(entry: Entry, { body, manager }: DesiredWrite): boolean {
  if (manager === undefined) return !patchChanges(exactFormOf(entry.object), body);
  return isApplied(body, exactFormOf(entry.object), entry.applied?.get(manager));
}

function resultOf(entry: Entry, { body, manager }: DesiredWrite): string {
  return digest([
    patchedPart(exactFormOf(entry.object), body),
    manager === undefined ? null : entry.applied?.get(manager),
  ]);
}

function digest(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('base64');
}
