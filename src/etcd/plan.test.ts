import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { plan } from './plan.ts';
import { votersOf } from './cluster-state.ts';

const rarely = fc.integer({ min: 0, max: 5 }).map((drawn) => drawn === 0);
const state = fc.record({
  health: fc.constantFrom('well', 'well', 'well', 'well', 'well', 'unready', 'down', 'waiting', 'dead', 'leaving'),
  needsUpgrade: fc.boolean(),
  isOutdated: rarely,
});

function memberOf({ health, needsUpgrade, isOutdated }, index: number, isLearner = false) {
  const name = `m${index}`;
  const pod = {
    name,
    image: needsUpgrade ? 'old' : 'new',
    waiting: health === 'waiting' ? 'ImagePullBackOff' : undefined,
  };
  return {
    name,
    pod,
    isLearner,
    isLeader: false,
    isUp: ['well', 'unready', 'leaving'].includes(health),
    isDead: ['dead', 'leaving'].includes(health),
    problem: health === 'well' ? undefined : health,
    needsUpgrade,
    isOutdated: needsUpgrade || isOutdated,
  };
}

const hasQuorum = (members) => votersOf(members).filter(({ isUp }) => isUp).length > votersOf(members).length / 2;

const clusters = fc
  .tuple(fc.array(state, { minLength: 1, maxLength: 7 }), fc.array(state, { maxLength: 1 }), fc.nat())
  .map(([voters, learners, leader]) => {
    const members = [...voters.map((it, index) => memberOf(it, index)), ...learners.map((it) => memberOf(it, 9, true))];
    const able = votersOf(members).filter(({ isUp }) => isUp);
    return members.map((member) => ({ ...member, isLeader: member === able[leader % able.length] }));
  })
  .filter(hasQuorum);

const next = (members, size: number) =>
  plan(
    { is: 'quorum', members, alarms: [], working: [] },
    { pods: members.map(({ pod }) => pod), claims: [] },
    { size, image: 'new' },
  );

function holds(property, members = clusters): void {
  fc.assert(fc.property(members, fc.integer({ min: 1, max: 7 }), property), { seed: 1, numRuns: 2000 });
}

describe('The next step', () => {
  it('leaves a quorum, also while a member restarts', () => {
    holds((members, size) => {
      const { is, member } = next(members, size);
      const changed = { remove: [], upgrade: [{ ...member, isUp: false }], promote: [{ ...member, isLearner: false }] }[
        is
      ];
      expect(hasQuorum(members.flatMap((each) => (each === member && changed ? changed : each)))).toBe(true);
    });
  });

  it('neither removes nor restarts a leader that could hand over', () => {
    holds((members, size) => {
      const { is, member } = next(members, size);
      const hasHeir = votersOf(members).some(({ isUp, isDead, isLeader }) => isUp && !isDead && !isLeader);
      expect(['remove', 'upgrade'].includes(is) && member.isLeader && hasHeir).toBe(false);
    });
  });

  it('adds no member and disturbs no healthy voter while one is unhealthy', () => {
    holds((members, size) => {
      const { is, member } = next(members, size);
      const disturbs = ['remove', 'upgrade'].includes(is) && !member.isLearner && !member.problem;
      expect((disturbs || is === 'add' || is === 'promote') && votersOf(members).some(({ problem }) => problem)).toBe(
        false,
      );
    });
  });

  it('leads, step by step, to the size and the version', () => {
    const healthy = clusters.map((members) =>
      members.map((it) => ({ ...it, isUp: true, isDead: false, problem: undefined })),
    );
    const fresh = { health: 'well', needsUpgrade: false, isOutdated: false };
    holds((first, size) => {
      let members = first;
      for (let count = 0, step = next(members, size); step.is !== 'none'; step = next(members, size)) {
        if (++count > 30) throw new Error('it does not end');
        const { is, member } = step;
        const change = { promote: { isLearner: false }, upgrade: { needsUpgrade: false }, lead: { isLeader: true } }[
          is
        ];
        members = members
          .filter((each) => is !== 'remove' || each !== member)
          .map((each) => ({
            ...each,
            ...(is === 'lead' ? { isLeader: false } : {}),
            ...(each === member ? change : {}),
          }))
          .concat(is === 'add' ? memberOf(fresh, 10 + count, true) : []);
      }
      expect(members.map(({ needsUpgrade, isLearner }) => needsUpgrade || isLearner)).toEqual(Array(size).fill(false));
    }, healthy);
  });
});
