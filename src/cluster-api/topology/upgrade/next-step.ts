// Decides who takes a new version next. The control plane goes first. It does no I/O.

import { TOPOLOGY } from '../../api/names.ts';
import { compareVersions } from '../../api/version.ts';
import type { Blueprint, Worker } from '../blueprint.ts';
import type { Current, CurrentControlPlane, CurrentWorker } from '../current.ts';
import type { Span, UpgradePlan } from './plan.ts';

export interface WorkerState extends CurrentWorker {
  /** Its own annotation holds it back, or that of an earlier entry. */
  readonly isDeferred: boolean;
}

export interface UpgradeState {
  readonly target: string;
  readonly controlPlane: CurrentControlPlane & { readonly version: string };
  /** Those that exist and have an entry, in the order of the entries. */
  readonly workers: readonly WorkerState[];
  /** How many of each kind may be upgrading at once. */
  readonly concurrency: number;
}

export type NextStep =
  /** A step is under way, and nobody may take another. */
  | { readonly is: 'wait' }
  | { readonly is: 'control-plane'; readonly version: string }
  /** It is the workers' turn. `taking` may be empty, if the others are deferred or enough are upgrading. */
  | { readonly is: 'workers'; readonly version: string; readonly taking: readonly WorkerState[] }
  | { readonly is: 'done' };

export function currentOf({ workers }: Current, { kind, entry }: Worker): CurrentWorker | undefined {
  return workers.find((each) => each.kind === kind && each.entry === entry.name);
}

/** Returns undefined if there is no control plane yet. */
export function upgradeStateOf({ cluster, topology, workers }: Blueprint, current: Current): UpgradeState | undefined {
  if (!current.controlPlane) return undefined;
  const held = new Set<string>();
  const states = workers.flatMap((worker) => {
    const annotations = worker.entry.metadata?.annotations ?? {};
    if (TOPOLOGY.holdUpgradeSequence in annotations) held.add(worker.kind);
    const existing = currentOf(current, worker);
    return existing ? { ...existing, isDeferred: held.has(worker.kind) || TOPOLOGY.deferUpgrade in annotations } : [];
  });
  return {
    target: topology.version,
    controlPlane: { ...current.controlPlane, version: current.controlPlane.version ?? topology.version },
    workers: states,
    concurrency: Math.max(1, Number(cluster.metadata.annotations?.[TOPOLOGY.upgradeConcurrency]) || 1),
  };
}

export function spanOf({ controlPlane, workers, target }: UpgradeState): Span {
  // Of two builds of one version, the one that is not the target is the earlier.
  const [lowest] = workers
    .flatMap(({ version }) => version ?? [])
    .toSorted((a, b) => compareVersions(a, b) || Number(a === target) - Number(b === target));
  return { controlPlane: controlPlane.version, workers: lowest, target };
}

export function nextStep({ controlPlane, workers, concurrency }: UpgradeState, plan: UpgradePlan): NextStep {
  const { version, isProvisioning, isUpgrading } = controlPlane;
  if (isProvisioning || isUpgrading) return { is: 'wait' };
  if (plan.workers[0] === version) {
    const taking = (['MachineDeployment', 'MachinePool'] as const).flatMap((kind) => {
      const ofKind = workers.filter((worker) => worker.kind === kind);
      const room = Math.max(0, concurrency - ofKind.filter((worker) => worker.isUpgrading).length);
      // One that is still rolling to an earlier version finishes that first.
      const isReady = (worker: WorkerState) => !worker.isDeferred && !worker.isDeleting && !worker.isUpgrading;
      return ofKind.filter((worker) => worker.version !== version && isReady(worker)).slice(0, room);
    });
    return { is: 'workers', version, taking };
  }
  if (workers.some((worker) => worker.isUpgrading)) return { is: 'wait' };
  const [next] = plan.controlPlane;
  return next === undefined ? { is: 'done' } : { is: 'control-plane', version: next };
}

/** The state after a step has been taken and has rolled out. */
export function afterStep(state: UpgradeState, step: NextStep): UpgradeState {
  const version = step.is === 'control-plane' ? step.version : state.controlPlane.version;
  const takes = (worker: WorkerState) => step.is === 'workers' && step.taking.includes(worker);
  return {
    ...state,
    controlPlane: { ...state.controlPlane, version, isProvisioning: false, isUpgrading: false },
    workers: state.workers.map((worker) => ({
      ...worker,
      isUpgrading: false,
      version: takes(worker) ? version : worker.version,
    })),
  };
}
