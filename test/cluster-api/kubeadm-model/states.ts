// Boards for the tests of a control plane's decisions.

import fc from 'fast-check';

export const HOOK = 'pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup';
export const HEALTH = [
  'EtcdMemberHealthy',
  'EtcdPodHealthy',
  'APIServerPodHealthy',
  'ControllerManagerPodHealthy',
  'SchedulerPodHealthy',
  'NodeKubeadmLabelsAndTaintsSet',
];
export const NOW = Date.parse('2030-01-01T00:00:00Z');
export const said = (status: string, reason = 'Said') => ({ status, reason, message: '' });

/**
 * A healthy Machine with a member, unless it has some of these traits: `dead`, `learner`, `unnamed`, `memberless`,
 * `nodeless`, `apiless`, `old`, `marked`, `draining`, `drained`, `released`, `offered`, `young`, `leader` and `in-DOMAIN`.
 * A `stray` is only a member.
 */
function piece(text: string, index: number) {
  const [name, ...traits] = text.split(' ');
  const is = (...some) => some.some((trait) => traits.includes(trait));
  const isBeingDeleted = is('draining', 'drained', 'released');
  const certificateProblem = (type: string) =>
    isBeingDeleted ||
    is('dead', 'nodeless') ||
    traits.includes(`no-${type}`) ||
    (type === 'EtcdMemberHealthy' && is('learner', 'unnamed', 'memberless')) ||
    (type === 'APIServerPodHealthy' && is('apiless'));
  const machineState = {
    name,
    created: NOW - (is('young') ? 1000 : 86_400_000) + index,
    deletingSince: isBeingDeleted ? NOW - 100 + index : undefined,
    failureDomain: traits.find((trait) => trait.startsWith('in-'))?.slice(3),
    node: is('nodeless') ? undefined : name,
    annotations: {
      ...(!is('released') && { [HOOK]: '' }),
      ...(is('offered') && { 'cluster.x-k8s.io/delete-machine': '' }),
    },
    conditions: {
      ...Object.fromEntries(HEALTH.map((type) => [type, said(certificateProblem(type) ? 'False' : 'True')])),
      ...(is('marked') && { HealthCheckSucceeded: said('False'), OwnerRemediated: said('False') }),
      ...(isBeingDeleted && { Deleting: said('True', is('draining') ? 'DrainingNode' : 'WaitingForPreTerminateHook') }),
    },
    outdatedBy: is('old') ? ['its version'] : [],
  };
  const member = {
    id: String(index + 1),
    name: is('unnamed') ? '' : name,
    isLearner: is('learner', 'unnamed'),
    fault: is('dead', 'stray', 'nodeless', 'unnamed') ? 'it is silent' : undefined,
  };
  return { machineState: is('stray') ? [] : machineState, member: is('memberless') ? [] : member, leads: is('leader') };
}

/** Such as `boardOf('a leader, b old, c dead marked')`. */
export function boardOf(text: string, more = {}) {
  const pieces = text === '' ? [] : text.split(', ').map(piece);
  const leader = String(pieces.findIndex(({ leads }) => leads) + 1);
  const etcd = { is: 'seen', members: pieces.flatMap(({ member }) => member), leader };
  return {
    machineStates: pieces.flatMap(({ machineState }) => machineState),
    etcd,
    inspectionError: undefined,
    mayHaveRun: true,
    ...more,
  };
}

export function remediationLimitsOf(more = {}) {
  const passed = (time: number) => time <= NOW;
  return { replicas: 3, maxSurge: 1, domains: [], waitsForOtherHooks: true, limits: {}, now: NOW, passed, ...more };
}

const sometimes = (...traits) => fc.oneof({ arbitrary: fc.constant(''), weight: 3 }, fc.constantFrom(...traits));
const anyTraits = fc.tuple(
  sometimes('dead', 'apiless'),
  sometimes('learner', 'unnamed', 'memberless', 'nodeless', 'nodeless memberless', 'stray'),
  sometimes('old'),
  sometimes('marked'),
  fc.oneof({ arbitrary: fc.constant(''), weight: 8 }, fc.constantFrom('draining', 'drained', 'drained', 'released')),
  sometimes('leader', 'offered'),
);

/** The text of any board. */
export const anyBoard = fc
  .array(anyTraits, { minLength: 1, maxLength: 6 })
  .map((all) => all.map((traits, index) => ['abcdef'[index], ...traits].filter(Boolean).join(' ')).join(', '));
