import type { RE2JS } from 're2js';
import { library } from './libraries.ts';
import type { Meter } from './meter.ts';
import { compileCost } from './pattern-cost.ts';

/** Tests text against a regular expression. It throws if the expression is malformed. */
export interface Matcher {
  (pattern: string, text: string): boolean;
  /** The first `limit` matches, or all if that is negative. */
  findAll(pattern: string, text: string, limit: number): string[];
}

const MAX_PATTERNS = 1000;
const STEPS_PER_INSTRUCTION = 20;

/** Matches with Go's syntax and in linear time, neither of which JavaScript's own expressions give. */
export function createMatcher(meter?: Meter): Matcher {
  const compiled = new Map<string, RE2JS>();

  function compile(pattern: string): RE2JS {
    let expression = compiled.get(pattern);
    if (!expression) {
      meter?.spend(1000 + pattern.length * STEPS_PER_INSTRUCTION);
      meter?.spend(compileCost(pattern) * STEPS_PER_INSTRUCTION);
      // A CEL rule may take its pattern from the object, so the cache needs a size limit.
      if (compiled.size === MAX_PATTERNS) compiled.clear();
      compiled.set(pattern, (expression = library('re2js').RE2JS.compile(pattern)));
    }
    return expression;
  }

  /** A search may try each instruction of the pattern at each character. */
  const payForSearch = (expression: RE2JS, length: number) =>
    meter?.spend(20 + (expression.programSize() * length) / 4);

  function test(pattern: string, text: string): boolean {
    const expression = compile(pattern);
    payForSearch(expression, text.length);
    return expression.test(text);
  }

  function findAll(pattern: string, text: string, limit: number): string[] {
    const expression = compile(pattern);
    const matcher = expression.matcher(text);
    const found: string[] = [];
    for (let end = 0; found.length !== limit; end = matcher.end()) {
      payForSearch(expression, text.length - end);
      if (!matcher.find()) break;
      found.push(matcher.group() ?? '');
    }
    return found;
  }

  return Object.assign(test, { findAll });
}
