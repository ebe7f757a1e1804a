import type { ObjectRecord } from './observe/record.ts';
import { some } from './words.ts';

const COLLECTOR = "Check that kube-controller-manager runs, and read its garbage collector's log";

/** What Kubernetes' own finalizers wait for. */
const REMEDIES = new Map([
  ['foregroundDeletion', COLLECTOR],
  ['orphan', COLLECTOR],
  ['kubernetes.io/pvc-protection', 'Delete the Pods that use the claim; "kubectl describe" lists them'],
  ['kubernetes.io/pv-protection', 'Delete the claim that is bound to the volume'],
  ['customresourcecleanup.apiextensions.k8s.io', 'Find out why the objects of this kind do not go'],
]);

/** Such as `the finalizer example.com/cleanup, which manager set`. */
export function formatHolder({ finalizers, writers }: ObjectRecord): string {
  if (finalizers.length === 0) return 'the kubelet of its Node, which has not confirmed that it has stopped';
  const managers = finalizers.flatMap((name) => writers.ofFinalizers[name] ?? []);
  const setBy = managers.length > 0 ? ` (set by ${some(managers)})` : '';
  return `the finalizer${finalizers.length > 1 ? 's' : ''} ${some(finalizers)}${setBy}`;
}

export function deletionRemedy({ finalizers, isPaused }: ObjectRecord): string {
  if (finalizers.length === 0) return 'Check the Node. If its machine is gone for good, delete the Node';
  if (isPaused) return 'It is paused by an annotation. Remove that, so that its controller can clean up';
  const [known] = finalizers.map((name) => REMEDIES.get(name));
  if (known && finalizers.every((name) => REMEDIES.has(name))) return known;
  return "Check that the finalizer's controller runs, and read its log. If that is gone for good, do its clean-up by hand and remove the finalizer";
}
