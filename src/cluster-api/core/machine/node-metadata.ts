import type { Machine } from '../../api/machine.ts';
import { ANNOTATION, LABEL, TAINT } from '../../api/names.ts';
import { withOwnerAnnotations, isTaint, type NodeMetadata } from '../common/node-metadata.ts';
import { controllerOf } from '../common/owners.ts';

const COPIED_LABEL =
  /^(?:node-role\.kubernetes\.io|(?:[^/]+\.)?(?:node-restriction\.kubernetes\.io|node\.cluster\.x-k8s\.io))(?:\/|$)/;
const COPIED_ANNOTATION = /^(?:[^/]+\.)?node\.cluster\.x-k8s\.io(?:\/|$)/;

type Entries = NodeMetadata['labels'];

/**
 * Replaces the entries that were copied earlier with the matching entries of `from`. Also returns the copied keys, for
 * the next time.
 */
function copy(from: Entries = {}, pattern: RegExp, onto: Entries, listed = ''): [Entries, keys: string] {
  const earlier = listed.split(',');
  const kept = Object.entries(onto).filter(([key]) => !earlier.includes(key));
  const copied = Object.entries(from).filter(([key]) => pattern.test(key));
  return [
    Object.fromEntries([...kept, ...copied]),
    copied
      .map(([key]) => key)
      .sort()
      .join(),
  ];
}

/** Returns the labels, annotations and taints that a Machine's Node should have. */
export function desiredNodeMetadata(
  machine: Machine,
  { outdated, interruptible }: { outdated: boolean; interruptible: boolean },
  given: NodeMetadata,
): NodeMetadata {
  const { metadata, spec } = machine;
  const marks = withOwnerAnnotations(
    given,
    { name: spec.clusterName, namespace: metadata.namespace },
    controllerOf(machine),
  );
  const [labels, labelKeys] = copy(
    metadata.labels,
    COPIED_LABEL,
    marks.labels,
    marks.annotations[ANNOTATION.labelsFromMachine],
  );
  const [annotations, annotationKeys] = copy(
    metadata.annotations,
    COPIED_ANNOTATION,
    marks.annotations,
    marks.annotations[ANNOTATION.annotationsFromMachine],
  );
  const others = marks.taints.filter((taint) => !isTaint(taint, TAINT.outdated));
  const isTainted = others.length < marks.taints.length;
  return {
    labels: interruptible ? { ...labels, [LABEL.interruptible]: '' } : labels,
    annotations: {
      ...annotations,
      [ANNOTATION.machine]: metadata.name,
      [ANNOTATION.labelsFromMachine]: labelKeys,
      [ANNOTATION.annotationsFromMachine]: annotationKeys,
    },
    taints: !outdated ? others : isTainted ? marks.taints : [...others, TAINT.outdated],
  };
}
