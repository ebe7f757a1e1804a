import { expect, it } from 'vitest';
import { observed } from '../../../../test/doctor/observed.ts';

it('has a value for every suspect in every round, and lists those that keep changing only every 20 s', async () => {
  const { state, put, round } = observed();
  const sizes = async (count: number, size: number) => {
    const records = Array.from({ length: count }, (_, index) => put('Pool', `pool-${index}`, { size }));
    const values = await round().evidence.many('size', records, (pool) => pool.size);
    state.now += 10_000;
    return [[...values.values()].join(''), state.requests];
  };
  expect(await sizes(11, 1)).toEqual(['11111111111', 1]);
  expect(await sizes(12, 2)).toEqual(['111111111112', 2]);
  expect(await sizes(12, 3)).toEqual(['333333333333', 3]);
  expect(await sizes(23, 4)).toEqual(['4'.repeat(23), 4]);
  expect(await sizes(2, 5)).toEqual(['55', 6]);
});
