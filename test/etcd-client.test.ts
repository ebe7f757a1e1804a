import { describe, expect, it, onTestFinished } from 'vitest';
import { createFetch } from '../src/client/node/outside-fetch.ts';
import { systemClock } from '../src/client/node/system-clock.ts';
import { etcdAt } from '../src/etcd-client/index.ts';
import { CURRENT_ETCD, lacks, lacksControlPlane } from './support/assets.ts';
import { relayTo } from './support/connection.ts';
import { freePorts } from './support/control-plane.ts';
import { etcdMembers } from './support/etcd.ts';
import { refusal, success } from './support/grpc.ts';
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

  it.skipIf(lacks(CURRENT_ETCD))(
    'reaches an etcd 3.6 that has listen-client-http-urls, over one connection',
    async () => {
      const { tls, members, launch } = await etcdMembers(1, CURRENT_ETCD);
      const http = `https://127.0.0.1:${(await freePorts(1))[0]}`;
      launch(0, { 'listen-client-http-urls': http });
      const { fetch, close } = createFetch();
      onTestFinished(close);
      const relay = await relayTo(members[0].port);
      const etcd = etcdAt(`https://127.0.0.1:${relay.port}`, { fetch, tls, clock: systemClock, signal });
      await succeeds(() => etcd.alarms());
      relay.accepted = 0;

      // etcd's JSON gateway, which has moved to the other port, is the witness for what we decode.
      const gateway = async (call, body) =>
        (await fetch(`${http}/v3/${call}`, { ...tls, method: 'POST', body: JSON.stringify(body) })).json();
      const { header, version } = await gateway('maintenance/status', {});
      const id = header.member_id;
      expect(await etcd.status()).toEqual({
        id,
        clusterId: header.cluster_id,
        leader: id,
        version,
        isLearner: false,
        errors: [],
      });
      await gateway('maintenance/alarm', { action: 'ACTIVATE', memberID: id, alarm: 'NOSPACE' });
      expect(await etcd.alarms()).toEqual([{ id, alarm: 'NOSPACE' }]);
      expect((await etcd.status()).errors).toEqual([expect.stringContaining('NOSPACE')]);
      expect(await etcd.members()).toMatchObject([{ id, name: 'm0', clientUrls: [members[0].url] }]);
      expect(relay.accepted).toBe(0);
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
    ['no members', (url) => success(url), "not etcd's reply"],
    ['no status', (url) => new Response(success(url, { members: [{ id: '1' }] }).body), "not etcd's reply"],
    [
      'half a message',
      () => new Response(Buffer.of(0, 0, 0, 0, 9, 18), { headers: { 'grpc-status': '0' } }),
      "not etcd's reply",
    ],
    ["a proxy's page", () => new Response('<html>', { status: 502 }), 'status 502'],
  ])('takes a reply with %s for a failure', async (_, reply, message) => {
    await expect(answering(async (url) => reply(url)).members()).rejects.toThrow(message);
  });

  it.each([
    ['a 404', () => new Response('', { status: 404 }), 'status 404'],
    ['an empty 200', () => new Response(''), "not etcd's reply"],
    ['something else that is not found', () => refusal(5, 'Not Found'), 'Not Found'],
  ])('does not take %s for a removal', async (_, reply, message) => {
    await expect(answering(async () => reply()).remove('1')).rejects.toThrow(message);
  });

  it('gives alarms with their IDs whole, also of a type that it does not know', async () => {
    const alarms = [{ id: '18446744073709551615', alarm: 'NOSPACE' }, { id: '2' }, { id: '3', alarm: 7 }];
    expect(await answering(async (url) => success(url, { alarms })).alarms()).toEqual([
      { id: '18446744073709551615', alarm: 'NOSPACE' },
      { id: '3', alarm: '7' },
    ]);
  });
});
