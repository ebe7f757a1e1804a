import { createHash } from 'node:crypto';
import { type Entry, rememberedWrite, rememberWrite } from '../../cache/entry.ts';
import { type JsonObject } from '../../model/json.ts';
import { canonicalJson } from '../../model/json-text.ts';
import { exactFormOf } from '../../model/large-integers.ts';
import { isApplied } from '../../model/managed-fields.ts';
import { patchChanges, patchedPart } from '../../model/merge-patch.ts';

/** A manifest that a manager applies, or with no manager a merge patch. It holds no preconditions. */
export interface Intent {
  readonly body: JsonObject;
  readonly manager?: string;
  readonly subresource?: string;
}

const REFUSAL_LIFETIME = 300_000;

/**
 * Whether a write would change nothing. Either the object shows that, or the same write was sent before, the server
 * stored it in a form of its own, and the fields that it touches still have that form.
 */
export function changesNothing(entry: Entry, intent: Intent): boolean {
  if (isEvident(entry, intent)) return true;
  const result = rememberedWrite(entry, digest(intent));
  return result !== undefined && result === resultOf(entry, intent);
}

/** Remembers what the server made of a write, if that cannot be told from the write. `holder` is the cached entry. */
export function rememberResult(holder: Entry | undefined, written: Entry, intent: Intent): void {
  if (holder && !isEvident(written, intent)) rememberWrite(holder, digest(intent), resultOf(written, intent));
}

/** Remembers for five minutes that a manifest is invalid for this spec of an object, whatever is removed from it. */
export function rememberRefusal(holder: Entry | undefined, intent: Intent, now: number): void {
  if (holder) rememberWrite(holder, refusalId(holder, intent), String(now + REFUSAL_LIFETIME));
}

export function isRefusalKnown(entry: Entry | undefined, intent: Intent, now: number): boolean {
  return entry !== undefined && now < Number(rememberedWrite(entry, refusalId(entry, intent)) ?? -Infinity);
}

function refusalId({ object: { metadata } }: Entry, intent: Intent): string {
  return digest(['refused', intent, metadata.generation ?? metadata.resourceVersion]);
}

function isEvident(entry: Entry, { body, manager }: Intent): boolean {
  if (manager === undefined) return !patchChanges(exactFormOf(entry.object), body);
  return isApplied(body, exactFormOf(entry.object), entry.applied?.get(manager));
}

function resultOf(entry: Entry, { body, manager }: Intent): string {
  return digest([
    patchedPart(exactFormOf(entry.object), body),
    manager === undefined ? null : entry.applied?.get(manager),
  ]);
}

function digest(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('base64');
}
