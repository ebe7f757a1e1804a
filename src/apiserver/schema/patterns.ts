import { library } from '../../validation/libraries.ts';

/** Tests text against a regular expression. It throws if the expression is malformed. */
export type Matcher = (pattern: string, text: string) => boolean;

const MAX_PATTERNS = 1000;

/** Matches with Go's syntax and in linear time, neither of which JavaScript's own expressions give. */
export function createMatcher(): Matcher {
  const compiled = new Map<string, { test(text: string): boolean }>();
  return (pattern, text) => {
    let expression = compiled.get(pattern);
    if (!expression) {
      // A CEL rule may take its pattern from the object, so the cache needs a size limit.
      if (compiled.size === MAX_PATTERNS) compiled.clear();
      compiled.set(pattern, (expression = library('re2js').RE2JS.compile(pattern)));
    }
    return expression.test(text);
  };
}
