import { Machine, MachineHealthCheck } from 'evenkeel/cluster-api';
import { onTestFinished, vi } from 'vitest';
import { Events } from '../../../src/engine/report/events.ts';
import { named, rig } from './rig.ts';

export const WEB = { labels: { app: 'web' } };
export const notReadyFor = (timeoutSeconds: number) => ({
  unhealthyNodeConditions: [{ type: 'Ready', status: 'False', timeoutSeconds }],
});

/** A rig with Machines that have no owner to replace them, and the means to check them. */
export async function checked(...names: string[]) {
  // A simulated cluster lists no Events.
  const sent = vi.spyOn(Events.prototype, 'record');
  onTestFinished(() => sent.mockRestore());
  const r = await rig();
  for (const name of names) await r.machine(name, {}, WEB);
  return {
    ...r,
    /** By default, a Node fails as soon as it is not Ready. */
    check: (spec = {}, name = 'check') =>
      r.apply(MachineHealthCheck, {
        ...named(name),
        spec: { clusterName: 'demo', selector: { matchLabels: WEB.labels }, checks: notReadyFor(0), ...spec },
      }),
    checkStatus: async () => (await r.get(MachineHealthCheck, 'check')).status,
    verdict: (name) => r.says(Machine, name, 'HealthCheckSucceeded'),
    events: () => [...new Set(sent.mock.calls.map(([, { type = 'Normal', reason }]) => `${type} ${reason}`))],
  };
}
