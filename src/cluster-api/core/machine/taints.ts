import type { MachineSpec } from '../../api/machine.ts';
import { ANNOTATION } from '../../api/names.ts';
import { isTaint, type NodeMetadata } from '../common/nodes.ts';

function idOf({ key, effect }: NodeMetadata['taints'][number]): string {
  return `${key}:${effect}`;
}

/**
 * Puts a Machine's taints on its Node. An annotation lists those that are `Always`, so that they can be removed later.
 * A Node without that annotation is new, and also gets those that are `OnInitialization`.
 */
export function withMachineTaints(node: NodeMetadata, wanted: MachineSpec['taints'] = []): NodeMetadata {
  const tracked = node.annotations[ANNOTATION.taintsFromMachine]?.split(',');
  const always = wanted.filter(({ propagation }) => propagation === 'Always');
  const taints = node.taints.filter(
    (taint) => !tracked?.includes(idOf(taint)) || wanted.some((other) => isTaint(taint, other)),
  );
  for (const { key, effect, value } of tracked ? always : wanted) {
    const taint = value ? { key, effect, value } : { key, effect };
    const index = taints.findIndex((other) => isTaint(taint, other));
    if (index < 0) taints.push(taint);
    else if ((taints[index]?.value ?? '') !== (value ?? '')) taints[index] = taint;
  }
  const annotations = { ...node.annotations, [ANNOTATION.taintsFromMachine]: always.map(idOf).sort().join() };
  return { ...node, annotations, taints };
}
