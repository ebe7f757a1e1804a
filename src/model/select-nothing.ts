/**
 * A `select` for a call whose result the reconciler does not use. The key then wakes when the object is created or
 * deleted, and not when it changes.
 */
export function selectNothing(): null {
  return null;
}
