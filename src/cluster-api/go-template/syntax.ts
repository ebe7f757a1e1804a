import type { TemplateFunction } from './functions/signature.ts';
import type { Value } from './values.ts';

export type Term =
  | { readonly is: 'dot' }
  | { readonly is: 'constant'; readonly value: Value }
  | { readonly is: 'variable'; readonly name: string }
  | { readonly is: 'function'; readonly name: string; readonly definition: TemplateFunction }
  | { readonly is: 'group'; readonly pipeline: Pipeline };

/** A term, and the fields that are taken from it in turn. */
export interface Operand {
  readonly term: Term;
  readonly fields: readonly string[];
}

export interface Command {
  readonly head: Operand;
  readonly operands: readonly Operand[];
}

export interface Pipeline {
  readonly variables: readonly string[];
  /** The variables exist already: `=`, not `:=`. */
  readonly assigns: boolean;
  readonly commands: readonly Command[];
}

export interface Control {
  readonly is: 'if' | 'with' | 'range';
  readonly pipeline: Pipeline;
  readonly body: Block;
  readonly otherwise: Block;
}

export type Statement = { readonly line: number } & (
  | Control
  | { readonly is: 'text'; readonly text: string }
  | { readonly is: 'action'; readonly pipeline: Pipeline }
  | { readonly is: 'template'; readonly name: string; readonly pipeline?: Pipeline }
  | { readonly is: 'break' | 'continue' }
);

export type Block = readonly Statement[];

export interface Program {
  readonly main: Block;
  readonly defined: ReadonlyMap<string, Block>;
}
