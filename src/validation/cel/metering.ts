// The CEL library has no cost model. So an expression is written out again, with calls that pay for each operand
// before its operator or function runs, and for each loop before it starts.

import type { ASTNode, Environment } from '@marcbachmann/cel-js';
import type { Meter } from '../meter.ts';
import { COMPREHENSIONS, nodesOf } from './syntax.ts';

/** Their work grows with the product of the sizes of two operands. */
const PAIRWISE = 'contains indexOf lastIndexOf split replace join intersects equivalent'.split(' ');
/** Their work can grow with the square of the size of one. */
const SQUARED = 'distinct duration int uint url isURL'.split(' ');
/** A getter with a time zone, as in `getHours('CET')`, is slow. */
const TIME_ZONE = 2000;

type Call = (ASTNode & { op: 'call' | 'rcall' })['args'];

/** One call in an expression, with the latest weight of each operand. */
interface Site {
  readonly name: string;
  readonly weights: number[];
}

/** The costs that are known from the text of one expression. */
interface Text {
  readonly source: string;
  /** What an error costs. `||`, `&&` and loops go on after one, and the library quotes the expression in each. */
  readonly errorCost: number;
}

export class Metering {
  readonly #environment: Environment;
  readonly #meter: Meter;
  readonly #sites: Site[] = [];

  constructor(environment: Environment, meter: Meter) {
    this.#meter = meter;
    this.#environment = environment
      .registerFunction('weighed(A): A', (value: unknown) => (meter.weigh(value), value))
      .registerFunction('weighedAt(A, int, int): A', (value: unknown, site: bigint, place: bigint) => {
        this.#payForOperand(value, this.#sites[Number(site)], Number(place));
        return value;
      })
      .registerFunction('counted(A, int): A', (value: unknown, each: bigint) => {
        meter.spend(sizeOf(value) * Number(each));
        return value;
      });
  }

  /** It gives nothing if the expression grows too deep for the parser. */
  program(ast: ASTNode, source: string): ((bindings: object) => unknown) | undefined {
    const text = { source, errorCost: 30 + Math.ceil(source.length / 8) };
    const metered = this.#write(ast, text);
    if (!this.#environment.check(metered).valid) return undefined;
    const [program, cost] = [this.#environment.parse(metered), costOf([ast], text)];
    program.check();
    return (bindings) => {
      this.#meter.spend(cost);
      return withoutStackTraces((): unknown => program(bindings));
    };
  }

  #payForOperand(value: unknown, site: Site | undefined, place: number): void {
    const weight = this.#meter.weigh(value);
    if (!site) return;
    site.weights[place] = weight;
    const others = site.weights.filter((_, at) => at !== place);
    this.#meter.spend(weight * (SQUARED.includes(site.name) ? weight : Math.max(0, ...others)));
  }

  #write(node: ASTNode, text: Text): string {
    const write = (part: ASTNode): string => this.#write(part, text);
    const weighed = (part: ASTNode): string => `weighed(${write(part)})`;
    switch (node.op) {
      case 'value':
        return `(${text.source.slice(node.start, node.end)})`;
      case 'id':
        return node.args;
      case '.':
      case '.?':
        return write(node.args[0]) + node.op + node.args[1];
      case '[]':
      case '[?]':
        return `${write(node.args[0])}${node.op.slice(0, -1)}${weighed(node.args[1])}]`;
      case 'list':
        return `[${node.args.map(write).join()}]`;
      case 'map':
        return `{${node.args.map(([key, value]) => `${weighed(key)}:${write(value)}`).join()}}`;
      case '?:':
        return `(${write(node.args[0])}?${write(node.args[1])}:${write(node.args[2])})`;
      case '!_':
      case '-_':
        return `(${node.op.charAt(0)}${write(node.args)})`;
      case '||':
      case '&&':
        return `(${node.args.map(write).join(node.op)})`;
      case 'call':
      case 'rcall':
        return this.#writeCall(node.args, text);
      default:
        return `(${node.args.map(weighed).join(` ${node.op} `)})`;
    }
  }

  #writeCall(call: Call, text: Text): string {
    const [name] = call;
    const operands = call.length === 3 ? [call[1], ...call[2]] : call[1];
    const site = [...PAIRWISE, ...SQUARED].includes(name) ? this.#sites.push({ name, weights: [] }) - 1 : undefined;
    const written = operands.map((operand, place) => {
      const inner = this.#write(operand, text);
      if (COMPREHENSIONS.includes(name))
        return place === 0 ? `counted(${inner},${costOf(operands.slice(2), text)})` : inner;
      if (name === 'has' || name === 'bind') return inner;
      if (name === 'size') return `counted(${inner},1)`;
      return site === undefined ? `weighed(${inner})` : `weighedAt(${inner},${site},${place})`;
    });
    return call.length === 3 ? `${written[0]}.${name}(${written.slice(1).join()})` : `${name}(${written.join()})`;
  }
}

/** The cost of one pass through some expressions, apart from the sizes of their values. */
function costOf(roots: readonly ASTNode[], { errorCost }: Text): number {
  const costs = roots.flatMap(nodesOf).map(({ op, args }): number => {
    if (op === '||' || op === '&&') return errorCost;
    if (op === 'rcall' && args[0].startsWith('get') && args[2].length > 0) return TIME_ZONE;
    return op === 'call' || op === 'rcall' ? 20 : 2;
  });
  return costs.reduce((sum, cost) => sum + cost, errorCost);
}

function sizeOf(value: unknown): number {
  if (typeof value === 'string') return value.length / 4;
  if (Array.isArray(value)) return value.length;
  if (value instanceof Map) return value.size;
  return typeof value === 'object' && value !== null && !(value instanceof Uint8Array) ? Object.keys(value).length : 1;
}

/** Most of the cost of an error is its stack trace. */
function withoutStackTraces<T>(work: () => T): T {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = limit;
  }
}
