// Go's text/template, with the functions of Sprig 3.3. See docs/cluster-class-templates.md.

import { Budget } from './budget.ts';
import { BUILT_IN } from './functions/built-in.ts';
import { SPRIG } from './functions/sprig.ts';
import { parse } from './parse.ts';
import { render } from './render.ts';
import { fromBytes, toBytes } from './text.ts';

export { BYTES_PER_STEP } from './budget.ts';
export { TemplateError } from './errors.ts';

export interface TemplateOptions {
  /** Adds Sprig's functions. The default is false. */
  readonly sprig?: boolean;
  /** Makes a missing key an error. By default it is false in `if`, and prints `<no value>`. */
  readonly missingKey?: 'error';
  /** The steps that one rendering may take. The default is 100,000. */
  readonly steps?: number;
}

export interface Template {
  /**
   * Renders JSON data, in which every number is a float64. It never changes the data. It throws `TemplateError`.
   * `onSpent` is told the steps that it took, for a caller that limits many renderings together.
   */
  render(data: unknown, onSpent?: (steps: number) => void): string;
}

const WITH_SPRIG = new Map([...BUILT_IN, ...SPRIG]);

/** It throws `TemplateError` for bad syntax, or for a function that does not exist. */
export function parseTemplate(text: string, options: TemplateOptions = {}): Template {
  const program = parse(toBytes(text), options.sprig ? WITH_SPRIG : BUILT_IN);
  const isStrict = options.missingKey === 'error';
  return {
    render(data, onSpent) {
      const budget = new Budget(options.steps);
      const output = fromBytes(render(program, data, isStrict, budget));
      onSpent?.(budget.spent);
      return output;
    },
  };
}
