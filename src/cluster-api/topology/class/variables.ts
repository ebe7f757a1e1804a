// Collects a class's variables: its own, and those that its external patches declare.

import { isDeepStrictEqual } from 'node:util';
import { type Context, TerminalError } from 'evenkeel';
import { z } from 'zod';
import { type ClassVariable, classVariable, type ClusterClass } from '../../api/cluster-class.ts';
import type { Extensions } from '../extensions/extensions.ts';
import { unlessEmpty } from '../objects.ts';
import { INLINE } from '../patches/patch-templates.ts';
import { definitionProblems } from '../variables/index.ts';

export type ClassVariables = NonNullable<NonNullable<ClusterClass['status']>['variables']>;

const Answer = z.object({ variables: z.array(classVariable.partial({ required: true })).nullish() });

/** A value without the fields that are false, which say the same as absent ones. */
function withoutFalse(value: unknown): unknown {
  return JSON.parse(
    JSON.stringify(value, (key, each: unknown) =>
      each === false && !['default', 'example'].includes(key) && !/^\d+$/.test(key) ? undefined : each,
    ),
  );
}

/** The value for `status.variables`. It throws if a definition is invalid. */
export async function variablesOf(
  ctx: Context,
  extensions: Extensions,
  clusterClass: ClusterClass,
): Promise<ClassVariables> {
  const sources = new Map<string, readonly (Omit<ClassVariable, 'required'> & { required?: boolean | undefined })[]>([
    [INLINE, clusterClass.spec.variables ?? []],
  ]);
  for (const { name: asker, external: { discoverVariablesExtension: name, settings } = {} } of clusterClass.spec
    .patches ?? []) {
    if (name === undefined) continue;
    const answer = await extensions.call(ctx, clusterClass, {
      name,
      hook: 'DiscoverVariables',
      request: {},
      settings,
      answer: Answer,
      asker,
    });
    sources.set(asker, answer?.variables ?? []);
  }

  const byName = new Map<string, ClassVariables[number]['definitions'][number][]>();
  for (const [from, variables] of sources) {
    const problems = await definitionProblems(
      variables,
      from === INLINE ? 'spec.variables' : `the variables of the patch ${from}`,
    );
    if (problems.length > 0) throw new TerminalError(problems.join('; '));
    for (const { name, required = false, schema, deprecatedV1Beta1Metadata } of variables) {
      const definition = {
        from,
        required,
        schema,
        ...unlessEmpty({ deprecatedV1Beta1Metadata: unlessEmpty(deprecatedV1Beta1Metadata) }),
      };
      byName.set(name, [...(byName.get(name) ?? []), definition]);
    }
  }
  return [...byName]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, definitions]) => {
      const [first, ...others] = definitions.map(({ from: _, ...rest }) => withoutFalse(rest));
      return { name, definitionsConflict: others.some((other) => !isDeepStrictEqual(first, other)), definitions };
    });
}

export function conflictsOf(variables: ClassVariables): string | undefined {
  const conflicts = variables.filter(({ definitionsConflict }) => definitionsConflict);
  const named = conflicts.map(
    ({ name, definitions }) =>
      `${name} is defined in different ways by ${definitions.map(({ from }) => from).join(' and ')}`,
  );
  return named.join('; ') || undefined;
}
