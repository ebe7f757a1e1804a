import { join } from 'node:path';
import type { Instructions, Registration } from '../bootstrap/instructions.ts';
import type { Member } from '../bootstrap/kubeadm.ts';
import { readJson, writeJson } from '../host/json-file.ts';
import type { Command } from '../host/processes.ts';
import type { Lives } from './restarts.ts';

/** The result of processing a Machine's bootstrap data. It is stored in plan.json, and never changes. */
export interface Plan {
  readonly role: Instructions['role'];
  readonly version: string;
  readonly node: Registration;
  /** Undefined for a worker. */
  readonly member?: Member | undefined;
  /** Only for a real worker. */
  readonly worker?: Command | undefined;
  readonly skipped: readonly string[];
}

/** The steps that a host has completed. They are stored in progress.json. */
export interface Progress {
  /** The boot during which `lives` were recorded. */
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
