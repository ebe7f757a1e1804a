import { parseAst } from 'rolldown/parseAst';
import { isList, isRecord, type JsonObject, listAt, member, textAt } from '../../../model/json.ts';

/** A call in a module's source that may need a permission. */
export interface ContextCall {
  /** The offset of the method's name. */
  readonly start: number;
  /** The offset of the end of the last argument. */
  readonly end: number;
  /** Such as `ctx.delete(Job, …)`. */
  readonly text: string;
}

const METHODS = new Set(
  'get need exists list apply create update patch delete status exec logs portForward cluster'.split(' '),
);
/** The functions whose second parameter is a `ctx`, or a webhook's request. */
const HANDLERS = new Set(['reconcile', 'finalize', 'default', 'validate', 'validateDelete', 'validateSubresource']);
const TYPES = new Set(['Context', 'Reads', 'Writes', 'PodStreams', 'AdmissionRequest']);
const WHOLE = '';

/** The variables that hold a context, as `WHOLE`, or one of its methods, as the method's name. */
type Scope = Map<string, string>;

const nameOf = (node: unknown): string => textAt(node, 'name');
const isType = (node: unknown, type: string): boolean => member(node, 'type') === type;

/**
 * The calls on a context, told by the syntax alone. A context is whatever is named `ctx`, is declared with its type, or
 * is a handler's second parameter. It throws if the source does not parse.
 */
export function contextCalls(source: string, filename: string): ContextCall[] {
  const calls: ContextCall[] = [];
  const textOf = (node: unknown): string => source.slice(Number(member(node, 'start')), Number(member(node, 'end')));

  function addIfCall({ callee, arguments: args }: JsonObject, scope: Scope): void {
    const property = member(callee, 'computed') ? undefined : member(callee, 'property');
    const method =
      property && isContext(member(callee, 'object'), scope) ? nameOf(property) : scope.get(nameOf(callee));
    if (!method || !METHODS.has(method) || !isList(args) || args.length === 0) return;
    const kind = isType(args[0], 'Identifier') ? nameOf(args[0]) : undefined;
    const shown = [kind, args.length > 1 || !kind ? '…' : undefined].filter(Boolean).join(', ');
    calls.push({
      start: Number(member(property ?? callee, 'start')),
      end: Number(member(args.at(-1), 'end')),
      text: `${textOf(callee).replaceAll(/\s+/g, '')}(${shown})`,
    });
  }

  function visit(node: unknown, outer: Scope, key: string): void {
    if (isList(node)) return node.forEach((item) => visit(item, outer, key));
    if (!isRecord(node)) return;
    const scope = node.params || isType(node, 'BlockStatement') ? new Map(outer) : outer;
    const isHandler = HANDLERS.has(nameOf(node.id) || key);
    for (const [index, param] of listAt(node, 'params').entries()) bind(param, isHandler && index === 1, scope);
    if (isType(node, 'VariableDeclarator')) bind(node.id, isContext(node.init, scope), scope);
    if (isType(node, 'CallExpression')) addIfCall(node, scope);
    // `validateSubresource` is an object, each of whose functions is a handler.
    const keepsKey = key === 'validateSubresource' && !node.params;
    for (const child of Object.values(node)) visit(child, scope, keepsKey ? key : nameOf(node.key ?? node.id));
  }

  visit(
    parseAst(source, { lang: /\.[cm]?ts$/.test(filename) ? 'ts' : 'js', preserveParens: true }, filename),
    new Map(),
    '',
  );
  return calls;
}

function isContext(node: unknown, scope: Scope): boolean {
  if (isType(node, 'TSNonNullExpression')) return isContext(member(node, 'expression'), scope);
  return nameOf(member(node, 'property') ?? node) === 'ctx' || scope.get(nameOf(node)) === WHOLE;
}

/** Enters the variables that a pattern declares. They hide any of the same names further out. */
function bind(pattern: unknown, isKnown: boolean, scope: Scope): void {
  const type = member(member(member(pattern, 'typeAnnotation'), 'typeAnnotation'), 'typeName');
  const holdsContext = isKnown || TYPES.has(nameOf(type));
  const set = (name: string, meaning: string): void => {
    if (name && holdsContext) scope.set(name, meaning);
    else scope.delete(name);
  };
  set(nameOf(pattern), WHOLE);
  for (const field of listAt(pattern, 'properties')) set(nameOf(member(field, 'value')), nameOf(member(field, 'key')));
}
