import { type Context, type Controller, defineController, parseSelector, Waiting } from 'evenkeel';
import { Cluster } from '../../api/cluster.ts';
import { ANNOTATION } from '../../api/names.ts';
import { ClusterResourceSet, ClusterResourceSetBinding, type ResourceRecord } from '../../api/resource-set.ts';
import { timestamp } from '../../api/schema.ts';
import { workloadOf } from '../common/cluster-facts.ts';
import { hasAnnotation, isDeleting, referenceTo } from '../common/metadata.ts';
import type { Settings } from '../common/settings.ts';
import { CONTINUE } from '../common/steps.ts';
import { resourceSetProblems } from '../webhooks/problems.ts';
import { type AddOn, type AddOns, dueAddOns, type Strategy } from './add-ons.ts';
import { isAbout, type Outcome, type Problem, recordsOf, setEntry } from './binding.ts';
import { DELIVERY, install } from './install.ts';

/** Applies the sets to the Clusters. Its key is the Cluster, so that one which is slow or dead delays no other's add-ons. */
export function deliveryController({ labels }: Settings, addOns: AddOns): Controller {
  return defineController({
    name: DELIVERY,
    for: Cluster,
    labels,
    // Each request has its own timeout. A short timeout for the run would restart a large add-on before it could
    // finish.
    timeout: '24h',
    async reconcile(cluster, ctx) {
      const all = await ctx.list(ClusterResourceSet, {
        labels,
        select: (set) => (isActive(set) ? { owner: referenceTo(set), spec: set.spec } : undefined),
      });
      const sets = all.flatMap((set) =>
        set && parseSelector(set.spec.clusterSelector).matches(cluster.metadata.labels) ? set : [],
      );

      for (const { owner, spec } of sets) {
        const { name } = cluster.metadata;
        const wanted = await addOns.read(ctx, spec);
        if (wanted.some(({ is }) => is === 'wrong-type')) continue;
        const existing = await ctx.get(ClusterResourceSetBinding, name);
        // A move pauses the Cluster, and brings its binding later. Without that record, everything would be applied again.
        if (!existing && cluster.spec.paused) break;
        const empty = {
          metadata: { name, ownerReferences: [owner] },
          spec: { clusterName: name, bindings: [{ clusterResourceSetName: owner.name }] },
        };
        const before = existing ?? (await ctx.create(ClusterResourceSetBinding, empty, { owner: false }));
        const earlier = recordsOf(before, owner.name);
        const outcome = await deliver(ctx, cluster, { wanted, strategy: spec.strategy, earlier });
        // Read the binding again. Applying may have taken minutes, and a conflict here would lose the record of what
        // was applied.
        const binding = await ctx.need(ClusterResourceSetBinding, name);
        await ctx.update(ClusterResourceSetBinding, binding, (draft) => setEntry(draft, owner, outcome));
      }
    },
  });
}

function isActive(set: ClusterResourceSet): boolean {
  return !isDeleting(set) && !hasAnnotation(set, ANNOTATION.paused) && resourceSetProblems(set).length === 0;
}

/** Applies those of one set's add-ons that are due. */
async function deliver(
  ctx: Context,
  cluster: Cluster,
  { wanted, strategy, earlier }: { wanted: readonly AddOn[]; strategy: Strategy; earlier: readonly ResourceRecord[] },
): Promise<Outcome> {
  const due = dueAddOns(wanted, earlier, strategy);
  if (due.length === 0) return { records: earlier, problem: undefined };
  const workload = workloadOf(ctx, cluster.metadata.name);
  const down = cluster.status?.initialization?.infrastructureProvisioned
    ? (await workload.health()).message
    : 'waiting for the infrastructure';
  if (down !== undefined) {
    await ctx.step(CONTINUE, () => Promise.reject(new Waiting(down, 'cluster')));
    return { records: earlier, problem: { reason: 'InternalError', message: down } };
  }

  const records = [...earlier];
  let problem: Problem | undefined;
  for (const addOn of due) {
    const { source, hash } = addOn;
    let applied = addOn.problem === undefined;
    // The error is shown in the binding, since a step can set conditions only on the reconciled Cluster.
    const explain = (error: Error): undefined => {
      problem ??= { reason: 'NotApplied', message: `${addOn.title}: ${error.message}` };
    };
    for (const object of addOn.objects) {
      const isInstalled = await ctx.step({ ...CONTINUE, explain }, () =>
        install(workload, object, strategy).then(() => true),
      );
      applied &&= isInstalled === true;
    }
    const before = earlier.find((record) => isAbout(record, source));
    // A retry that fails again changes nothing, not even the time.
    if (before?.hash === hash && before.applied === applied) continue;
    const index = records.findIndex((record) => isAbout(record, source));
    const { kind, name } = source;
    records[index < 0 ? records.length : index] = { kind, name, hash, applied, lastAppliedTime: timestamp(ctx.now()) };
  }
  return { records, problem };
}
