import { ANNOTATION, LABEL, TAINT } from '../../api/names.ts';
import { controllerOf } from '../common/metadata.ts';
import { isTaint, type NodeMetadata, withOwnerAnnotations } from '../common/nodes.ts';
import type { Observed } from './status.ts';
import { withMachineTaints } from './taints.ts';

const COPIED_LABEL =
  /^(?:node-role\.kubernetes\.io|(?:[^/]+\.)?(?:node-restriction\.kubernetes\.io|node\.cluster\.x-k8s\.io))(?:\/|$)/;
const COPIED_ANNOTATION = /^(?:[^/]+\.)?node\.cluster\.x-k8s\.io(?:\/|$)/;

type Entries = NodeMetadata['labels'];

/**
 * Replaces the entries that were copied earlier with the matching entries of `from`. Also returns the copied keys, for
 * the next time.
 */
function copy(from: Entries = {}, pattern: RegExp, onto: Entries, listed = ''): { entries: Entries; keys: string } {
  const earlier = listed.split(',');
  const kept = Object.entries(onto).filter(([key]) => !earlier.includes(key));
  const copied = Object.entries(from).filter(([key]) => pattern.test(key));
  const keys = copied.map(([key]) => key).sort();
  return { entries: Object.fromEntries([...kept, ...copied]), keys: keys.join() };
}

/** Returns the labels, annotations and taints that a Machine's Node should have. */
export function desiredNodeMetadata({ machine, infrastructure, revisionStatus }: Observed, given: NodeMetadata) {
  const { metadata, spec } = machine;
  const cluster = { name: spec.clusterName, namespace: metadata.namespace };
  const node = withMachineTaints(withOwnerAnnotations(given, cluster, controllerOf(machine)), spec.taints);
  const { [ANNOTATION.labelsFromMachine]: labelKeys, [ANNOTATION.annotationsFromMachine]: keys } = node.annotations;
  const labels = copy(metadata.labels, COPIED_LABEL, node.labels, labelKeys);
  const annotations = copy(metadata.annotations, COPIED_ANNOTATION, node.annotations, keys);
  const others = node.taints.filter((taint) => !isTaint(taint, TAINT.outdated));
  const isTainted = others.length < node.taints.length;
  return {
    labels: infrastructure.view?.interruptible ? { ...labels.entries, [LABEL.interruptible]: '' } : labels.entries,
    annotations: {
      ...annotations.entries,
      [ANNOTATION.machine]: metadata.name,
      [ANNOTATION.labelsFromMachine]: labels.keys,
      [ANNOTATION.annotationsFromMachine]: annotations.keys,
    },
    taints: !revisionStatus?.superseded ? others : isTainted ? node.taints : [...others, TAINT.outdated],
  };
}
