import type { Installable } from '../../manager/installing.ts';
import { messageOf, UsageError } from '../../model/errors.ts';
import { isRecord, member, textAt } from '../../model/json.ts';
import { groupOf } from '../../model/kind.ts';
import type { Edit } from '../item.ts';
import type { TrackedCluster } from './tracked-cluster.ts';
import { applying } from './view.ts';

export const CRD = 'CustomResourceDefinition';
/** The origin of objects that the simulator adds itself, such as namespaces and CRDs. */
const SETUP = 'the simulator';

/** Whether other objects need it to exist first. */
export function isFoundation({ object }: Installable): boolean {
  return object.kind === 'Namespace' || object.kind === CRD;
}

/** Whether an object belongs to the installation. The user of a trial never deletes those. */
export function isSetup({ object, origin }: Installable): boolean {
  return origin === SETUP || object.kind === CRD || /^(?:Mutating|Validating)WebhookConfiguration$/.test(object.kind);
}

/**
 * Returns a second write for a manifest's status, if the kind has a status subresource. A Node in a scenario needs its
 * status, and no kubelet writes it.
 */
export function statusApart(object: Installable['object'], hasSubresource: boolean): Edit | undefined {
  const status = member(object, 'status');
  if (!hasSubresource || !isRecord(status) || object.kind === CRD) return undefined;
  return { ...applying(object, object), verb: 'patch', subresource: 'status', body: { status } };
}

/**
 * Applies an object of the scenario. A rejection is reported as an error in the scenario. It gives a promise only if a
 * webhook is async.
 */
export function install(cluster: TrackedCluster, { object, origin }: Installable, home = 'default'): unknown {
  const fail = (error: unknown): never => {
    throw new UsageError(`${origin}: ${messageOf(error)}`, { cause: error });
  };
  try {
    const edit = applying(object, object);
    const status = statusApart(object, cluster.need(object).subresources.includes('status'));
    const by = isSetup({ object, origin }) ? 'setup' : 'user';
    const namespace = edit.namespace ?? home;
    const writeStatus = (): unknown => status && cluster.edit({ ...status, namespace }, by);
    const reply = cluster.edit(
      { ...edit, namespace, body: status ? { ...edit.body, status: undefined } : edit.body },
      by,
    );
    const result = reply instanceof Promise ? reply.then(writeStatus) : writeStatus();
    return result instanceof Promise ? result.catch(fail) : undefined;
  } catch (error) {
    return fail(error);
  }
}

/**
 * The given objects in the order of their installation, with their namespaces and with the `extra` objects of the
 * simulator. A given object replaces an extra one of the same name.
 */
export function withSetup(
  given: readonly Installable[],
  extra: readonly Installable['object'][],
  home: string,
): Installable[] {
  const isGiven = (kind: string, named: string): boolean =>
    given.some(({ object }) => object.kind === kind && object.metadata.name === named);
  const namespaces = new Set(
    [...given.map(({ object }) => object), ...extra].map(({ metadata }) => metadata.namespace),
  );
  const homes = [...namespaces.add(home)].flatMap((namespace) =>
    namespace && namespace !== 'default'
      ? [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }]
      : [],
  );
  const added = [...homes, ...extra].filter(({ kind, metadata }) => !isGiven(kind, metadata.name));
  return [...added.map((object) => ({ object, origin: SETUP })), ...given].toSorted(
    (a, b) => Number(isFoundation(b)) - Number(isFoundation(a)),
  );
}

/** The CRD of this name, and its objects. */
export function definedBy(name: string | undefined, all: readonly Installable[]): Installable[] {
  const crd = all.find(({ object }) => object.kind === CRD && object.metadata.name === name);
  if (!crd) return [];
  const spec = member(crd.object, 'spec');
  const [group, kind] = [textAt(spec, 'group'), textAt(member(spec, 'names'), 'kind')];
  return [crd, ...all.filter(({ object }) => object.kind === kind && groupOf(object.apiVersion) === group)];
}
