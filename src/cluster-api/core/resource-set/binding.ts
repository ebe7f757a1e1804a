// Reading and editing a ClusterResourceSetBinding.

import { defineIndex, type Draft, type Frozen, type OwnerReference } from 'evenkeel';
import { z } from 'zod';
import { OWN_ANNOTATION } from '../../api/names.ts';
import { ClusterResourceSetBinding, type ResourceRecord } from '../../api/resource-set.ts';
import { parseJson } from '../../api/schema.ts';
import { addOwner } from '../common/metadata.ts';

const problem = z.object({ reason: z.enum(['NotApplied', 'InternalError']), message: z.string() });
/** Why a set is not applied to a Cluster. The binding's schema has no place for that, so it is in an annotation. */
export type Problem = z.infer<typeof problem>;

type Binding = Pick<ClusterResourceSetBinding, 'spec'> & {
  readonly metadata: Pick<ClusterResourceSetBinding['metadata'], 'annotations'>;
};

export const bySet = defineIndex(ClusterResourceSetBinding, setsIn);

export function setsIn({ spec }: Binding): string[] {
  return spec.bindings?.map(({ clusterResourceSetName }) => clusterResourceSetName) ?? [];
}

export function recordsOf(binding: Binding | undefined, set: string): readonly ResourceRecord[] {
  return binding?.spec.bindings?.find((entry) => entry.clusterResourceSetName === set)?.resources ?? [];
}

export function isAbout(record: ResourceRecord, source: Pick<ResourceRecord, 'kind' | 'name'>): boolean {
  return record.kind === source.kind && record.name === source.name;
}

/** A damaged annotation counts as empty. The next run that meets a problem writes it anew. */
export function problemsOf({ metadata }: Binding): Map<string, Problem> {
  const problems = parseJson(z.record(z.string(), problem), metadata.annotations?.[OWN_ANNOTATION.addOnProblems]);
  return new Map(Object.entries(problems ?? {}));
}

function setProblem(draft: Draft<ClusterResourceSetBinding>, set: string, found: Problem | undefined): void {
  const problems = problemsOf(draft);
  if (found) problems.set(set, found);
  else problems.delete(set);
  if (problems.size > 0)
    (draft.metadata.annotations ??= {})[OWN_ANNOTATION.addOnProblems] = JSON.stringify(Object.fromEntries(problems));
  else delete draft.metadata.annotations?.[OWN_ANNOTATION.addOnProblems];
}

/** What a binding records of one set. */
export interface Outcome {
  readonly records: readonly ResourceRecord[];
  readonly problem: Problem | undefined;
}

export function setEntry(draft: Draft<ClusterResourceSetBinding>, set: Frozen<OwnerReference>, outcome: Outcome): void {
  const entries = (draft.spec.bindings ??= []);
  const index = setsIn(draft).indexOf(set.name);
  const resources = outcome.records.length > 0 ? [...outcome.records] : undefined;
  entries[index < 0 ? entries.length : index] = { clusterResourceSetName: set.name, resources };
  addOwner(draft, set);
  setProblem(draft, set.name, outcome.problem);
}

export function removeEntry(draft: Draft<ClusterResourceSetBinding>, set: string): void {
  const { metadata, spec } = draft;
  spec.bindings = spec.bindings?.filter((entry) => entry.clusterResourceSetName !== set);
  metadata.ownerReferences = metadata.ownerReferences?.filter(
    ({ kind, name }) => kind !== 'ClusterResourceSet' || name !== set,
  );
  setProblem(draft, set, undefined);
}
