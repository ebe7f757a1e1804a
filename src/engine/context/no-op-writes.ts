import { createHash } from 'node:crypto';
import { type Entry, rememberedWrite, rememberWrite } from '../../cache/entry.ts';
import { type JsonObject } from '../../model/json.ts';
import { canonicalJson } from '../../model/json-text.ts';
import { exactFormOf } from '../../model/large-integers.ts';
import { isApplied } from '../../model/managed-fields.ts';
import { patchChanges, patchedPart } from '../../model/merge-patch.ts';

/** A server-side apply if `manager` is set, and otherwise a merge patch. The body has no preconditions. */
export interface DesiredWrite {
  readonly body: JsonObject;
  readonly manager?: string;
  readonly subresource?: string;
}

const REFUSAL_LIFETIME = 300_000;

/**
 * Whether a write can be skipped. It can if the object already matches it. It also can if the same write was sent
 * before and its fields are unchanged since; that covers values that the server normalizes.
 */
export function changesNothing(entry: Entry, desired: DesiredWrite): boolean {
  if (isVisiblyApplied(entry, desired)) return true;
  // Most objects have no remembered write, and a digest is costly.
  if (!entry.rewritten) return false;
  const result = rememberedWrite(entry, digest(desired));
  return result !== undefined && result === resultOf(entry, desired);
}

/**
 * Remembers the result of a write if the server stored something other than what was sent. `holder` is the cached
 * entry.
 */
export function rememberResult(holder: Entry | undefined, written: Entry, desired: DesiredWrite): void {
  if (holder && !isVisiblyApplied(written, desired)) rememberWrite(holder, digest(desired), resultOf(written, desired));
}

/** Whether two entries have the same object, in which a manager owns the same fields. */
export function isSameResult(before: Entry, after: Entry, manager: string): boolean {
  const [was, is] = [before, after].map(({ object, applied }) => [exactFormOf(object), applied?.get(manager) ?? null]);
  return digest(was) === digest(is);
}

/**
 * Remembers for five minutes that no removal of fields makes this manifest valid for this generation, so that the dry
 * runs are not repeated.
 */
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
