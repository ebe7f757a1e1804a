import { describe, expect, it } from 'vitest';
import { Activity } from './activity.ts';

const change = { item: { alias: 'Widget default/one' }, is: 'changed', fields: ['status.count'] };

function pass(activity, ticks, { cpu = 0, isRunnable = false } = {}) {
  for (let tick = 0; tick < ticks; tick++) activity.tick(cpu, isRunnable);
}

describe('A program', () => {
  it('is neither idle nor late while it waits for a core', () => {
    const activity = new Activity();
    pass(activity, 500, { isRunnable: true });
    expect(activity).toMatchObject({ idleFor: 0, stillFor: 0 });
    pass(activity, 3);
    expect(activity).toMatchObject({ idleFor: 300, stillFor: 300 });
  });

  it('is not idle while a request or a fault is under way', () => {
    for (const begin of [(activity) => activity.beginRequest('get'), (activity) => activity.beginTask()]) {
      const activity = new Activity();
      const end = begin(activity);
      pass(activity, 10);
      expect(activity.idleFor).toBe(0);
      end();
      pass(activity, 4);
      expect(activity.idleFor).toBe(300);
    }
  });

  it.for([
    [5, 'a heartbeat', 1],
    [0, 'progress', 0],
  ])('that changes one field six times, %i ticks apart, makes %s', ([ticks, , repeated]) => {
    const activity = new Activity();
    for (let count = 0; count < 6; count++) {
      pass(activity, ticks);
      activity.beginRequest('patch')();
      activity.noteChange(change);
    }
    expect(activity.repeated.size).toBe(repeated);
    expect(activity.stillFor > 0).toBe(repeated > 0);
  });
});
