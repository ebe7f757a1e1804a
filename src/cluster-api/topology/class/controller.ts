// Lists a ClusterClass's variables in its status, and makes it an owner of its templates.

import {
  type Context,
  type Controller,
  defineController,
  kind,
  type KubeObject,
  selectNothing,
  Waiting,
} from 'evenkeel';
import { ClusterClass } from '../../api/cluster-class.ts';
import { conditionFalse, conditionTrue, setConditions } from '../../core/common/conditions.ts';
import { addOwner, groupOf, referenceTo } from '../../core/common/metadata.ts';
import { isPaused } from '../../core/common/preconditions.ts';
import type { Settings } from '../../core/common/settings.ts';
import { resolveKind } from '../../core/contract/resolve.ts';
import { templateReferencesOf } from '../blueprint.ts';
import { CALLING } from '../extensions/calls.ts';
import type { Extensions } from '../extensions/extensions.ts';
import { conflictsOf, variablesOf } from './variables.ts';

export function classController({ labels }: Settings, extensions: Extensions): Controller {
  return defineController({
    name: 'cluster-class',
    for: ClusterClass,
    labels,
    optional: true,
    async reconcile(clusterClass, ctx) {
      if (isPaused(ctx, clusterClass)) return;
      const observedGeneration = clusterClass.metadata.generation;
      const carryOn = { successReason: false, continueOnError: true } as const;
      const explain = (error: unknown) => {
        if (error instanceof Waiting && error.reason === CALLING) return undefined;
        ctx.report({ observedGeneration });
        return {};
      };
      await ctx.step(
        { ...carryOn, condition: 'VariablesReady', reason: 'VariableDiscoveryFailed', explain },
        async () => {
          const variables = await variablesOf(ctx, extensions, clusterClass);
          const conflicts = conflictsOf(variables);
          ctx.report({ observedGeneration, variables: variables.length > 0 ? variables : null });
          setConditions(ctx, {
            VariablesReady: conflicts
              ? conditionFalse('VariableDiscoveryFailed', conflicts)
              : conditionTrue('VariablesReady'),
          });
        },
      );
      const unknown = () => ({ status: 'Unknown', reason: 'InternalError' }) as const;
      await ctx.step({ ...carryOn, condition: 'RefVersionsUpToDate', explain: unknown }, () =>
        adoptTemplates(ctx, clusterClass),
      );
    },
  });
}

/** So they are moved and deleted with the class. */
async function adoptTemplates(ctx: Context, clusterClass: ClusterClass): Promise<void> {
  const outdated = new Set<string>();
  for (const ref of templateReferencesOf(clusterClass)) {
    const template = await ctx.need(kind(ref.apiVersion, ref.kind), ref.name);
    await ctx.update<KubeObject, unknown>(template, template, (draft) => addOwner(draft, referenceTo(clusterClass)), {
      select: selectNothing,
    });
    const newest = (await resolveKind(ctx, { apiGroup: groupOf(ref), kind: ref.kind })).kind.apiVersion;
    if (newest !== ref.apiVersion)
      outdated.add(`${ref.kind} ${ref.name} is named at ${ref.apiVersion}, and is served at ${newest}`);
  }
  const RefVersionsUpToDate =
    outdated.size > 0
      ? conditionFalse('RefVersionsNotUpToDate', [...outdated].join('; '))
      : conditionTrue('RefVersionsUpToDate');
  setConditions(ctx, { RefVersionsUpToDate });
}
