import { join } from 'node:path';
import type { Instructions, Registration } from '../bootstrap/instructions.ts';
import type { Member } from '../bootstrap/kubeadm.ts';
import { readJson, writeJson } from '../host/json-file.ts';
import type { Command } from '../host/processes.ts';
import type { Lives } from './restarts.ts';

/** What a Machine's bootstrap data has been made into. It never changes. */
export interface Plan {
  readonly role: Instructions['role'];
  readonly version: string;
  readonly node: Registration;
  /** A worker has none. */
  readonly member?: Member | undefined;
  /** Only for a real worker. */
  readonly worker?: Command | undefined;
  readonly skipped: readonly string[];
}

/** How far a host has come. */
export interface Progress {
  /** The host's boot that `lives` are from. */
  readonly boot?: string;
  readonly lives?: Lives;
  /** Its etcd member votes. */
  readonly hasJoined?: boolean;
  readonly hasPublished?: boolean;
  readonly hasRegistered?: boolean;
}

export function readPlan(folder: string): Plan | undefined {
  return readJson(join(folder, 'plan.json'));
}

export function writePlan(folder: string, plan: Plan): Plan {
  writeJson(join(folder, 'plan.json'), plan);
  return plan;
}

export function readProgress(folder: string): Progress {
  return readJson(join(folder, 'progress.json')) ?? {};
}

export function noteProgress(folder: string, news: Progress): void {
  writeJson(join(folder, 'progress.json'), { ...readProgress(folder), ...news });
}
