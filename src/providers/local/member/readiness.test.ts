import { describe, expect, it } from 'vitest';
import { forEachComponent } from '../names.ts';
import { nodeReadiness } from '../report/node.ts';
import { statusOf } from '../report/pods.ts';
import { readinessOf } from './readiness.ts';

const life = { startedAt: 0, restarts: 0, crashes: 0 };
const [READY, UNREADY, ENDED] = [
  { pid: 1, ready: true, life },
  { pid: 1, ready: false, life },
  { ready: false, life },
];

describe('What is reported of a member', () => {
  it.each([
    ['all is well', 'etcd', READY, ['Ready', true, 'True running']],
    ['etcd is frozen', 'etcd', UNREADY, ['WaitingForProcess', false, 'False running']],
    ['the API server has ended', 'kube-apiserver', ENDED, ['ProcessEnded', false, 'False terminated']],
    ['the scheduler has ended', 'kube-scheduler', ENDED, ['ProcessEnded', true, 'False terminated']],
  ])('by its LocalMachine, its Node and its Pod when %s', (_, name, process, expected) => {
    const state = { processes: { ...forEachComponent(() => READY), [name]: process }, isDead: false };
    const { conditions, containerStatuses } = statusOf(name, 'image', process, { address: '127.16.0.1', now: 0 });
    const pod = `${conditions.find(({ type }) => type === 'Ready').status} ${Object.keys(containerStatuses[0].state).join()}`;
    expect([readinessOf(state, () => 'why').reason, nodeReadiness(state).status, pod]).toEqual(expected);
  });
});
