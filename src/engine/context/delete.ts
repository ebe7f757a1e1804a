import { uidOf } from '../../cache/entry.ts';
import type { View } from '../../cache/query.ts';
import { hasCode, isAbsence } from '../../client/api-error.ts';
import { groupKind, type Kind } from '../../model/kind.ts';
import { idOf, isDeleting } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import type { DeleteOptions } from './options.ts';
import type { CallScope } from './call-scope.ts';
import { send } from './send-write.ts';

/** `ctx.delete` returns only whether the object is gone, so no other change wakes the key. */
const EXISTENCE: View = { metadataOnly: true, select: ({ metadata }) => metadata.uid };

/** By default the server leaves the Pods of these kinds running, with no owner. kubectl does not, and neither do we. */
const ORPHANING = ['Job.batch', 'ReplicationController'];

export const PROPAGATIONS = [undefined, 'Background', 'Foreground', 'Orphan'];

export async function remove(
  scope: CallScope,
  kind: Kind<unknown>,
  given: string,
  options: DeleteOptions = {},
): Promise<{ gone: boolean }> {
  checkOptions('ctx.delete', options, ['namespace', 'preconditions', 'propagation', 'gracePeriodSeconds', 'ifExists']);
  checkOptions('"preconditions"', options.preconditions, ['uid', 'resourceVersion']);
  const kindReader = await scope.open(kind);
  const { informer } = kindReader;
  const name = scope.nameFor(kindReader, given, options.namespace);
  const uid = options.preconditions?.uid ?? scope.run.observations.uidOf(kindReader, name);
  const { gracePeriodSeconds } = options;
  const propagationPolicy = options.propagation ?? (ORPHANING.includes(groupKind(kind)) ? 'Background' : undefined);
  const body = { preconditions: { ...options.preconditions, uid }, propagationPolicy, gracePeriodSeconds };
  const subscription = kindReader.subscribe(idOf(name), EXISTENCE);
  try {
    const reflector = await scope.run.interruptible(kindReader.ready(name.namespace));
    // If the cache lags and the object does exist, the subscription wakes the key. After `finalize` there is no later run.
    const mayWake = scope.run.subject?.mode === 'reconcile' && informer.isWatchable && reflector.trusted;
    const cached = informer.cached(idOf(name));
    if (options.ifExists && mayWake && (!cached || isDeleting(cached.object))) {
      scope.run.observations.add(kindReader, name, EXISTENCE, cached ? [cached] : []);
      scope.mayRequest('delete', informer.kind);
      return { gone: !cached };
    }
    const { ended, entry, reply } = await send(scope, kindReader, {
      verb: 'delete',
      target: { kind: informer.kind, ...name },
      body,
    });
    if (reply === undefined) {
      // The reply had no body, so the object has been fetched again. If that failed, this read asks the server.
      const left = await scope.run.interruptible(kindReader.peek(name, false, false, subscription));
      return { gone: !left || (uid !== undefined && uidOf(left) !== uid) };
    }
    // The reply may show an object that finalizers hold, although the watch has since reported it gone.
    const isHeld = ended === undefined && uidOf(informer.cached(idOf(name))) === uidOf(entry);
    return { gone: !isHeld };
  } catch (error) {
    if (
      isAbsence(error, name.name) ||
      (hasCode(error, 409) && /UID in (?:the )?precondition/.test(error.serverMessage))
    )
      return { gone: true };
    throw error;
  } finally {
    subscription.open();
  }
}
