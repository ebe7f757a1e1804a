import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { app } from './corpus/case.ts';
import { SOUND } from './corpus/sound.ts';

describe('There is no false alarm for an operator that', { tags: ['long'] }, () => {
  it.each(Object.entries(SOUND))('%s', async (_, options) => {
    expect((await check(defineScenario({ objects: [app()], ...options }), { runs: 200 })).findings).toEqual([]);
  });
});
