// What a key does about runs that ignore their abort.

import type { Diagnosis } from '../../model/finding.ts';
import { isDeleting, type StoredObject } from '../../model/object.ts';
import type { ControllerDefinition } from '../define-controller.ts';
import type { FinalizeProgress } from '../run/execute-run.ts';
import { ABORT_GRACE } from '../run/run-supervisor.ts';
import type { Run } from '../run/run.ts';

/** Whether a new run for `object` may start while these runs of the same key still hang. */
export function mayOverlap(
  { overlap }: ControllerDefinition,
  hung: readonly Run[],
  object: StoredObject | undefined,
): boolean {
  if (overlap !== 'finalize') return overlap === 'always';
  // A run that hangs for an earlier object of the same name does not block the new object.
  return (
    !object || isDeleting(object) || hung.every(({ subject }) => subject?.object.metadata.uid !== object.metadata.uid)
  );
}

export function diagnoseHang({ subject, aborted }: Run): Diagnosis {
  return {
    finding: 'hang',
    message: `${subject?.mode} is still going ${ABORT_GRACE / 1000} s after ${aborted?.message}`,
    remedy: 'pass ctx.signal to whatever it awaits, so that it ends when it is aborted',
  };
}

/** If `finalize` ran while a run hung, it may have missed something that the hung run created. It must then run again. */
export function finalizeAfterLateEnd(
  progress: FinalizeProgress | undefined,
  { subject }: Run,
): FinalizeProgress | undefined {
  const object = progress?.object;
  const ranMeanwhile = object && object !== subject?.object && object.metadata.uid === subject?.object.metadata.uid;
  return ranMeanwhile ? { object, state: 'required', late: true } : progress;
}
