import type { ASTNode } from '@marcbachmann/cel-js';
import { type Schema, valuesOf } from '../schema.ts';
import type { SchemaNode } from '../structural.ts';
import { type Violation, invalid, required } from '../field-error.ts';
import type { CelCompiler } from './compile.ts';
import { childrenOf, COMPREHENSIONS } from './syntax.ts';
import { namesInCel, visibleField } from './values.ts';

type Scope = ReadonlyMap<string, Schema | undefined>;

/** Takes the warning for a rule that cannot run here, and the cause alone. */
export type Report = (warning: string, cause: string) => void;

/** The warning for a rule that this server cannot evaluate. */
export function notEvaluated(rule: string, why: string): string {
  return `the CEL rule "${rule.replaceAll(/\s+/g, ' ').trim()}" cannot be evaluated, so it is not enforced: ${why}`;
}

/** Follows an expression through the schema, and collects the fields that it selects and the schema lacks. */
function follow(node: ASTNode, scope: Scope, undefinedFields: string[]): Schema | undefined {
  if (node.op === 'id') return scope.get(node.args);
  if (node.op === '.' || node.op === '.?') {
    const [holder, name] = [follow(node.args[0], scope, undefinedFields), node.args[1]];
    if (holder?.type !== 'object' || holder.additionalProperties) return valuesOf(holder);
    const key = Object.keys(holder.properties ?? {}).find((candidate) => namesInCel(candidate).includes(name));
    const field = visibleField(holder, key ?? name);
    if (!field) undefinedFields.push(name);
    return field;
  }
  if (node.op === 'rcall' && COMPREHENSIONS.includes(node.args[0])) {
    const [, range, [variable, ...body]] = node.args;
    const items = follow(range, scope, undefinedFields)?.items;
    const inner = variable?.op === 'id' ? new Map([...scope, [variable.args, items]]) : scope;
    for (const part of body) follow(part, inner, undefinedFields);
    return undefined;
  }
  const [first] = childrenOf(node).map((child) => follow(child, scope, undefinedFields));
  return node.op === '[]' ? (first?.items ?? valuesOf(first)) : undefined;
}

/** Why Kubernetes would not accept the CEL rules of a schema. Those that cannot run here are reported. */
export function* checkRules(
  { schema, path, level, correlatable }: SchemaNode,
  compile: CelCompiler,
  report: Report,
): Iterable<Violation> {
  const self = level === 'root' ? { ...schema, 'x-kubernetes-embedded-resource': true } : schema;
  const scope = new Map([
    ['self', self],
    ['oldSelf', self],
  ]);
  for (const [index, rule] of (schema['x-kubernetes-validations'] ?? []).entries()) {
    const here = `${path}.x-kubernetes-validations[${index}]`;
    if (rule.rule.trim() === '') yield required(`${here}.rule`, 'rule is not specified');
    for (const [key, type] of [
      ['rule', 'bool'],
      ['messageExpression', 'string'],
    ] as const) {
      const source = rule[key];
      if (!source?.trim()) continue;
      const compiled = compile(source);
      const fails = (why: string): Violation => invalid(`${here}.${key}`, source, why);
      if (compiled.state === 'malformed') yield fails(`compilation failed: ${compiled.why}`);
      if (compiled.state === 'unsupported') report(notEvaluated(source, compiled.why), compiled.why);
      if (compiled.state !== 'ready') continue;
      const undefinedFields: string[] = [];
      follow(compiled.ast, scope, undefinedFields);
      if (undefinedFields.length > 0) yield fails(`compilation failed: undefined field '${undefinedFields[0]}'`);
      else if (compiled.type !== 'dyn' && compiled.type !== type)
        yield fails(`cel expression must evaluate to a ${type}`);
      else if (compiled.usesOldSelf && !correlatable)
        yield fails('oldSelf cannot be used on the uncorrelatable portion of the schema');
    }
  }
}
