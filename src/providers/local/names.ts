/** On a LocalMachine: where its etcd member is reached, with no port-forward. */
export const ETCD_ENDPOINT = 'evenkeel/etcd-endpoint';
/** On a LocalMachine: a new value switches it on again, if all its processes have ended. */
export const POWER_ON = 'evenkeel/power-on';
/** The label of a worker's Node that is no process, and the taint of every Node that cannot run a Pod. */
export const STAND_IN = 'evenkeel/stand-in';

/** What to do about a host that is dead. */
export const HOW_TO_RESTART = `give it the annotation ${POWER_ON} with a new value to start it again, or delete the Machine`;

/** This machine's CPU architecture, as a GOARCH value. */
export const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;

/** The processes of a control-plane member, in the order in which they start. */
export const COMPONENTS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;
export type Component = (typeof COMPONENTS)[number];

export function forEachComponent<T>(valueOf: (component: Component) => T): Record<Component, T> {
  return Object.fromEntries(COMPONENTS.map((component) => [component, valueOf(component)])) as Record<Component, T>;
}
