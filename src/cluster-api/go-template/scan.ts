// Splits a template into text and actions, and each action into tokens. Comments and trim markers end here.

import { checkedName, LIMITS } from './budget.ts';
import { fail, withLine } from './errors.ts';
import { fromBytes } from './text.ts';

export interface Token {
  readonly text: string;
  /** White space comes before it. That tells `.a .b` from `.a.b`. */
  readonly isSpaced: boolean;
}

export type Piece = { readonly line: number } & ({ readonly text: string } | { readonly tokens: Token[] });

const OPEN = /\{\{(-[ \t\r\n])?/y;
const CLOSE = /([ \t\r\n]-)?\}\}/y;
const SPACE = /[ \t\r\n]*/y;
const SPACE_IN_ACTION = /(?:[ \t\r\n](?!-\}\}))*/y;
const QUOTED = /"(?:[^"\\\n]|\\[^\n])*"|'(?:[^'\\\n]|\\[^\n])*'|`[^`]*`/y;
const NUMBER = /(?:[+-]|\.?\d)(?:[eE][+-]|[\w.])*/y;
const WORD = /[.$][\w\x80-\xff]*|[\w\x80-\xff]+/y;
const AFTER_WORD = /[ \t\r\n.,|:()]|\}\}|$/y;
const PUNCTUATION = /:=|[=|(),]/y;

class Scanner {
  line = 1;
  readonly #source: string;
  #offset = 0;
  #tokens = 0;

  constructor(source: string) {
    this.#source = source;
  }

  pieces(): Piece[] {
    if (this.#source.length > LIMITS.bytes) fail('the template is larger than 1 MiB; make it smaller');
    const pieces: Piece[] = [];
    while (this.#offset < this.#source.length) {
      const start = this.#source.indexOf('{{', this.#offset);
      const text = this.#advance((start < 0 ? this.#source.length : start) - this.#offset);
      const trims = this.#take(OPEN)?.includes('-');
      const { line } = this;
      if (text) pieces.push({ line, text: trims ? trimEnd(text) : text });
      if (start < 0) break;
      if (this.#source.startsWith('/*', this.#offset)) this.#comment();
      else pieces.push({ line, tokens: this.#action() });
    }
    return pieces;
  }

  #comment(): void {
    this.#count();
    const end = this.#source.indexOf('*/', this.#offset + 2);
    if (end < 0) fail('a comment is not closed; end it with */}}');
    this.#advance(end + 2 - this.#offset);
    if (!this.#close()) fail('a comment must end with */}} or */ -}}');
  }

  #action(): Token[] {
    const tokens: Token[] = [];
    for (;;) {
      this.#count();
      const isSpaced = this.#take(SPACE_IN_ACTION) !== '';
      if (this.#close()) return tokens;
      tokens.push({
        isSpaced,
        text: this.#take(QUOTED) ?? this.#take(NUMBER) ?? this.#take(PUNCTUATION) ?? this.#word(),
      });
    }
  }

  #word(): string {
    const word = this.#take(WORD);
    if (word !== undefined && this.#peek(AFTER_WORD) !== undefined) {
      if (!/^[.$]?[\p{L}\p{Nd}_]*$/u.test(fromBytes(word))) fail(`${word} is not a name`);
      return checkedName(word);
    }
    const next = this.#source.charAt(this.#offset);
    if (!next) fail('an action is not closed; end it with }}');
    if (word === undefined && '"\'`'.includes(next)) fail(`a string is not closed; end it with ${next}`);
    const remedy = word?.startsWith('.') && next === '-' ? '; read a key with - in it as (index . "a-b")' : '';
    return fail(`unexpected ${next} in an action${remedy}`);
  }

  #close(): boolean {
    const close = this.#take(CLOSE);
    if (close?.includes('-')) this.#take(SPACE);
    return close !== undefined;
  }

  #count(): void {
    if (++this.#tokens > LIMITS.tokens) fail(`the template has more than ${LIMITS.tokens} tokens; make it smaller`);
  }

  #peek(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#offset;
    return pattern.exec(this.#source)?.[0];
  }

  #take(pattern: RegExp): string | undefined {
    const found = this.#peek(pattern);
    return found && this.#advance(found.length);
  }

  #advance(length: number): string {
    const text = this.#source.slice(this.#offset, (this.#offset += length));
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) this.line++;
    return text;
  }
}

function trimEnd(text: string): string {
  let end = text.length;
  while (end > 0 && ' \t\r\n'.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

export function scan(source: string): Piece[] {
  const scanner = new Scanner(source);
  return withLine(scanner, () => scanner.pieces());
}
