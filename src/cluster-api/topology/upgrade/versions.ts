// Takes an upgrade one step further, if the lifecycle hooks allow it.

import { type Context, TerminalError } from 'evenkeel';
import { z } from 'zod';
import { TOPOLOGY } from '../../api/names.ts';
import type { Blueprint, Worker } from '../blueprint.ts';
import type { Current } from '../current.ts';
import type { Extensions } from '../extensions/extensions.ts';
import { type Hook, type LifecycleHooks, sentCluster } from '../extensions/lifecycle.ts';
import {
  afterStep,
  currentOf,
  type NextStep,
  nextStep,
  spanOf,
  type UpgradeState,
  upgradeStateOf,
} from './next-step.ts';
import { controlPlaneSteps, planProblem, type UpgradePlan, workerSteps } from './plan.ts';

/** The version that a part is to have now. */
export interface PartVersion {
  readonly version: string;
  /** It waits for its turn. Nothing is written to it then, so that all its changes come in one rollout. */
  readonly isWaiting: boolean;
}

export interface Versions {
  readonly controlPlane: PartVersion;
  ofWorker(worker: Worker): PartVersion;
  readonly plan: UpgradePlan;
  /** Undefined while there is no control plane. */
  readonly state: UpgradeState | undefined;
  readonly step: NextStep;
}

const steps = z.array(z.object({ version: z.string() })).nullish();
const PlanAnswer = z.object({ controlPlaneUpgrades: steps, workersUpgrades: steps });
const NO_PLAN = { controlPlane: [], workers: [] };

async function planOf(
  ctx: Context,
  extensions: Extensions,
  blueprint: Blueprint,
  state: UpgradeState,
): Promise<UpgradePlan> {
  const span = spanOf(state);
  if (span.controlPlane === span.target && (span.workers ?? span.target) === span.target) return NO_PLAN;
  const { kubernetesVersions, upgrade } = blueprint.class.spec;
  const name = upgrade?.external?.generateUpgradePlanExtension;
  const request = {
    fromControlPlaneKubernetesVersion: span.controlPlane,
    fromWorkersKubernetesVersion: span.workers,
    toKubernetesVersion: span.target,
  };
  const { cluster } = blueprint;
  const answer =
    name &&
    (await extensions.call(ctx, cluster, {
      name,
      hook: 'GenerateUpgradePlan',
      request,
      context: { cluster: sentCluster(cluster) },
      answer: PlanAnswer,
    }));
  const versions = (given: z.infer<typeof steps>) => given?.map(({ version }) => version) ?? [];
  const controlPlane = answer ? versions(answer.controlPlaneUpgrades) : controlPlaneSteps(span, kubernetesVersions);
  const workers =
    answer && answer.workersUpgrades?.length ? versions(answer.workersUpgrades) : workerSteps(span, controlPlane);
  const problem = planProblem(span, { controlPlane, workers });
  if (!problem) return { controlPlane, workers };
  const remedy = name
    ? `correct the extension ${name}`
    : "choose another version, or list those between in the class's kubernetesVersions";
  throw new TerminalError(`${problem}; ${remedy}`);
}

/** The versions after a step. `mayCreate` says whether a new entry may be made now. */
function versionsAfter(
  blueprint: Blueprint,
  current: Current,
  state: UpgradeState | undefined,
  step: NextStep,
  mayCreate: boolean,
) {
  const target = blueprint.topology.version;
  const part = (has: string, takes: string | undefined) => ({
    version: takes ?? has,
    isWaiting: takes === undefined && has !== target,
  });
  return {
    state,
    step,
    controlPlane: part(state?.controlPlane.version ?? target, step.is === 'control-plane' ? step.version : undefined),
    ofWorker(worker: Worker): PartVersion {
      const existing = currentOf(current, worker);
      if (!existing) return { version: target, isWaiting: !mayCreate };
      const takes =
        step.is === 'workers' && step.taking.some(({ kind, name }) => kind === existing.kind && name === existing.name);
      return part(existing.version ?? target, takes ? step.version : undefined);
    },
  };
}

