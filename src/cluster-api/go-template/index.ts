// Go's text/template, with the functions of Sprig 3.3. See docs/cluster-class-templates.md.

import { BUILT_IN } from './functions/built-in.ts';
import { SPRIG } from './functions/sprig.ts';
import { parse } from './parse.ts';
import { render } from './render.ts';
import { fromBytes, toBytes } from './text.ts';

export { TemplateError } from './errors.ts';

export interface TemplateOptions {
  /** Adds Sprig's functions. The default is false. */
  readonly sprig?: boolean;
  /** Makes a missing key an error. By default it is false in `if`, and prints `<no value>`. */
  readonly missingKey?: 'error';
}

export interface Template {
  /** Renders JSON data, in which every number is a float64. It never changes the data. It throws `TemplateError`. */
  render(data: unknown): string;
}

const WITH_SPRIG = new Map([...BUILT_IN, ...SPRIG]);

/** It throws `TemplateError` for bad syntax, or for a function that does not exist. */
export function parseTemplate(text: string, options: TemplateOptions = {}): Template {
  const program = parse(toBytes(text), options.sprig ? WITH_SPRIG : BUILT_IN);
  const isStrict = options.missingKey === 'error';
  return { render: (data) => fromBytes(render(program, data, isStrict)) };
}
