import { expect, it } from 'vitest';
import { observed } from '../../../../test/doctor/observed.ts';
import { checkEventFloods } from './event-floods.ts';

/** A round after this many streams of Events, whose replays the server ends with these errors. */
async function roundAfter(streams: number, codes: number[] = []) {
  const { state, activity, round } = observed();
  for (let second = 0; second < 40; second++, state.now += 1000)
    for (let index = 0; index < streams; index++)
      activity.eventWritten({ namespace: `shop-${index}`, writers: { all: ['carts'] }, version: '2' }, '1', state.now);
  const result = round();
  const lines = () => codes.splice(0, 1).map((code) => `${JSON.stringify({ type: 'ERROR', object: { code } })}\n`);
  result.reader.http = { located: (purpose) => purpose, exchange: (_, read) => read({ body: lines() }) };
  result.inventory.kind = () => ({ apiVersion: 'v1', kind: 'Event', group: '', plural: 'events', namespaced: true });
  await checkEventFloods(result);
  return result;
}

it('names the streams of Events that it does not read', async () => {
  expect((await roundAfter(10)).limits).toEqual([]);
  expect((await roundAfter(11)).limits).toMatchObject([{ what: 'the Events of carts in shop-10' }]);
});

it('does not take writes for healthy if the server refuses twice to replay them', async () => {
  expect((await roundAfter(1, [410])).evidence.failures.size).toBe(0);
  expect((await roundAfter(1, [500, 429])).evidence.failures.get('events')).toMatchObject({ code: 429 });
});
