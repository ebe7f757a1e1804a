import type { ASTNode } from '@marcbachmann/cel-js';
import { isList, isRecord } from '../../model/json.ts';

/** The macros that run their last arguments once for each item. */
export const COMPREHENSIONS: readonly string[] = ['all', 'exists', 'exists_one', 'filter', 'map'];

function isNode(value: unknown): value is ASTNode {
  return isRecord(value) && 'op' in value;
}

/** The operands of a node. */
export function childrenOf(node: ASTNode): ASTNode[] {
  const collect = (part: unknown): ASTNode[] => (isList(part) ? part.flatMap(collect) : isNode(part) ? [part] : []);
  return node.op === 'value' ? [] : collect(node.args);
}

/** A node and all below it. */
export function nodesOf(node: ASTNode): ASTNode[] {
  return [node, ...childrenOf(node).flatMap(nodesOf)];
}
