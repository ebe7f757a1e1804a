import { type Frozen, type LabelSelector, parseSelector } from 'evenkeel';
import type { Pod } from 'evenkeel/kinds';
import type { MachineDrainRule } from '../../api/machine.ts';
import { LABEL } from '../../api/names.ts';
import { controllerOf } from '../common/metadata.ts';

type Labels = Readonly<Record<string, string>> | undefined;
type Rule = MachineDrainRule['spec'];

/** Extracts the Pod fields that a drain needs. */
export function podFacts(pod: Frozen<Pod>) {
  const { name, namespace = '', uid, labels, annotations, deletionTimestamp } = pod.metadata;
  const owner = controllerOf(pod);
  return {
    name,
    namespace,
    uid,
    labels,
    deletionTimestamp,
    isMirror: annotations?.['kubernetes.io/config.mirror'] !== undefined,
    isFinished: pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed',
    isControlled: owner !== undefined,
    daemonSet: owner?.kind === 'DaemonSet' ? owner.name : undefined,
    claims:
      pod.spec?.volumes?.flatMap(
        (volume) => volume.persistentVolumeClaim?.claimName ?? (volume.ephemeral ? `${name}-${volume.name}` : []),
      ) ?? [],
  };
}
export type PodFacts = ReturnType<typeof podFacts>;

/**
 * Whether a Pod has the name and the place of one of kubeadm's static Pods: a kubelet appends its Node's name to theirs.
 */
export function looksStatic({ name, namespace, isControlled }: PodFacts, node: string): boolean {
  return namespace === 'kube-system' && !isControlled && name.endsWith(`-${node}`);
}

/** What a drain does with a Pod, and in which round. */
export interface Treatment {
  readonly behavior: Rule['drain']['behavior'];
  readonly order: number;
}

export function appliesTo({ machines }: Rule, { machine, cluster }: Record<'machine' | 'cluster', Labels>): boolean {
  return anyMatches(machines, (it) => matches(it.selector, machine) && matches(it.clusterSelector, cluster));
}

function matches(selector: LabelSelector | undefined, labels: Labels): boolean {
  return parseSelector(selector).matches(labels);
}

/** An empty list in a rule matches everything. */
function anyMatches<Entry>(entries: readonly Entry[] = [], isMatch: (entry: Entry) => boolean): boolean {
  return entries.length === 0 || entries.some(isMatch);
}

/**
 * Decides whether a drain evicts, skips or waits for a Pod, and in which order. `context.rules` are the Machine's
 * MachineDrainRules, sorted by name; the first match wins.
 */
export function treatmentOf(
  pod: PodFacts,
  context: { readonly hasDaemonSet: boolean; readonly namespaceLabels: Labels; readonly rules: readonly Rule[] },
): Treatment {
  if (pod.isMirror || (context.hasDaemonSet && !pod.isFinished)) return { behavior: 'Skip', order: 0 };
  const label = pod.labels?.[LABEL.drain]?.toLowerCase();
  if (label === 'skip') return { behavior: 'Skip', order: 0 };
  if (label === 'wait-completed') return { behavior: 'WaitCompleted', order: 0 };
  const rule = context.rules.find(({ pods }) =>
    anyMatches(
      pods,
      (it) => matches(it.selector, pod.labels) && matches(it.namespaceSelector, context.namespaceLabels),
    ),
  );
  const { behavior = 'Drain', order = 0 } = rule?.drain ?? {};
  return { behavior, order: behavior === 'Drain' ? order : 0 };
}

/** The Pods that hold up the drain now: those of the lowest order that is still there. */
export function currentRound<T extends Treatment & Pick<PodFacts, 'isFinished'>>(pods: readonly T[]): T[] {
  const left = pods.filter(
    ({ behavior, isFinished }) => behavior === 'Drain' || (behavior === 'WaitCompleted' && !isFinished),
  );
  const lowest = Math.min(...left.map(({ order }) => order));
  return left.filter(({ order }) => order === lowest);
}
