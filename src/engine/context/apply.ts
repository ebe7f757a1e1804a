import { ApiError } from '../../client/api-error.ts';
import { protocolError } from '../../client/http.ts';
import type { Kind } from '../../model/kind.ts';
import { idOf } from '../../model/object.ts';
import {
  type ApplyCall,
  callFor,
  checkApplyOptions,
  nextWrite,
  type Options,
  type PlannedWrite,
} from './apply-call.ts';
import type { CallScope } from './call-scope.ts';
import { mayBeClash } from './clashes.ts';
import { dryRun } from './dry-run.ts';
import { isSameResult, rememberResult } from './no-op-writes.ts';
import { prepareManagers, repairManagers } from './repair-managers.ts';
import { deleteToReplace, isImmutable, isReplaceable } from './replace.ts';
import { send } from './send-write.ts';

const ATTEMPTS = 3;

export async function apply(
  scope: CallScope,
  kind: Kind<unknown>,
  object: unknown,
  options: Options = {},
): Promise<unknown> {
  checkApplyOptions(options);
  const call = callFor(scope, await scope.open(kind), object, options);
  if (options.dryRun) return applyDry(call);
  const { kindReader, name, manager, initial, isGuarded, view } = call;
  for (let attempt = 1; ; attempt++) {
    const next = await nextWrite(call);
    if (next.is === 'unchanged') return scope.recordAndProject(kindReader, name, next.existing, view);
    const { existing, applying, restamped, desired, write } = next;
    try {
      if (applying && existing) await prepareManagers(applying, existing, options.formerManagers ?? []);
      const { entry } = await send(scope, kindReader, write);
      if (!entry) throw protocolError('no object in reply to an apply');
      rememberResult(kindReader.informer.cached(idOf(name)), entry, { body: restamped ?? desired.body, manager });
      kindReader.wrote(name);
      // Hand the initial fields over at once, since the next run may not pass them.
      if (initial && !existing && !isGuarded && attempt < ATTEMPTS) continue;
      return scope.recordAndProject(kindReader, name, entry, view);
    } catch (error) {
      if (attempt === ATTEMPTS || !(await recover(call, next, error))) throw error;
    }
  }
}

async function applyDry(call: ApplyCall): Promise<unknown> {
  const { scope, kindReader, name, manager, view, options } = call;
  const next = await nextWrite(call);
  if (next.is === 'unchanged') return scope.recordAndProject(kindReader, name, next.existing, view);
  const { existing, restamped, desired, write } = next;
  // The outcome depends on the stored object, so the key runs again when that changes.
  if (existing) scope.recordAndProject(kindReader, name, existing, view);
  const result = await dryRun(scope, kindReader, write);
  // The server has shown that the real apply would change nothing, so that need not be sent.
  if (existing && !restamped && isSameResult(existing, result, manager))
    rememberResult(kindReader.informer.cached(idOf(name)), existing, desired);
  return options.select ? options.select(result.object as never) : result.object;
}

/** Removes the cause of a failed write, if it can. Returns whether another try may succeed. */
async function recover(call: ApplyCall, { existing, applying, write }: PlannedWrite, error: unknown): Promise<boolean> {
  const { scope, kindReader, given, guards, isGuarded, manager, initial, replacing } = call;
  const mayTakeOver =
    write.query.force &&
    guards.resourceVersion === undefined &&
    !(replacing && mayBeClash(error) && isImmutable(error));
  if (applying && (await repairManagers(applying, error, mayTakeOver))) return true;
  if (existing && replacing && mayBeClash(error) && !isGuarded && isReplaceable(scope, existing, manager)) {
    await deleteToReplace(scope, kindReader, existing.object, initial?.created ?? given, {
      ...replacing,
      refusal: error,
    });
    return true;
  }
  // If the precondition that we added failed, the cache is fresh now and a retry can succeed. A precondition that the
  // caller gave would fail again.
  return ApiError.isStale(error) && !isGuarded;
}
