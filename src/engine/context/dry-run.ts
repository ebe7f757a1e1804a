import { type Entry, entryOf } from '../../cache/entry.ts';
import type { KindReader } from '../../cache/kind-reader.ts';
import { wireObject } from '../../client/wire-object.ts';
import { sendWrite, type Write } from '../../client/write.ts';
import { isSecret } from '../../model/kind.ts';
import type { CallScope } from './call-scope.ts';

/** Sends a write as a dry run, and returns the object that the server would have stored. It is not cached. */
export async function dryRun(scope: CallScope, kindReader: KindReader, write: Write): Promise<Entry> {
  const { run, cluster } = scope;
  const { kind } = write.target;
  if (isSecret(kind)) run.noteSecret(write.body);
  const query = { ...write.query, dryRun: 'All' };
  const reply = await kindReader.request(write.verb, write.target, () => {
    run.throwIfRefused('work');
    return cluster.writeTimeouts.limit(kind, (timeout) => sendWrite(cluster.deps.http, { ...write, query, timeout }));
  });
  const entry = entryOf(kind, wireObject(reply), true);
  if (isSecret(kind)) run.noteSecret(entry.object);
  return entry;
}
