import type { AppliedFields } from '../../cache/applied-fields.ts';
import type { Cluster } from '../../cache/cluster.ts';
import { titleOf } from '../../engine/report/findings.ts';
import { isRecord, member } from '../../model/json.ts';
import type { Leftover } from './finding-set.ts';

const MAX_NAMED = 3;

/**
 * Finds fields that only a removed or renamed controller owns, in cached objects that a current controller applies.
 * Server-side apply never prunes another manager's fields, so they stay. Returns one finding for each former controller
 * and kind.
 */
export function abandonedFields(cluster: Cluster, current: readonly string[], former: readonly string[]): Leftover[] {
  // Objects of the same shape share their `applied`, so each shape is compared once.
  const byShape = new Map<AppliedFields, [manager: string, paths: string[]][]>();
  const found = new Map<string, Leftover>();
  for (const informer of former.length > 0 ? cluster.informers : []) {
    for (const [, { object, applied }] of informer.allCached()) {
      if (!applied || applied.size < 2) continue;
      const abandoned = byShape.get(applied) ?? abandonedIn(applied, current, former);
      byShape.set(applied, abandoned);
      for (const [manager, paths] of abandoned) {
        const identity = { controller: controllerOf(manager), kind: object.kind };
        const id = `${identity.controller} ${identity.kind}`;
        if (found.has(id)) continue;
        const more = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : '';
        found.set(id, {
          identity,
          message: `the controller ${identity.controller} of an earlier release still owns fields that this release neither sets nor can remove, such as ${paths.slice(0, MAX_NAMED).join(', ')}${more} of ${titleOf({ kind: object.kind, ...object.metadata })}`,
          remedy: `give the controller its earlier name again; or, for each such object, apply nothing but its name with kubectl apply --server-side --field-manager=${manager}`,
        });
      }
    }
  }
  return [...found.values()];
}

/** Extracts the controller from a field manager's name, which is `CONTROLLER` or `CONTROLLER/KIND/NAMESPACE/NAME`. */
function controllerOf(manager: string): string {
  return manager.split('/')[0] ?? '';
}

function abandonedIn(
  applied: AppliedFields,
  current: readonly string[],
  former: readonly string[],
): [string, string[]][] {
  const isFormer = ([manager]: [string, unknown]): boolean => former.includes(controllerOf(manager));
  if (![...applied.keys()].some((manager) => current.includes(controllerOf(manager)))) return [];
  const others = [...applied].filter((entry) => !isFormer(entry)).map(([, fields]) => fields);
  return [...applied]
    .filter(isFormer)
    .map(([manager, fields]): [string, string[]] => [manager, ownedAlone(fields, others, '')])
    .filter(([, paths]) => paths.length > 0);
}

function ownedAlone(fields: unknown, others: readonly unknown[], path: string): string[] {
  // A bare `f:` stands for fields that were applied at another version, which cannot be compared.
  const parts = Object.entries(isRecord(fields) ? fields : {}).filter(([part]) => part !== '.' && part !== 'f:');
  return parts.flatMap(([part, inner]) => {
    // Only a named field is shown, since the key of a list's item holds values.
    const at = part.startsWith('f:') ? `${path}${path && '.'}${part.slice(2)}` : `${path}[]`;
    const shared = others.map((other) => member(other, part)).filter((other) => other !== undefined);
    return shared.length === 0 ? [at] : ownedAlone(inner, shared, at);
  });
}
