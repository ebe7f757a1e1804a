import { describe, expect, it } from 'vitest';
import { spinOf } from './spin.ts';

const LIST = { id: 'list', label: 'list pods', sort: 'read' };

/** Four seconds. A list gives a value for each of them. By default each request has a tick of its own. */
function findingOf({
  requests = 0,
  requestTicks,
  logLines = 0,
  cpu = 0,
  runnableTicks = 0,
  total = 0,
  keys = 1,
  request = LIST,
}) {
  const seconds = [0, 1, 2, 3].map((index) => {
    const count = requests[index] ?? requests;
    const sent = new Map([[request.id, { request, count }]]);
    return {
      requests: sent,
      requestTicks: requestTicks ?? Math.min(10, count),
      logLines,
      cpu: cpu[index] ?? cpu,
      runnableTicks,
    };
  });
  const titles = Array.from({ length: keys }, (_, index) => `Widget default/${index}`);
  return spinOf({ seconds, cpu: total, repeated: [], keys: titles, lastLogLine: '' })?.finding;
}

describe('A program that makes no progress', () => {
  it.for([
    [{ requests: 5 }, 'spin'],
    [{ requests: 5, request: { ...LIST, unserved: 'late.example.com/v1' } }, 'unknown-kind'],
    [{ requests: 2, requestTicks: 5 }, 'spin'],
    [{ logLines: 50 }, 'spin'],
    [{ cpu: 100 }, 'spin'],
    [{ cpu: 20, runnableTicks: 10, total: 15_000 }, 'spin'],
  ])('is caught with %j in each second', ([rates, finding]) => {
    expect(findingOf(rates)).toBe(finding);
  });

  it.for([
    ['polls once a second', { requests: 1, logLines: 3, cpu: 10 }],
    ['polls once a second for each of many objects', { requests: 10, logLines: 30, keys: 10 }],
    ['sends several requests in each poll', { requests: 6, requestTicks: 2 }],
    ['backs off', { requests: [8, 1, 1, 0] }],
    ['collects garbage once', { cpu: [0, 400, 0, 0] }],
    ['makes a key', { cpu: 1000, runnableTicks: 10, total: 6000 }],
    ['only waits for a core', { runnableTicks: 10 }],
  ])('is not caught if it %s', ([, rates]) => {
    expect(findingOf(rates)).toBeUndefined();
  });
});
