import type { ASTNode, Environment } from '@marcbachmann/cel-js';
import { messageOf } from '../../model/errors.ts';
import { lazy } from '../libraries.ts';
import type { Matcher } from '../patterns.ts';
import type { Meter } from '../meter.ts';
import { createEnvironment, MATCHES, MISSING } from './library.ts';
import { Metering } from './metering.ts';
import { nodesOf } from './syntax.ts';

/** The values that an expression sees. */
export interface Bindings {
  readonly self: unknown;
  readonly oldSelf?: unknown;
}

/** An expression that can run; one that Kubernetes would refuse; or one that may be sound and cannot run here. */
export type Compiled =
  | {
      readonly state: 'ready';
      readonly ast: ASTNode;
      readonly type: string;
      readonly usesOldSelf: boolean;
      readonly run: (bindings: Bindings) => unknown;
    }
  | { readonly state: 'malformed' | 'unsupported'; readonly why: string };

/** Compiles an expression, once. */
export type CelCompiler = (source: string) => Compiled;

const STEPS_PER_CHARACTER = 20;

function firstLine(error: unknown): string {
  return messageOf(error).split('\n')[0] ?? '';
}

function compile(
  environment: Environment,
  functions: ReadonlySet<string>,
  source: string,
  metering?: Metering,
): Compiled {
  let ast: ASTNode;
  try {
    ast = environment.parse(source).ast;
  } catch (error) {
    return { state: 'malformed', why: `Syntax error: ${firstLine(error)}` };
  }
  const nodes = nodesOf(ast);
  const calls = nodes.flatMap((node) => (node.op === 'call' || node.op === 'rcall' ? [node.args[0]] : []));
  const names = nodes.flatMap((node) => (node.op === 'id' ? [node.args] : []));
  const places = nodes.flatMap((node) =>
    node.op === 'rcall' && node.args[0] === 'matches' ? [source.indexOf('matches', node.args[1].end)] : [],
  );
  const rewritten = places
    .sort((a, b) => b - a)
    .reduce((text, place) => text.slice(0, place) + text.slice(place).replace('matches', MATCHES), source);

  const program = environment.parse(rewritten);
  const { valid, type = 'dyn', error } = program.check();
  if (valid) {
    const run = metering ? metering.program(program.ast, rewritten) : program;
    if (!run) return { state: 'unsupported', why: 'it is nested too deeply' };
    return { state: 'ready', ast, type, usesOldSelf: names.includes('oldSelf'), run };
  }
  const hasTwoVariables = nodes.some(
    ({ op, args }) => op === 'rcall' && /^(?:all|exists)/.test(args[0]) && args[2].length === 3,
  );
  if (hasTwoVariables || [...calls, ...names].some((name) => MISSING.includes(name)))
    return { state: 'unsupported', why: firstLine(error) };
  const undeclared = calls.find((name) => !functions.has(name));
  if (undeclared) return { state: 'malformed', why: `undeclared reference to '${undeclared}'` };
  // Other complaints of this checker may be about overloads and macros that Kubernetes does have.
  return { state: error?.code === 'unknown_variable' ? 'malformed' : 'unsupported', why: firstLine(error) };
}

/** A compiler that loads CEL when it meets its first expression. Without a meter, cost has no limit. */
export function createCelCompiler(matches: Matcher, meter?: Meter): CelCompiler {
  const environment = lazy(() => createEnvironment(matches));
  const metering = lazy(() => meter && new Metering(environment().clone(), meter));
  const functions = lazy(
    () =>
      new Set(
        environment()
          .getDefinitions()
          .functions.map(({ name }) => name),
      ),
  );
  const known = new Map<string, Compiled>();
  return (source) => {
    if (!known.has(source)) meter?.spend(500 + source.length * STEPS_PER_CHARACTER);
    const compiled = known.get(source) ?? compile(environment(), functions(), source, metering());
    known.set(source, compiled);
    return compiled;
  };
}
