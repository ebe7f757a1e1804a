// What the tests of sets, pools, checks and add-ons write on objects, and read off them.

export const PAUSED = 'cluster.x-k8s.io/paused';
export const REMEDIATE = 'cluster.x-k8s.io/remediate-machine';
/** While a Machine has this annotation, its deletion stands still. */
export const HOOK = 'pre-drain.delete.hook.machine.cluster.x-k8s.io/test';

/** Sets an annotation, or with `null` removes it. */
export const annotate = (r, kind, name: string, key: string, value: string | null = '') =>
  r.patch(kind, name, { metadata: { annotations: { [key]: value } } });

/** Such as `controller MachineSet/web`. */
export const ownersOf = ({ metadata }) =>
  metadata.ownerReferences?.map(({ controller, kind, name }) => `${controller ? 'controller ' : ''}${kind}/${name}`) ??
  [];

export const deletingOf = async (r, kind) =>
  (await r.list(kind)).filter(({ metadata }) => metadata.deletionTimestamp).map(({ metadata }) => metadata.name);

/** For a write after which the operator keeps failing, which the test cluster reports. */
export const despiteFailure = (write: Promise<unknown>) => write.catch(() => undefined);
