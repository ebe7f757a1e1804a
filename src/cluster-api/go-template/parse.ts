import { checkedName } from './budget.ts';
import { fail, withLine } from './errors.ts';
import type { Functions } from './functions/signature.ts';
import { unquote } from './literals.ts';
import { checkNesting, PipelineParser } from './parse-pipeline.ts';
import { type Piece, scan, type Token } from './scan.ts';
import type { Block, Control, Pipeline, Program, Statement } from './syntax.ts';

interface Scope {
  readonly variables: string[];
  readonly depth: number;
  readonly isInRange: boolean;
}

const newScope = (depth: number): Scope => ({ variables: ['$'], depth, isInRange: false });
const isBlank = (block: Block): boolean => block.every((each) => each.is === 'text' && !/[^ \t-\r]/.test(each.text));

class Parser {
  line = 1;
  readonly #pieces: Iterator<Piece, undefined>;
  readonly #functions: Functions;
  readonly #defined = new Map<string, Block>();

  constructor(pieces: readonly Piece[], functions: Functions) {
    this.#pieces = pieces.values();
    this.#functions = functions;
  }

  program(): Program {
    const { block, closer } = this.#block(newScope(0));
    if (closer) fail(`unexpected {{ ${closer[0]?.text} }}`);
    return { main: block, defined: this.#defined };
  }

  /** Reads up to an `else` or `end`, whose tokens are the closer, or else to the end of the template. */
  #block(scope: Scope): { block: Block; closer?: Token[] } {
    checkNesting(scope.depth);
    const block: Statement[] = [];
    for (let piece = this.#pieces.next().value; piece; piece = this.#pieces.next().value) {
      this.line = piece.line;
      if ('text' in piece) block.push({ is: 'text', ...piece });
      else if (['else', 'end'].includes(piece.tokens[0]?.text ?? '')) return { block, closer: piece.tokens };
      else if (piece.tokens[0]?.text === 'define') this.#topLevelDefinition(piece.tokens, scope);
      else block.push(this.#statement(piece.tokens, scope));
    }
    return { block };
  }

  #statement(tokens: readonly Token[], scope: Scope): Statement {
    const { line } = this;
    const keyword = tokens[0]?.text;
    switch (keyword) {
      case 'if':
      case 'with':
      case 'range':
        return { line, ...this.#control(keyword, tokens.slice(1), scope) };
      case 'break':
      case 'continue':
        if (!scope.isInRange || tokens.length > 1) fail(`{{ ${keyword} }} must stand alone, inside a range`);
        return { line, is: keyword };
      case 'template':
      case 'block': {
        const name = nameIn(tokens);
        const pipeline = keyword === 'block' || tokens.length > 2 ? this.#pipeline(tokens.slice(2), scope) : undefined;
        if (keyword === 'block') this.#define(name, scope);
        return { line, is: 'template', name, pipeline };
      }
      default:
        return { line, is: 'action', pipeline: this.#pipeline(tokens, scope) };
    }
  }

  #control(is: Control['is'], tokens: readonly Token[], outer: Scope): Control {
    const [{ line }, declared] = [this, outer.variables.length];
    const scope = { ...outer, depth: outer.depth + 1 };
    const pipeline = this.#pipeline(tokens, scope, is === 'range');
    const { block: body, closer } = this.#block({ ...scope, isInRange: scope.isInRange || is === 'range' });
    let otherwise: Block = [];
    if (closer?.[0]?.text !== 'else') this.#expectEnd(closer, is, line);
    else if (closer.length === 1) otherwise = this.#untilEnd(scope, is, line);
    else if (closer[1]?.text === is && is !== 'range') otherwise = [this.#statement(closer.slice(1), scope)];
    else fail(`unexpected ${closer[1]?.text} after the else of ${is}`);
    outer.variables.length = declared;
    return { is, pipeline, body, otherwise };
  }

  #untilEnd(scope: Scope, opener: string, line: number): Block {
    const { block, closer } = this.#block(scope);
    this.#expectEnd(closer, opener, line);
    return block;
  }

  #expectEnd(closer: readonly Token[] | undefined, opener: string, line: number): void {
    if (closer?.length !== 1 || closer[0]?.text !== 'end') fail(`the ${opener} of line ${line} needs an {{ end }}`);
  }

  #topLevelDefinition(tokens: readonly Token[], scope: Scope): void {
    if (scope.depth > 0 || tokens.length > 2) fail('{{ define "name" }} must stand alone, outside all blocks');
    this.#define(nameIn(tokens), scope);
  }

  /** A blank definition gives way to any other. */
  #define(name: string, { depth }: Scope): void {
    const block = this.#untilEnd(newScope(depth + 1), 'definition', this.line);
    if (isBlank(this.#defined.get(name) ?? [])) this.#defined.set(name, block);
    else if (!isBlank(block)) fail(`template "${name}" is defined twice`);
  }

  #pipeline(tokens: readonly Token[], scope: Scope, isRange = false): Pipeline {
    return new PipelineParser(tokens, this.#functions, scope.variables).parse(isRange);
  }
}

function nameIn([keyword, name]: readonly Token[]): string {
  return name && /^["`]/.test(name.text)
    ? checkedName(unquote(name.text))
    : fail(`${keyword?.text} needs a name in quotes`);
}

export function parse(source: string, functions: Functions): Program {
  const parser = new Parser(scan(source), functions);
  return withLine(parser, () => parser.program());
}
