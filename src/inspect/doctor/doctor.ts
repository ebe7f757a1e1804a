import { createHash } from 'node:crypto';
import { sleep, timestamp } from '../../model/clock.ts';
import { checkApiServices } from './checks/api-services.ts';
import type { Check, Round, Suspicion } from './checks/check.ts';
import { checkChildren } from './checks/children.ts';
import { checkDeletions } from './checks/deletions.ts';
import { checkEventFloods } from './checks/event-floods.ts';
import { Evidence } from './checks/evidence.ts';
import { webhookCheck } from './checks/failing-webhooks.ts';
import { gapsOf, suspicionsOf } from './checks/gaps.ts';
import { checkGenerations } from './checks/generations.ts';
import { checkLeases } from './checks/leases.ts';
import { checkOwners } from './checks/owners.ts';
import { checkRewrites } from './checks/rewrites.ts';
import { Inventory } from './observe/inventory.ts';
import type { Reader } from './observe/reader.ts';
import type { ClusterFinding, Report } from './report.ts';

export interface DoctorOptions {
  /** The server's URL, for the report. */
  readonly server: string;
  /** The default is the whole cluster. */
  readonly namespace?: string | undefined;
  /** How long to watch. It may be `Infinity`. */
  readonly duration: number;
  /** Ends the watch early, with a last report. */
  readonly signal: AbortSignal;
  /** Gets the report of each round. */
  readonly onReport?: (report: Report) => void;
}

const ROUND_INTERVAL = 10_000;
const LOOP_SPAN = 30_000;
/** However long the lists take, this share of the duration is left for watching. */
const LEAST_WATCHED = 0.8;
const MAX_OBJECTS = 1000;
const SECRETS = { what: 'secrets', reason: 'they are never read, since even their metadata can hold their data' };

/** Watches a cluster, and gives what it has found at the end. It throws only if the kinds cannot be discovered. */
export async function examine(reader: Reader, options: DoctorOptions): Promise<Report> {
  const { namespace = '', duration, signal, onReport } = options;
  const [inventory, evidence] = [new Inventory(reader, namespace), new Evidence(reader, namespace)];
  const checks = [
    checkRewrites,
    checkChildren,
    checkEventFloods,
    checkDeletions,
    checkGenerations,
    checkLeases,
    checkOwners,
    webhookCheck(),
    checkApiServices,
  ];
  const started = reader.clock.now();
  try {
    await inventory.refresh();
    const began = reader.now();
    const end = began + Math.max(LEAST_WATCHED * duration, duration - (reader.clock.now() - started));
    const loopSpan = Math.min(LOOP_SPAN, 0.75 * (end - began));
    for (;;) {
      const now = reader.now();
      const report = await look(
        { now, began, loopSpan, reader, inventory, evidence, limits: [SECRETS] },
        checks,
        options,
      );
      onReport?.(report);
      if (now >= end || signal.aborted) return report;
      await sleep(reader.clock, Math.max(0, Math.min(now + ROUND_INTERVAL, end) - reader.now()), signal);
      await inventory.refresh();
    }
  } finally {
    inventory.stop();
  }
}

async function look(round: Round, checks: readonly Check[], { server, namespace }: DoctorOptions): Promise<Report> {
  const { now, began, inventory, evidence, reader, limits } = round;
  evidence.beginRound();
  inventory.activity.forgetOld(now);
  const seen: Suspicion[] = [];
  for (const check of checks) seen.push(...(await check(round)));
  const gaps = gapsOf(round, seen);
  const all = [...seen, ...suspicionsOf(gaps, now)].toSorted(
    (a, b) => b.objects.length - a.objects.length || a.cause.localeCompare(b.cause),
  );
  const findings = all.filter(({ isDue }) => isDue).map(findingOf);
  const undecided = seen.filter(({ isDue }) => !isDue).map(findingOf);
  const followed = [...inventory.followers.values()].filter(({ currentSince }) => currentSince !== undefined);
  return {
    findings,
    undecided: undecided.map(({ finding, object, count }) => ({ finding, object, count })),
    complete: gaps.length === 0,
    unexamined: [...gaps.map(({ what, reason }) => ({ what, reason })), ...limits],
    server,
    namespace,
    at: timestamp(now),
    watchedSeconds: Math.round((now - began) / 1000),
    examined: { kinds: followed.length, objects: [...inventory.examined()].length },
    load: { ...reader.transport.load },
  };
}

function findingOf({ finding, cause, kind, objects, message, remedy, since }: Suspicion): ClusterFinding {
  return {
    finding,
    object: objects[0] ?? '',
    message,
    remedy,
    kind,
    count: objects.length,
    objects: objects.slice(0, MAX_OBJECTS),
    since: timestamp(since),
    id: createHash('sha256').update(cause).digest('hex').slice(0, 12),
  };
}
