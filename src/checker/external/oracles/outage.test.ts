import { describe, expect, it } from 'vitest';
import { growingWaits, judgeFrozenDeletion, judgeOutage } from './outage.ts';

/** A trial on a manual clock, whose program is the function `onTick`. */
function trialWith(onTick, items = []) {
  const link = { onRequest: new Set(), unanswered: new Map(), isAway: false };
  link.begin = () => ((link.isAway = true), () => (link.isAway = false));
  let now = 0;
  const rest = {
    now: () => now,
    async sleep(duration, isDone = () => false) {
      for (const end = now + duration; now < end && !isDone(); now += 100) onTick(now, link);
    },
  };
  return [
    { rest, activity: { idleFor: 0 }, clusters: { items }, firstKey: 'Item default/one', isAsExpected: () => false },
    link,
  ];
}

function retrying(nextWait, request = {}) {
  let [due, wait] = [0, 0];
  return (now, link) => {
    if (now < due) return;
    for (const listener of link.onRequest) listener({ label: 'create ConfigMap', sort: 'write', ...request });
    due = link.isAway ? now + (wait = nextWait(wait)) : Infinity;
  };
}

describe('After an outage', () => {
  const doubling = (cap) => (wait) => Math.min(cap, wait * 2 || 5);

  it('a back-off that doubles without limit is a stall', async () => {
    expect(await judgeOutage(...trialWith(retrying(doubling(1e6))), 24_000)).toMatchObject({
      finding: 'stall',
      message: expect.stringContaining('it waited 2.6s, then 5.2s, then 10.3s'),
    });
  });

  it.for([
    ['one that is capped at 10 s', retrying(doubling(10_000))],
    ['a poll of 5 s', retrying(() => 5000)],
    ['a poll of a minute', retrying(() => 60_000)],
    ["an informer's own", retrying(doubling(1e6), { isInformers: true })],
  ])('%s is none', async ([, program]) => {
    expect(await judgeOutage(...trialWith(program), 24_000)).toBeUndefined();
  });

  it('requests in a burst count as one attempt', () => {
    expect(growingWaits([0, 10, 1000, 1010, 3000, 3010, 7000])).toEqual([990, 1990, 3990]);
  });
});

describe('While a cluster is frozen', () => {
  const held = {
    title: 'Item default/one',
    script: [],
    object: { metadata: { deletionTimestamp: 'now', finalizers: ['a/b'] } },
  };
  const waiting =
    (limit, request = { label: 'list nodes' }) =>
    (now, link) =>
      now < limit ? link.unanswered.set(request, {}) : link.unanswered.clear();

  it('a deletion that waits for a request with no time limit is a hang', async () => {
    const found = await judgeFrozenDeletion(...trialWith(waiting(Infinity), [held]), 35_000);
    expect(found).toMatchObject({ finding: 'hang', object: held.title, message: expect.stringContaining('for 35s') });
  });

  it.for([
    ['a request that is given up after 32 s', waiting(32_000), [held]],
    ['a request that holds up no deletion', waiting(Infinity), []],
    ["an informer's list", waiting(Infinity, { isInformers: true }), [held]],
  ])('%s is none', async ([, program, items]) => {
    expect(await judgeFrozenDeletion(...trialWith(program, items), 35_000)).toBeUndefined();
  });
});
