import { describe, expect, it } from 'vitest';
import { COMPONENTS, forEachComponent } from '../names.ts';
import { decide } from './restarts.ts';

const FRESH = { startedAt: 0, restarts: 0, crashes: 0 };
const OTHERS = COMPONENTS.slice(1);

/** Has etcd end after each of these times, and gives the delay before each restart. */
function delaysAfter(lifetimes) {
  let [lives, now] = [forEachComponent(() => FRESH), 0];
  return lifetimes.map((lifetime) => {
    const ended = (now += lifetime);
    const { due, lives: waiting } = decide(lives, OTHERS, COMPONENTS, ended);
    expect(decide(waiting, OTHERS, COMPONENTS, due - 1).start).toEqual([]);
    const restarted = decide(waiting, OTHERS, COMPONENTS, (now = due));
    expect(restarted).toMatchObject({ start: ['etcd'], lives: { etcd: { restarts: lives.etcd.restarts + 1 } } });
    ({ lives } = restarted);
    return (due - ended) / 1000;
  });
}

describe("A member's processes", () => {
  it('start only when they are wanted, and not if they were found running', () => {
    expect(decide({}, ['etcd'], ['etcd', 'kube-apiserver'], 0)).toEqual({
      is: 'alive',
      start: ['kube-apiserver'],
      lives: { etcd: FRESH, 'kube-apiserver': FRESH },
      due: Infinity,
    });
  });

  it('start again after a delay that doubles up to a minute, and that a long life resets', () => {
    expect(delaysAfter([1, 1, 1, 1, 1, 1, 1, 1, 60_000, 1])).toEqual([1, 2, 4, 8, 16, 32, 60, 60, 1, 2]);
  });

  it('are dead once none runs, unless they have yet to come up', () => {
    expect(
      decide(
        forEachComponent(() => FRESH),
        [],
        COMPONENTS,
        1,
      ),
    ).toEqual({ is: 'dead' });
    expect(decide({ etcd: FRESH }, [], ['etcd'], 1)).toMatchObject({ is: 'alive', due: 1001 });
  });
});
