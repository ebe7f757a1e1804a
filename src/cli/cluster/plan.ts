import type { MachineFate } from '../../cluster-api/clusterctl/plan/machines.ts';
import { type ClusterPlan, planChange } from '../../cluster-api/clusterctl/plan/plan.ts';
import { messageOf } from '../../model/errors.ts';
import { readManifests } from '../manifests/read.ts';
import { type ClusterAddress, DirectClient } from './api-client.ts';
import { withPlanning } from './planning.ts';
import { say, some } from './steps.ts';

export interface PlanFlags extends ClusterAddress {
  readonly filename: readonly string[];
  readonly namespace?: string;
  readonly fieldManager?: string;
  readonly json?: boolean;
  readonly timeout?: number;
}

const HEADINGS: Record<MachineFate['is'], string> = {
  replaced: 'Machines that are replaced',
  deleted: 'Machines that are deleted',
  outdated: 'Machines that become outdated, and are not replaced until you delete them or unpause their owner',
  uncertain: 'Machines that their provider may replace',
};

/** `evenkeel cluster plan`. */
export async function plan(flags: PlanFlags): Promise<void> {
  const documents = await readManifests(flags.filename, process.stdin);
  const namespace = flags.namespace ?? (await DirectClient.use(flags, async (client) => client.namespace));
  const objects = documents.map(({ object }) => ({ ...object, metadata: { namespace, ...object.metadata } }));
  const found = await withPlanning(flags, (planning) => planChange(planning, objects, flags.fieldManager ?? 'kubectl'));

  const clusters = found.map(({ problem, ...rest }) => ({
    ...rest,
    problem: problem === undefined ? undefined : messageOf(problem),
  }));
  if (flags.json) process.stdout.write(`${JSON.stringify({ clusters })}\n`);
  else if (clusters.length === 0) say('No Cluster with a topology uses these objects.');
  else clusters.forEach(print);
  const failing = clusters.flatMap(({ namespace, name, problem }) => (problem ? `${namespace}/${name}` : []));
  if (failing.length > 0) throw new Error(`the change would fail for ${some(failing)}`);
}

function print({
  namespace,
  name,
  objects,
  machines,
  upgrade,
  waiting,
  skipped,
  problem,
}: ClusterPlan & { problem: string | undefined }): void {
  const title = `Cluster ${namespace}/${name}`;
  if (skipped === 'deleting') return say(`${title} is being deleted: no change.`);
  if (skipped) return say(`${title} is paused: no change until it is resumed.`);
  if (problem) return say(`${title} would stop, with nothing changed:`, [problem]);
  const lines = [
    ...(upgrade.controlPlane.length > 0
      ? [`upgrade the control plane to ${upgrade.controlPlane.join(', then ')}`]
      : []),
    ...(upgrade.workers.length > 0 ? [`upgrade the workers to ${upgrade.workers.join(', then ')}`] : []),
    ...objects.map(
      ({ action, kind, name, fields }) => `${action} ${kind} ${name}${fields.length > 0 ? `: ${some(fields)}` : ''}`,
    ),
    ...waiting.map((entry) => `leave ${entry} as it is, since it waits for a version`),
  ];
  if (lines.length + machines.length === 0) return say(`${title}: no change.`);
  say(`${title}:`, lines);
  if (machines.length === 0) say('  No Machine is replaced.');
  for (const [fate, heading] of Object.entries(HEADINGS)) {
    const named = machines
      .filter(({ is }) => is === fate)
      .map(({ name, reasons }) => `  ${name}: ${reasons.join('; ')}`);
    if (named.length > 0) say(`  ${heading}:`, named);
  }
}
