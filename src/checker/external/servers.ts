import { createApiServer } from '../../apiserver/api-server.ts';
import type { StandInChoice } from '../../apiserver/stand-ins/stand-ins.ts';
import type { CallWebhook } from '../../apiserver/webhooks/call-webhook.ts';
import type { Installable } from '../../manager/installing.ts';
import type { Clock } from '../../model/clock.ts';
import { install } from '../clusters/install.ts';
import type { Scheduler } from '../clusters/scheduler.ts';
import { SimulatedCluster } from '../clusters/simulated-cluster.ts';
import type { TrackedCluster, TrackingOptions } from '../clusters/tracked-cluster.ts';

/** What a trial wants of one cluster. */
export interface ClusterOrder extends TrackingOptions {
  readonly name: string;
  /** What it has before anyone acts: namespaces and CRDs. */
  readonly setup: readonly Installable[];
  readonly standIns: StandInChoice;
  readonly time: Clock & Scheduler;
  readonly callWebhook: CallWebhook;
  readonly warn: (message: string) => void;
}

/** Makes a fresh cluster for each trial. */
export type OpenCluster = (order: ClusterOrder) => Promise<{ cluster: TrackedCluster; close: () => unknown }>;

/** Clusters on the embedded server. Each is a copy of one that has the setup, so large CRDs are compiled only once. */
export function embeddedClusters(): OpenCluster {
  const originals = new Map<string, SimulatedCluster>();
  return ({ name, setup, time, ...options }) => {
    const id = JSON.stringify([name, setup.map(({ object }) => [object.kind, object.metadata.name])]);
    let original = originals.get(id);
    if (!original) {
      const clock = { now: () => time.now(), after: () => () => undefined };
      const { callWebhook, warn } = options;
      original = new SimulatedCluster(name, { clock, random: Math.random, callWebhook, warn }, createApiServer);
      for (const object of setup) install(original, object);
      originals.set(id, original);
    }
    const cluster = original.copy({
      ...options,
      clock: time,
      random: Math.random,
      after: (delay, callback, sort) =>
        sort === 'schedule' ? time.after(delay, callback) : time.soon(delay, callback),
    });
    return Promise.resolve({ cluster, close: () => cluster.server.close() });
  };
}
