// What goes wrong around the operators. Each mishap is over when its promise resolves.

import { setTimeout as delay } from 'node:timers/promises';
import type { Random } from 'evenkeel';
import type { ControlPlane } from '../../test/support/control-plane.ts';
import type { Relay } from '../relay.ts';
import type { OperatorProcess } from './operator-process.ts';
import type { User } from './user.ts';

async function compact({ etcdUrl }: ControlPlane): Promise<void> {
  const ask = (what: string, body: object): Promise<Response> =>
    fetch(`${etcdUrl}/v3/kv/${what}`, { method: 'POST', body: JSON.stringify(body) });
  const { header } = (await (await ask('range', { key: btoa('/') })).json()) as { header: { revision: string } };
  const reply = await ask('compaction', { revision: header.revision });
  const text = await reply.text();
  if (!reply.ok && !text.includes('has been compacted')) throw new Error(`etcd does not compact: ${text}`);
}

export function mishapsOf(
  server: ControlPlane,
  operators: readonly OperatorProcess[],
  victim: OperatorProcess,
  user: User,
  random: Random,
): Record<string, () => Promise<unknown>> {
  const upTo = (seconds: number): Promise<void> => delay(random() * seconds * 1000);
  /** So the operators often hold different views of the cluster. */
  const someRelays = (): Relay[] => operators.filter(() => random() < 0.7).map(({ relay }) => relay);
  return {
    'restart the API server': () => server.restartOnly('kube-apiserver'),
    'restart etcd': () => server.restartOnly('etcd'),
    'cut connections': () => Promise.resolve(someRelays().forEach((relay) => relay.cut())),
    async 'freeze connections'() {
      const relays = someRelays();
      for (const relay of relays) relay.freeze();
      await upTo(50);
      for (const relay of relays) relay.thaw();
    },
    'strand connections': () => Promise.resolve(someRelays().forEach((relay) => relay.strand())),
    'close a workload cluster': () => user.closeAny(() => upTo(20)),
    // The server forgets its own history only as it restarts, and then nobody can resume a watch.
    async 'compact while cut off'() {
      const relays = someRelays();
      for (const relay of relays) relay.close();
      await upTo(10);
      await compact(server);
      await server.restartOnly('kube-apiserver');
      await Promise.all(relays.map((relay) => relay.listen()));
    },
    compact: () => compact(server),
    async 'kill core'() {
      for (let kills = 0; kills < 3; kills++) {
        await victim.kill();
        await upTo(2);
        victim.start();
        await upTo(8);
      }
    },
  };
}
