import { describe } from 'vitest';
import { CORPUS } from './corpus/corpus.ts';
import { judge } from './corpus/judge.ts';

describe('A bug that needs a scenario', () => judge(CORPUS.filter(({ needsScenario }) => needsScenario)));
