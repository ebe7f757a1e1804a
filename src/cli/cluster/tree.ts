import { escapeControlCharacters } from '../../manager/log-sink.ts';
import { branch, conditionOf, holds, ofGroup, ofMachine } from '../screen/branches.ts';
import type { Branch } from '../screen/tree.ts';
import type { Provided, View } from '../../cluster-api/clusterctl/view.ts';
import { LABEL } from '../../cluster-api/api/names.ts';

/** Which conditions are shown below each object. */
export type Detail = 'none' | 'unusual' | 'all';

/** The conditions whose normal value is False. */
const ACTIVITIES = ['Paused', 'Deleting', 'RollingOut', 'ScalingUp', 'ScalingDown', 'Remediating', 'Updating'];

function conditionsOf(object: Pick<Provided, 'status'> | undefined, detail: Detail): Branch[] {
  return (object?.status?.conditions ?? []).flatMap(({ type, status, reason, message }) => {
    const isActivity = ACTIVITIES.includes(type);
    const isUsual = status === (isActivity ? 'False' : 'True');
    if (detail === 'none' || (isUsual && detail === 'unusual')) return [];
    const state = `${status}, ${reason}${message ? `: ${message.replaceAll(/\s*\n\s*/g, ' ')}` : ''}`;
    const mood = isUsual ? 'good' : isActivity || status === 'Unknown' ? 'busy' : 'bad';
    return { name: type, state, mood, branches: [] } as const;
  });
}

function ofHost(host: Provided, detail: Detail): Branch {
  return branch(
    host,
    conditionOf(host, 'Ready')?.reason ?? 'Pending',
    holds(host, 'Ready'),
    conditionsOf(host, detail),
  );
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
export function treeOf({ cluster, infrastructure, controlPlane, deployments, machines }: View, detail: Detail): Branch {
  const left = new Set(machines);
  const take = (isOwn: (labels: Readonly<Record<string, string>>) => boolean): Branch[] =>
    machines
      .filter((each) => isOwn(each.machine.metadata.labels ?? {}) && left.delete(each))
      .map((each) => ofHosted(each, detail));

  const branches = conditionsOf(cluster, detail);
  if (infrastructure) branches.push(ofHost(infrastructure, detail));
  if (controlPlane) {
    const { metadata, spec, status } = controlPlane;
    const [available, wanted] = [status?.availableReplicas ?? 0, spec?.replicas ?? 1];
    const state = metadata.deletionTimestamp ? 'Deleting' : `${available} available of ${wanted}, ${spec?.version}`;
    const below = [...conditionsOf(controlPlane, detail), ...take((labels) => LABEL.controlPlane in labels)];
    branches.push(branch(controlPlane, state, holds(controlPlane, 'Available') && available === wanted, below));
  }
  for (const group of deployments) {
    const own = ofGroup(
      group,
      take((labels) => labels[LABEL.deploymentName] === group.metadata.name),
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
