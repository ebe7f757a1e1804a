import { LIMITS } from './budget.ts';
import { fail } from './errors.ts';
import type { Functions } from './functions/signature.ts';
import { parseCharacter, parseNumber, unquote } from './literals.ts';
import type { Token } from './scan.ts';
import type { Command, Operand, Pipeline, Term } from './syntax.ts';

const NAMED = new Map(Object.entries({ true: true, false: false, nil: null }));
const isField = (text = ''): boolean => /^\.[^\d]/.test(text);

export function checkNesting(depth: number): void {
  if (depth > LIMITS.depth) fail(`blocks or parentheses are nested more than ${LIMITS.depth} deep`);
}

/** Parses the tokens of one action. It adds the variables that they declare to `scope`. */
export class PipelineParser {
  readonly #tokens: readonly Token[];
  readonly #functions: Functions;
  readonly #scope: string[];
  #at = 0;

  constructor(tokens: readonly Token[], functions: Functions, scope: string[]) {
    this.#tokens = tokens;
    this.#functions = functions;
    this.#scope = scope;
  }

  parse(isRange: boolean): Pipeline {
    const pipeline = this.#pipeline(0, isRange);
    if (this.#peek() !== undefined) fail('unexpected )');
    return pipeline;
  }

  #peek(ahead = 0): string | undefined {
    return this.#tokens[this.#at + ahead]?.text;
  }

  #skip(text: string): boolean {
    if (this.#peek() !== text) return false;
    this.#at++;
    return true;
  }

  #pipeline(depth: number, isRange = false): Pipeline {
    checkNesting(depth);
    const places = isRange && this.#peek(1) === ',' ? [0, 2] : [0];
    const names = places.map((place) => this.#peek(place) ?? '');
    const operator = this.#peek(names.length * 2 - 1);
    const declares = (operator === ':=' || operator === '=') && names.every((name) => name.startsWith('$'));
    const variables = declares ? names : [];
    this.#at += variables.length * 2;
    this.#scope.push(...variables);
    const commands: Command[] = [];
    while (![undefined, ')'].includes(this.#peek())) {
      const command = this.#command(depth);
      if (commands.length > 0 && isLiteral(command.head)) fail('only a function can follow |');
      commands.push(command);
    }
    if (commands.length === 0) fail('a value is missing');
    return { variables, assigns: operator === '=', commands };
  }

  #command(depth: number): Command {
    const head = this.#operand(depth);
    const operands: Operand[] = [];
    while (!this.#skip('|') && ![undefined, ')'].includes(this.#peek())) {
      if (!this.#tokens[this.#at]?.isSpaced) fail(`unexpected ${this.#peek()}`);
      operands.push(this.#operand(depth));
    }
    return { head, operands };
  }

  #operand(depth: number): Operand {
    const text = this.#tokens[this.#at++]?.text ?? '';
    const fields = isField(text) ? [text.slice(1)] : [];
    const operand = { term: isField(text) ? ({ is: 'dot' } as const) : this.#term(text, depth), fields };
    while (isField(this.#peek()) && !this.#tokens[this.#at]?.isSpaced) {
      if (isLiteral(operand)) fail(`unexpected . after ${text}`);
      fields.push(this.#tokens[this.#at++]?.text.slice(1) ?? '');
    }
    return operand;
  }

  #term(text: string, depth: number): Term {
    if (text === '.') return { is: 'dot' };
    if (text === '(') {
      const pipeline = this.#pipeline(depth + 1);
      return this.#skip(')') ? { is: 'group', pipeline } : fail('a ( is not closed');
    }
    if (text.startsWith('$'))
      return this.#scope.includes(text) ? { is: 'variable', name: text } : fail(`variable ${text} is not defined`);
    if (NAMED.has(text)) return { is: 'constant', value: NAMED.get(text) };
    if (/^["`]/.test(text)) return { is: 'constant', value: unquote(text) };
    if (text.startsWith("'")) return { is: 'constant', value: parseCharacter(text) };
    if (/^[\d.+-]/.test(text)) return { is: 'constant', value: parseNumber(text) };
    if (/^[:=|,]/.test(text)) fail(`unexpected ${text}`);
    const definition = this.#functions.get(text) ?? fail(`function "${text}" is not defined`);
    return { is: 'function', name: text, definition };
  }
}

const isLiteral = ({ term, fields }: Operand): boolean =>
  fields.length === 0 && (term.is === 'constant' || term.is === 'dot');
