import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { chainsFrom } from './chains.ts';

const SIZE = 7;
const some = fc.uniqueArray(fc.nat(SIZE - 1), { maxLength: 2 });
const nodes = fc.array(fc.record({ fails: fc.boolean(), waits: some, owns: some }), {
  minLength: SIZE,
  maxLength: SIZE,
});

const webOf = (all) => ({
  refOf: (at) => ({ group: '', kind: `Kind${at}`, name: String(at), title: `Node ${at}` }),
  faultsOf: (at) => (all[at].fails ? [{ is: 'failing', end: 'fails' }] : []),
  waitsOf: (at) => (all[at].waits.length > 0 ? [{ reason: 'others', on: all[at].waits, isGuess: false }] : []),
  childrenOf: (at) => all[at].owns,
  delayOf: () => undefined,
  describeIdle: () => ({ is: 'idle', end: 'rests' }),
});

function reachable(all): number[] {
  const found = new Set([0]);
  for (const at of found) for (const next of [...all[at].waits, ...all[at].owns]) found.add(next);
  return [...found];
}

const pathOf = ({ links }) => [0, ...links.map(({ object }) => Number(object.name))];
const holds = (claim) =>
  fc.assert(
    fc.property(nodes, (all) => claim(all, chainsFrom(0, webOf(all)))),
    { seed: 1, numRuns: 500 },
  );

describe('in any web of waits and children', () => {
  it('each link of a chain is a real one', () => {
    holds((all, chains) => {
      for (const chain of chains) {
        const path = pathOf(chain);
        for (const [index, { by }] of chain.links.entries())
          expect(all[path[index]][by === 'owns' ? 'owns' : 'waits']).toContain(path[index + 1]);
      }
    });
  });

  it('each fault that can be reached is named once, and no other', () => {
    holds((all, chains) => {
      const named = chains.filter(({ is }) => is === 'failing').map((chain) => pathOf(chain).at(-1));
      const byNumber = (a, b) => a - b;
      expect(named.toSorted(byNumber)).toEqual(
        reachable(all)
          .filter((at) => all[at].fails)
          .toSorted(byNumber),
      );
    });
  });

  it('a cycle is made of waits alone, and comes first', () => {
    holds((_, chains) => {
      const cycles = chains.filter(({ is }) => is === 'cycle');
      expect(chains.slice(0, cycles.length)).toEqual(cycles);
      for (const cycle of cycles) {
        const path = pathOf(cycle);
        const loop = cycle.links.slice(path.indexOf(path.at(-1)));
        expect(new Set(loop.map(({ by }) => by))).toEqual(new Set(['waits for']));
      }
    });
  });
});
