import { describe, expect, it } from 'vitest';
import { IDLE, transition } from './key-state.ts';

const supervisor = {};
const woken = { is: 'woken' };
const start = [{ is: 'dequeued' }, { is: 'run-began', supervisor }];
const retired = { is: 'run-retired' };
const released = { is: 'released' };

const after = (...events) => events.reduce(transition, IDLE);

describe('A key', () => {
  it('is idle again after one wake-up and one run', () => {
    expect(after(woken).is).toBe('pending');
    expect(after(woken, ...start)).toEqual({ is: 'running', supervisor });
    expect(after(woken, ...start, retired)).toBe(IDLE);
  });

  it('collects many wake-ups into the causes of one run', () => {
    const pending = after(woken);
    expect(transition(pending, woken).causes).toBe(pending.causes);
  });

  it('runs once more, for new causes, if it is woken during a run', () => {
    const first = after(woken);
    const dirty = [...start, woken, woken].reduce(transition, first);
    expect(dirty.is).toBe('dirty');
    expect(dirty.causes).not.toBe(first.causes);
    expect(transition(dirty, retired).causes).toBe(dirty.causes);
    expect(transition(dirty, retired).is).toBe('pending');
  });

  it('keeps a wake-up that comes between leaving the queue and the start of the run', () => {
    expect(after(woken, start[0], woken, start[1], retired).is).toBe('pending');
  });

  it('drops its causes when it is released, but never a run that is in progress', () => {
    expect(after(woken, released)).toBe(IDLE);
    expect(after(woken, ...start, released).supervisor).toBe(supervisor);
  });
});
