import { readFile } from 'node:fs/promises';
import { type Context, kind, parseManifests } from 'evenkeel';
import { Cluster } from 'evenkeel/cluster-api';
import { MemoryMachine } from 'evenkeel/memory-provider';
import { holds } from '../../src/cli/screen/branches.ts';
import { look, NAMESPACE, type View } from './look.ts';

const NEW_VERSION = 'v1.34.0';

/** Something that a user of Cluster API does. */
export interface Step {
  readonly title: string;
  /** Does it, and gives the test of whether it has had its effect. */
  begin(ctx: Context): Promise<(view: View) => boolean>;
}

export const STEPS: readonly Step[] = [
  {
    title: 'Create a cluster with three workers, from a class',
    async begin(ctx) {
      await applyFile(ctx, 'class.yaml');
      await applyFile(ctx, 'cluster.yaml');
      return isWhole;
    },
  },
  {
    title: 'Install an add-on',
    async begin(ctx) {
      await applyFile(ctx, 'add-on.yaml');
      return ({ resourceSets, addOns }) => holds(resourceSets[0], 'ResourcesApplied') && holds(addOns[0], 'Available');
    },
  },
  {
    title: 'Lose a Node, and have it replaced',
    async begin(ctx) {
      const [lost] = (await look(ctx)).machines;
      if (!lost) throw new Error('there is no Machine to lose');
      await ctx.patch(MemoryMachine, lost.spec.infrastructureRef.name, { spec: { nodeReady: 'Unknown' } }, NAMESPACE);
      return (view) => isWhole(view) && view.machines.every(({ metadata }) => metadata.uid !== lost.metadata.uid);
    },
  },
  {
    title: `Upgrade it to ${NEW_VERSION}, by changing one field`,
    async begin(ctx) {
      await ctx.patch(Cluster, 'demo', { spec: { topology: { version: NEW_VERSION } } }, NAMESPACE);
      return (view) =>
        isWhole(view) &&
        view.sets.length === 1 &&
        view.nodes.every(({ status }) => status?.nodeInfo?.kubeletVersion === NEW_VERSION);
    },
  },
  {
    title: 'Delete the cluster',
    async begin(ctx) {
      await ctx.delete(Cluster, 'demo', NAMESPACE);
      return ({ cluster, controlPlanes, machines }) => !cluster && controlPlanes.length + machines.length === 0;
    },
  },
];

async function applyFile(ctx: Context, file: string): Promise<void> {
  for (const object of parseManifests(await readFile(new URL(file, import.meta.url), 'utf8'), file)) {
    const metadata = { ...object.metadata, ...NAMESPACE };
    await ctx.apply(kind(object.apiVersion, object.kind), { ...object, metadata }, { owner: false });
  }
}

/** Whether the cluster is available, with all its workers and no others. */
function isWhole({ cluster, deployments: [workers], machines, nodes }: View): boolean {
  return (
    holds(cluster, 'Available') &&
    machines.every((machine) => holds(machine, 'Available')) &&
    [machines.length, nodes.length].every((count) => count === workers?.spec.replicas)
  );
}
