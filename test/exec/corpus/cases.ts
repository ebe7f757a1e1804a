import { join } from 'node:path';
import type { CheckFindingType } from '../../../src/checker/problem.ts';
import type { World } from '../../../src/checker/world.ts';
import { kind } from '../../../src/model/kind.ts';
import type { Language } from './programs.ts';

/** A faulty controller, which a check must catch, and its fixed twin, which it must pass. */
export interface Case {
  readonly name: string;
  readonly language: Language;
  /** The sort of fault. The first three are those that Sieve looks for. */
  readonly pattern:
    | 'intermediate state'
    | 'stale state'
    | 'unobserved state'
    | 'lost reply'
    | 'swallowed error'
    | 'unwatched child'
    | 'hot loop'
    | 'unfinished deletion';
  readonly finding: CheckFindingType;
  /** The CRD, any webhook configuration, and the sample object. */
  readonly files: readonly string[];
  readonly steps?: readonly ((world: World) => void)[];
}

const Widget = kind('corpus.example.com/v1', 'Widget');
const manifests = (...names: string[]) => names.map((name) => join(import.meta.dirname, 'manifests', `${name}.yaml`));
const files = manifests('widgets', 'widget');
const resize = (size: number) => (world: World) => void world.patch(Widget, 'sample', { spec: { size } });

const go = { language: 'controller-runtime', files } as const;
const python = { language: 'kopf', files } as const;
const rust = { language: 'kube-rs', files } as const;

/** Each fault is explained in its program's source, at its name. */
export const CASES: readonly Case[] = [
  { ...go, name: 'intermediate-state', pattern: 'intermediate state', finding: 'diverged' },
  { ...go, name: 'stale-state', pattern: 'stale state', finding: 'diverged' },
  { ...go, name: 'unobserved-state', pattern: 'unobserved state', finding: 'diverged', steps: [resize(2), resize(1)] },
  { ...go, name: 'duplicate-child', pattern: 'lost reply', finding: 'diverged' },
  { ...go, name: 'swallowed-conflict', pattern: 'swallowed error', finding: 'stall' },
  // It has a defaulting and a conversion webhook.
  {
    ...go,
    name: 'swallowed-error',
    pattern: 'swallowed error',
    finding: 'stall',
    files: manifests('webhooks', 'old-widget'),
  },
  // It elects a leader and records Events.
  { ...go, name: 'unwatched-child', pattern: 'unwatched child', finding: 'stall' },
  // Its twin has a heartbeat.
  { ...go, name: 'status-timestamp', pattern: 'hot loop', finding: 'spin' },
  // Its twin polls.
  { ...go, name: 'hot-requeue', pattern: 'hot loop', finding: 'spin' },

  { ...python, name: 'no-child-handler', pattern: 'unwatched child', finding: 'stall' },
  { ...python, name: 'unretried-event', pattern: 'swallowed error', finding: 'stall' },
  { ...python, name: 'create-twice', pattern: 'intermediate state', finding: 'diverged' },
  { ...python, name: 'stuck-finalizer', pattern: 'unfinished deletion', finding: 'stall' },

  { ...rust, name: 'leaked-child', pattern: 'unfinished deletion', finding: 'leak' },
  { ...rust, name: 'no-retry', pattern: 'swallowed error', finding: 'stall' },
  { ...rust, name: 'map-order', pattern: 'hot loop', finding: 'spin' },
];
