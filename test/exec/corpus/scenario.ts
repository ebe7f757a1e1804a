// The steps of the case that CASE names. Give its program with --exec, and its files with -f. ONLY may list the types
// of fault to try.

import { defineScenario } from 'evenkeel/testing';
import { FAULT_TYPES } from '../../../src/checker/faults/fault.ts';
import { CASES } from './cases.ts';

const { CASE, ONLY } = process.env;

export default defineScenario({
  command: 'corpus',
  steps: CASES.find(({ name }) => name === CASE)?.steps ?? [],
  without: FAULT_TYPES.filter((type) => ONLY !== undefined && !ONLY.split(',').includes(type)),
});