export async function decideVersions(
  ctx: Context,
  extensions: Extensions,
  blueprint: Blueprint,
  current: Current,
  hooks: LifecycleHooks,
): Promise<Versions> {
  const state = upgradeStateOf(blueprint, current);
  if (!state) return { ...versionsAfter(blueprint, current, state, { is: 'done' }, true), plan: NO_PLAN };
  const plan = await planOf(ctx, extensions, blueprint, state);
  const wanted = nextStep(state, plan);
  const step = (await passesHooks(hooks, blueprint, state, plan, wanted)) ? wanted : ({ is: 'wait' } as const);
  const { version, isUpgrading } = state.controlPlane;
  const mayCreate = version === state.target && !isUpgrading && !hooks.isPending('AfterControlPlaneUpgrade');
  return { ...versionsAfter(blueprint, current, state, step, mayCreate), plan };
}

/** Calls the hooks that are due before a step, and notes those that will be due after it. */
async function passesHooks(
  hooks: LifecycleHooks,
  { cluster }: Blueprint,
  state: UpgradeState,
  plan: UpgradePlan,
  step: NextStep,
): Promise<boolean> {
  const { version, isProvisioning, isUpgrading } = state.controlPlane;
  if (isProvisioning || isUpgrading) return false;
  const plans = {
    controlPlaneUpgrades: plan.controlPlane.map((each) => ({ version: each })),
    workersUpgrades: plan.workers.map((each) => ({ version: each })),
  };
  const before = (hook: Hook, from: string | undefined, to: string) =>
    hooks.call(hook, { fromKubernetesVersion: from, toKubernetesVersion: to, ...plans });
  const after = (hook: Hook) =>
    hooks.callIfPending(hook, { kubernetesVersion: version, ...(hook !== 'AfterClusterUpgrade' && plans) });

  // A step is noted before it is taken, and the run may have ended in between.
  if (plan.controlPlane.includes(cluster.metadata.annotations?.[TOPOLOGY.upgradeStep] ?? ''))
    hooks.mark({ AfterControlPlaneUpgrade: false });
  if (!(await after('AfterControlPlaneUpgrade')) || step.is === 'wait') return false;
  if (step.is === 'workers') {
    if (
      hooks.isPending('BeforeWorkersUpgrade') &&
      !(await before('BeforeWorkersUpgrade', spanOf(state).workers, version))
    )
      return false;
    if (hooks.isPending('BeforeWorkersUpgrade')) hooks.mark({ BeforeWorkersUpgrade: false, AfterWorkersUpgrade: true });
    return true;
  }
  if (!(await after('AfterWorkersUpgrade'))) return false;
  hooks.mark({ BeforeWorkersUpgrade: false });
  if (step.is === 'done') return after('AfterClusterUpgrade');

  if (!hooks.isPending('AfterClusterUpgrade')) {
    const holds = Object.keys(cluster.metadata.annotations ?? {}).filter((key) =>
      key.startsWith(TOPOLOGY.beforeUpgrade),
    );
    if (holds.length > 0) return hooks.block(`the annotation ${holds.join(', ')} holds the upgrade`);
    if (!(await before('BeforeClusterUpgrade', version, state.target))) return false;
    hooks.mark({ AfterClusterUpgrade: true });
  }
  if (!(await before('BeforeControlPlaneUpgrade', version, step.version))) return false;
  hooks.mark({ AfterControlPlaneUpgrade: true, BeforeWorkersUpgrade: plan.workers[0] === step.version });
  return true;
}

/** The versions at which the Cluster comes to rest, if no hook blocks. For `evenkeel cluster plan`. */
export async function finalVersions(
  ctx: Context,
  extensions: Extensions,
  blueprint: Blueprint,
  current: Current,
): Promise<Versions> {
  const first = upgradeStateOf(blueprint, current);
  if (!first) return { ...versionsAfter(blueprint, current, first, { is: 'done' }, true), plan: NO_PLAN };
  let state = afterStep(first, { is: 'wait' });
  for (;;) {
    const step = nextStep(state, await planOf(ctx, extensions, blueprint, state));
    if (step.is === 'done' || (step.is === 'workers' && step.taking.length === 0)) break;
    state = afterStep(state, step);
  }
  const part = (had: string | undefined, has = first.target) => ({
    version: has,
    isWaiting: has !== first.target && has === had,
  });
  const end = { ...current, workers: state.workers };
  return {
    state: first,
    step: { is: 'done' },
    plan: await planOf(ctx, extensions, blueprint, first),
    controlPlane: part(first.controlPlane.version, state.controlPlane.version),
    ofWorker: (worker) =>
      currentOf(current, worker)
        ? part(currentOf(current, worker)?.version, currentOf(end, worker)?.version)
        : { version: first.target, isWaiting: state.controlPlane.version !== first.target },
  };
}
