import { escapeControlCharacters } from '../../manager/log-sink.ts';
import { branch, conditionOf, holds, ofGroup, ofMachine } from '../screen/branches.ts';
import type { Branch } from '../screen/tree.ts';
import type { Provided, View } from '../../cluster-api/clusterctl/view.ts';
import { LABEL, labelValueOf } from '../../cluster-api/api/names.ts';

/** Which conditions are shown below each object. */
export type Detail = 'none' | 'unusual' | 'all';

/** The conditions whose normal value is False. */
const ACTIVITIES = ['Paused', 'Deleting', 'RollingOut', 'ScalingUp', 'ScalingDown', 'Remediating', 'Updating'];

function conditionsOf(object: Parameters<typeof conditionOf>[0], detail: Detail): Branch[] {
  return (object?.status?.conditions ?? []).flatMap(({ type, status, reason, message }) => {
    const isActivity = ACTIVITIES.includes(type);
    const isUsual = status === (isActivity ? 'False' : 'True');
    if (detail === 'none' || (isUsual && detail === 'unusual')) return [];
    const state = `${status}${reason ? `, ${reason}` : ''}${message ? `: ${message.replaceAll(/\s*\n\s*/g, ' ')}` : ''}`;
    const mood = isUsual ? 'good' : isActivity || status === 'Unknown' ? 'busy' : 'bad';
    return { name: type, state, mood, branches: [] } as const;
  });
}

/** A provider need have no Ready condition, and under the older contract a True one has no reason. */
function ofHost(host: Provided, detail: Detail): Branch {
  const ready = conditionOf(host, 'Ready');
  const isReady = ready ? ready.status === 'True' : !!(host.status?.initialization?.provisioned ?? host.status?.ready);
  return branch(host, ready?.reason ?? (isReady ? 'Ready' : 'Pending'), isReady, conditionsOf(host, detail));
}

/** The Cluster's status has the control plane's counts and availability, whichever contract that follows. */
function ofControlPlane(plane: Provided, { cluster }: View, below: Branch[]): Branch {
  const { replicas, version } = plane.spec ?? {};
  const available = cluster.status?.controlPlane?.availableReplicas ?? 0;
  const isAvailable = holds(cluster, 'ControlPlaneAvailable');
  const size =
    replicas === undefined ? (isAvailable ? 'Available' : 'Pending') : `${available} available of ${replicas}`;
  const state = plane.metadata.deletionTimestamp ? 'Deleting' : [size, version].filter(Boolean).join(', ');
  return branch(plane, state, isAvailable && available === (replicas ?? available), below);
}

function ofHosted({ machine, host }: View['machines'][number], detail: Detail): Branch {
  const own = ofMachine(machine);
  const { reason, message } = conditionOf(host, 'Ready') ?? {};
  const trouble =
    !machine.metadata.deletionTimestamp &&
    !holds(host, 'Ready') &&
    reason &&
    [reason, message].filter(Boolean).join(': ');
  const state =
    trouble || [own.state, machine.spec.version, host?.status?.standIn && 'a stand-in'].filter(Boolean).join(', ');
  const hosts = host && conditionsOf(host, detail).length > 0 ? [ofHost(host, detail)] : [];
  return { ...own, state, branches: [...conditionsOf(machine, detail), ...hosts] };
}

function madeInert({ name, state, mood, branches }: Branch): Branch {
  return {
    name: escapeControlCharacters(name),
    state: escapeControlCharacters(state),
    mood,
    branches: branches.map(madeInert),
  };
}

/** The Cluster and what belongs to it, each with its conditions. */
export function treeOf(view: View, detail: Detail): Branch {
  const { cluster, infrastructure, controlPlane, deployments, pools, machines } = view;
  const left = new Set(machines);
  const take = (isOwn: (labels: Readonly<Record<string, string>>) => boolean): Branch[] =>
    machines
      .filter((each) => isOwn(each.machine.metadata.labels ?? {}) && left.delete(each))
      .map((each) => ofHosted(each, detail));

  const branches = conditionsOf(cluster, detail);
  if (infrastructure) branches.push(ofHost(infrastructure, detail));
  if (controlPlane) {
    const below = [...conditionsOf(controlPlane, detail), ...take((labels) => LABEL.controlPlane in labels)];
    branches.push(ofControlPlane(controlPlane, view, below));
  }
  for (const group of [...deployments, ...pools]) {
    const label = group.kind === 'MachinePool' ? LABEL.poolName : LABEL.deploymentName;
    const own = ofGroup(
      group,
      take((labels) => labels[label] === labelValueOf(group.metadata.name)),
    );
    branches.push({ ...own, branches: [...conditionsOf(group, detail), ...own.branches] });
  }
  branches.push(...take(() => true));

  const isAvailable = holds(cluster, 'Available') && !cluster.metadata.deletionTimestamp;
  const { host, port } = cluster.spec.controlPlaneEndpoint ?? {};
  const state = isAvailable
    ? `Available${host ? ` at https://${host}:${port}` : ''}`
    : (cluster.status?.phase ?? 'Pending');
  return madeInert(branch(cluster, state, isAvailable, branches));
}
