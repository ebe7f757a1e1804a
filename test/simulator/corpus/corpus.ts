import { defineScenario } from 'evenkeel/testing';
import { ALONE } from './alone.ts';
import { app } from './case.ts';
import { STAGED } from './staged.ts';

/** Every case, with the scenario of its faulty operator and of the mended twin. */
export const CORPUS = Object.entries({ ...ALONE, ...STAGED }).map(([name, { expected, operator, ...rest }]) => ({
  name,
  expected,
  needsScenario: Object.keys(rest).some((option) => option !== 'objects'),
  faulty: () => defineScenario({ objects: [app()], ...rest, operator: operator(true) }),
  mended: () => defineScenario({ objects: [app()], ...rest, operator: operator(false) }),
}));
