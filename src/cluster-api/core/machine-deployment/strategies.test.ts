import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { boundsOf, NO_SET, onDelete, rollingUpdate, whilePaused } from './strategies.ts';

const OPTIONS = { seed: 7, numRuns: 1000 };
const total = (items, count = (item) => item) => items.reduce((sum, item) => sum + count(item), 0);
const whole = (size: number, available = size) => ({ replicas: size, machines: size, available });
const rolling = (maxSurge, maxUnavailable) => ({ strategy: { rollingUpdate: { maxSurge, maxUnavailable } } });

const amount = fc.oneof(
  fc.nat(4),
  fc.nat(100).map((percent) => `${percent}%`),
);
const anyBounds = fc.tuple(fc.nat(8), amount, amount).map(([size, ...amounts]) => boundsOf(size, rolling(...amounts)));
const anySet = fc
  .tuple(fc.nat(8), fc.nat(8), fc.nat(8))
  .map(([replicas, machines, available]) => ({ replicas, machines, available: Math.min(available, machines) }));
const anyOld = fc.array(anySet, { minLength: 1, maxLength: 3 });

describe('the bounds', () => {
  it.each([
    [10, undefined, 11, 10],
    [10, rolling('25%', '25%'), 13, 8],
    [10, rolling(0, '5%'), 10, 9],
    [10, rolling('0%', 0), 10, 9],
    [2, rolling(0, 5), 2, 0],
    [0, rolling(3, 1), 0, 0],
    [10, { strategy: { type: 'OnDelete' } }, 10, 10],
  ])('of %i replicas with %j are %i and %i', (replicas, rollout, most, least) => {
    expect(boundsOf(replicas, rollout)).toEqual({ replicas, most, least });
  });
});

describe('a rolling update', () => {
  it('from any state grows only into free room, and gives up no available Machine that is needed', () => {
    const property = fc.property(anyBounds, anySet, anyOld, (bounds, current, old) => {
      const sizes = rollingUpdate(bounds, current, old);
      const [sets, next] = [
        [current, ...old],
        [sizes.current, ...sizes.old],
      ];
      const after = sets.map((set, index) => ({ ...set, replicas: next[index] }));
      const room = (all) => total(all, ({ replicas, machines }) => Math.max(replicas, machines));
      const sure = (all) => total(all, ({ replicas, available }) => Math.min(replicas, available));
      expect(sizes.current).toBeLessThanOrEqual(bounds.replicas);
      expect(sizes.old.every((size, index) => size >= 0 && size <= old[index].replicas)).toBe(true);
      // The current set may be resized before any old one is.
      expect(room([after[0], ...old])).toBeLessThanOrEqual(Math.max(bounds.most, room(sets)));
      expect(sure(after)).toBeGreaterThanOrEqual(Math.min(bounds.least, sure(sets)));
    });
    fc.assert(property, OPTIONS);
  });

  it('ends within its bounds, in whatever order the sets act, and though old Machines are broken', () => {
    const property = fc.property(anyBounds, fc.nat(8), fc.infiniteStream(fc.nat(5)), (bounds, broken, choices) => {
      const sets = [{ ...NO_SET }, whole(bounds.replicas, Math.max(0, bounds.replicas - broken))];
      const [current, old] = sets;
      const least = Math.min(bounds.least, old.available);
      const decide = () => {
        const sizes = rollingUpdate(bounds, current, [old]);
        [current.replicas, old.replicas] = [sizes.current, sizes.old[0]];
      };
      const moves = [
        decide,
        () => (current.machines += Number(current.machines < current.replicas)),
        () => (current.available += Number(current.available < current.machines)),
        // A set removes its unavailable Machines first.
        () => (old.available = Math.min(old.available, (old.machines -= Number(old.machines > old.replicas)))),
      ];
      for (let turn = 0; turn < 100; turn++) {
        for (const move of turn < 50 ? [moves[choices.next().value % moves.length]] : moves) move();
        if (total(sets, ({ machines }) => machines) > bounds.most) throw new Error('too many Machines');
        if (total(sets, ({ available }) => available) < least) throw new Error('too few are available');
      }
      expect(sets).toEqual([whole(bounds.replicas), NO_SET]);
    });
    fc.assert(property, OPTIONS);
  });

  it('takes unavailable replicas first, and then from the oldest set', () => {
    const bounds = boundsOf(6, rolling(0, 2));
    expect(rollingUpdate(bounds, NO_SET, [whole(3), whole(3)]).old).toEqual([1, 3]);
    expect(rollingUpdate(bounds, NO_SET, [whole(3), whole(3, 2)]).old).toEqual([3, 2]);
  });

  it('breaks the deadlock of an old Machine that will never be available', () => {
    const bounds = boundsOf(3, rolling(1, 0));
    expect(rollingUpdate(bounds, whole(1), [whole(3, 2)])).toEqual({ current: 1, old: [2] });
    expect(rollingUpdate(bounds, whole(1, 0), [whole(3, 2)])).toEqual({ current: 1, old: [3] });
  });
});

describe('OnDelete', () => {
  it('never grows an old set, and never asks for more than the replicas', () => {
    const property = fc.property(fc.nat(8), anySet, anyOld, (replicas, current, old) => {
      const sizes = onDelete({ replicas, most: replicas, least: replicas }, current, old);
      expect(sizes.old.every((size, index) => size <= Math.min(old[index].replicas, old[index].machines))).toBe(true);
      expect(sizes.current + total(sizes.old)).toBeLessThanOrEqual(replicas);
    });
    fc.assert(property, OPTIONS);
  });

  it('takes an excess from the oldest set', () => {
    expect(onDelete({ replicas: 3, most: 3, least: 3 }, whole(1), [whole(2), whole(3)])).toEqual({
      current: 1,
      old: [0, 2],
    });
  });
});

describe('while paused', () => {
  it('several active sets share the replicas and the surge, and an empty one stays empty', () => {
    const property = fc.property(anyBounds, anyOld, (bounds, old) => {
      fc.pre(old.filter(({ replicas }) => replicas > 0).length > 1);
      const sizes = whilePaused(bounds, undefined, old, true).old;
      expect(total(sizes)).toBe(bounds.most);
      expect(sizes.every((size, index) => size >= 0 && (size === 0 || old[index].replicas > 0))).toBe(true);
    });
    fc.assert(property, OPTIONS);
  });

  it.each([
    ['one active set gets all', NO_SET, [whole(2)], { current: 0, old: [9] }],
    ['a full current set empties the old', whole(9), [whole(2)], { current: 9, old: [0] }],
    ['the remainder goes to the largest', whole(1), [whole(2)], { current: 3, old: [7] }],
  ])('%s', (_, current, old, sizes) => {
    expect(whilePaused(boundsOf(9, undefined), current, old, true)).toEqual(sizes);
  });
});
