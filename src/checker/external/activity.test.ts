import { describe, expect, it } from 'vitest';
import { Activity } from './activity.ts';

const change = { item: { alias: 'Widget default/one' }, is: 'changed', fields: ['status.count'] };

function pass(activity, ticks, { cpu = 0, isRunnable = false } = {}) {
  for (let tick = 0; tick < ticks; tick++) activity.tick(cpu, isRunnable);
}

function write(activity, ticksBefore, made) {
  pass(activity, ticksBefore);
  activity.beginRequest({ id: 'write' })();
  activity.noteChange(made);
}

describe('A program', () => {
  it('is neither idle nor late while it waits for a core', () => {
    const activity = new Activity();
    pass(activity, 500, { isRunnable: true });
    expect(activity).toMatchObject({ idleFor: 0, stillFor: 0 });
    pass(activity, 3);
    expect(activity).toMatchObject({ idleFor: 300, stillFor: 300 });
  });

  it('is not idle while a request is under way', () => {
    const activity = new Activity();
    const end = activity.beginRequest({ id: 'get' });
    pass(activity, 10);
    expect(activity.idleFor).toBe(0);
    end();
    pass(activity, 4);
    expect(activity.idleFor).toBe(300);
  });

  it('that has changed a field by a timer, and has stopped, has no heartbeat', () => {
    const activity = new Activity();
    for (let count = 0; count < 5; count++) write(activity, 10, change);
    pass(activity, 60);
    expect(activity.heartbeats).toEqual([]);
  });

  it('that makes something new at every poll is found to have no end', () => {
    const activity = new Activity();
    const make = (index) => write(activity, 20, { item: { alias: `Job default/${index}` }, is: 'created', fields: [] });
    for (let index = 0; index < 60; index++) make(index);
    expect(activity.endless).toBeUndefined();
    make(60);
    expect(activity.endless).toMatchObject({ item: { alias: 'Job default/60' } });
  });

  it.for([
    [5, 'a heartbeat', 1],
    [0, 'progress', 0],
  ])('that changes one field six times, %i ticks apart, makes %s', ([ticks, , repeated]) => {
    const activity = new Activity();
    for (let count = 0; count < 6; count++) write(activity, ticks, change);
    expect(activity.heartbeats).toHaveLength(repeated);
    expect(activity.stillFor > 0).toBe(repeated > 0);
  });
});
