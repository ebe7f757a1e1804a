import { describe, expect, it, onTestFinished } from 'vitest';
import { createFetch } from '../src/client/node/outside-fetch.ts';
import { systemClock } from '../src/client/node/system-clock.ts';
import { etcdAt } from '../src/etcd-client/index.ts';
import { lacksControlPlane } from './support/assets.ts';
import { etcdMembers } from './support/etcd.ts';
import { ManualClock } from './support/manual-clock.ts';

const { signal } = new AbortController();
const succeeds = (call) => expect.poll(() => call().then(() => true), { interval: 200 }).toBe(true);

describe('The etcd client', () => {
  it.skipIf(lacksControlPlane())(
    'adds a learner to a real etcd, promotes it, makes it lead, and removes the first',
    async () => {
      const { tls, members, launch } = await etcdMembers(2);
      const { fetch, close } = createFetch();
      onTestFinished(close);
      const [first, second] = members.map(({ url }) => etcdAt(url, { fetch, tls, clock: systemClock, signal }));
      await expect(first.members()).rejects.toThrow(/cannot reach etcd at .*ECONNREFUSED/);
      launch(0);
      await succeeds(() => first.alarms());
      const { id, leader } = await first.status();
      expect([leader, await first.alarms()]).toEqual([id, []]);

      const learner = (await first.addLearner(members[1].peerUrl)).find(({ isLearner }) => isLearner);
      expect(learner).toMatchObject({ name: '', peerUrls: [members[1].peerUrl], clientUrls: [] });
      await expect(first.promote(learner.id)).rejects.toMatchObject({ name: 'EtcdError', code: 9 });
      launch(1);
      await succeeds(() => first.promote(learner.id));
      await expect.poll(() => second.status()).toMatchObject({ id: learner.id, leader: id, isLearner: false });
      await expect(second.moveLeader(learner.id)).rejects.toMatchObject({ code: 9 });
      await first.moveLeader(learner.id);
      await succeeds(() => second.remove(id));
      await second.remove(id);
      expect(await second.members()).toMatchObject([{ id: learner.id, name: 'm1' }]);
    },
  );

  const answering = (fetch, clock = new ManualClock()) => etcdAt('https://etcd.test', { fetch, clock, signal });

  it('gives up after 15 s of silence', async () => {
    const clock = new ManualClock();
    const silent = (_, init) => new Promise((__, reject) => init.signal.addEventListener('abort', reject));
    let failure;
    answering(silent, clock)
      .members()
      .catch((error) => (failure = error.message));
    await clock.advance(14_999);
    expect(failure).toBeUndefined();
    await clock.advance(1);
    expect(failure).toBe('etcd at https://etcd.test was silent for 15 s');
  });

  it.each([
    ['no members', () => Response.json({}), "not etcd's reply"],
    ["a proxy's page", () => new Response('<html>', { status: 502 }), 'status 502'],
    ['too much', () => new Response('x'.repeat(2 ** 21)), 'over 1 MiB'],
  ])('takes a reply with %s for a failure', async (_, reply, message) => {
    await expect(answering(async () => reply()).members()).rejects.toThrow(message);
  });

  it('takes no 404 for a removal but that of the member', async () => {
    const unknownPath = async () => Response.json({ code: 5, message: 'Not Found' }, { status: 404 });
    await expect(answering(unknownPath).remove('1')).rejects.toThrow('Not Found');
  });

  it('gives alarms with their IDs whole', async () => {
    const alarms = [{ memberID: '18446744073709551615', alarm: 'NOSPACE' }, { memberID: '2' }];
    expect(await answering(async () => Response.json({ alarms })).alarms()).toEqual([
      { id: '18446744073709551615', alarm: 'NOSPACE' },
    ]);
  });
});
