import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Actor, Timeline } from './timeline.ts';

function runOut(timeline) {
  while (timeline.next < Infinity) timeline.fire();
}

describe('A timeline', () => {
  it('fires the timers that were not cancelled at their times, and those of one time in the order of their setting', () => {
    const timers = fc.array(fc.record({ delay: fc.nat(20), cancelled: fc.boolean() }), { maxLength: 60 });
    fc.assert(
      fc.property(timers, (all) => {
        const timeline = new Timeline(0);
        const actor = new Actor(timeline);
        const fired = [];
        for (const [index, { delay, cancelled }] of all.entries()) {
          const cancel = actor.after(delay, () => fired.push([timeline.now, index]));
          if (cancelled) cancel();
        }
        runOut(timeline);
        const expected = all.flatMap(({ delay, cancelled }, index) => (cancelled ? [] : [[delay, index]]));
        expect(fired).toEqual(expected.sort(([a], [b]) => a - b));
      }),
      { seed: 1 },
    );
  });

  it('fires what a leap passes over late, once, and in order', () => {
    const timeline = new Timeline(0);
    const actor = new Actor(timeline);
    const fired = [];
    const renew = () => actor.after(30, () => fired.push(`renewed at ${timeline.now}`) && renew());
    actor.after(42, () => fired.push('deadline'));
    renew();
    timeline.jumpTo(1000);
    while (timeline.next <= 1000) timeline.fire();
    expect([fired, timeline.next]).toEqual([['renewed at 1000', 'deadline'], 1030]);
  });

  it('forgets the timers of a party that has ended', () => {
    const timeline = new Timeline(0);
    const actor = new Actor(timeline);
    actor.soon(5);
    actor.userClock.after(9, () => undefined);
    expect([actor.busy, actor.nextUserTimer, timeline.next]).toEqual([true, 9, 5]);
    actor.alive = false;
    expect([actor.busy, actor.nextUserTimer, timeline.next]).toEqual([false, Infinity, Infinity]);
  });
});
