import { describe, expect, it } from 'vitest';
import { loopingFields } from './loop.ts';

const time = (turn) => new Date(Date.UTC(2030, 0, 1, 0, 0, turn)).toISOString();

/** Twenty versions of an object. The manager of each write owns all that is there. */
function patterns(write, kind = 'Gadget') {
  const versions = Array.from({ length: 20 }, (_, turn) => {
    const { manager = 'one', isSilent = false, ...fields } = write(turn);
    const fieldsV1 = Object.fromEntries(Object.keys(fields).map((key) => [`f:${key}`, {}]));
    const managedFields = [{ manager, time: time(isSilent ? turn - 1 : turn), fieldsV1 }];
    return { metadata: { name: 'a', resourceVersion: `${turn}`, managedFields }, ...fields };
  });
  return loopingFields(kind, versions).map(
    (it) => `${it.pattern} ${it.path} by ${it.managers.join()} from ${it.leastRate}`,
  );
}

describe('loopingFields', () => {
  it.for([
    ['a timestamp', (n) => ({ status: { at: time(n) } }), 'time status.at by one from 0.4'],
    [
      'a timestamp in a message',
      (n) => ({ status: { message: `seen at ${time(n)}` } }),
      'time status.message by one from 0.4',
    ],
    ['seconds since 1970', (n) => ({ data: { at: `${1_900_000_000 + n}` } }), 'time data.at by one from 0.4'],
    [
      'an unstable order',
      (n) => ({ spec: { hosts: n % 2 ? ['a', 'b'] : ['b', 'a'] } }),
      'cycle spec.hosts by one from 0.4',
    ],
    [
      'two phases with their times',
      (n) => ({ status: { phase: n % 2 ? 'A' : 'B', at: time(n) } }),
      'cycle status.phase by one from 0.4',
    ],
    [
      'a condition that flips while Machines are replaced, only if it is fast',
      (n) => ({
        status: {
          conditions: [{ type: 'Healthy', reason: n % 2 ? 'A' : 'B', message: `machine-${Math.floor(n / 6)}` }],
        },
      }),
      'cycle status.conditions[Healthy].reason by one from 2',
    ],
    ['a counter', (n) => ({ status: { tries: n } }), 'drift status.tries by one from 0.4'],
    ['two managers', (n) => ({ manager: n % 2 ? 'a' : 'b', spec: { size: n % 2 } }), 'fight spec.size by a,b from 0'],
    [
      'a fixed size against an autoscaler',
      (n) => ({ manager: n % 2 ? 'hpa' : 'git', spec: { replicas: n % 2 ? n + 1 : 1 } }),
      'fight spec.replicas by git,hpa from 0',
    ],
    [
      'a heartbeat, only if it is fast',
      (n) => ({ status: { lastHeartbeatTime: time(n) } }),
      'time status.lastHeartbeatTime by one from 2',
    ],
    [
      'a count that Go leaves out at 0, as no fight, and only if it is very fast',
      (n) => ({ isSilent: n % 2 === 1, status: n % 2 ? {} : { unavailableReplicas: 1 } }),
      'cycle status.unavailableReplicas by one from 5',
    ],
  ])('finds %s', ([, write, expected]) => {
    expect(patterns(write)).toEqual([expected]);
  });

  it.for([
    [
      'a rollout',
      (n) => ({ status: { updatedReplicas: n, conditions: [{ type: 'Progressing', message: `${n}`, at: time(n) }] } }),
    ],
    ['a scale-up', (n) => ({ spec: { replicas: n } })],
    ['the progress of a backup', (n) => ({ status: { progress: { done: n }, current: `file-${n}`, at: time(n) } })],
    [
      'a new field in each write',
      (n) => ({ data: Object.fromEntries(Array.from({ length: n }, (_, key) => [key, ''])) }),
    ],
    ['endpoints that come and go', (n) => ({ endpoints: n % 2 ? ['a'] : ['a', 'b'] }), 'EndpointSlice'],
  ])('takes %s for work', ([, write, kind]) => {
    expect(patterns(write, kind)).toEqual([]);
  });
});
