// The patches and the validation that extensions provide.

import { type Context, TerminalError } from 'evenkeel';
import { z } from 'zod';
import type { ClassPatch } from '../../api/cluster-class.ts';
import { parseJson } from '../../api/schema.ts';
import type { Blueprint } from '../blueprint.ts';
import { definitionsOf } from '../cluster-variables.ts';
import type { Extensions } from '../extensions/extensions.ts';
import type { Fields, Template } from '../objects.ts';
import type { VariableValue } from '../variables/index.ts';
import { type Operation, withMergePatch, withOperations } from './json-patch.ts';
import type { TemplateUse } from './uses.ts';

export interface Asking {
  readonly ctx: Context;
  readonly extensions: Extensions;
  readonly blueprint: Blueprint;
  /** The part of `builtin` that every template sees. */
  readonly builtin: Fields;
}

const Answer = z.object({
  items: z
    .array(z.object({ uid: z.string(), patchType: z.enum(['JSONPatch', 'JSONMergePatch']), patch: z.string() }))
    .nullish(),
});
const Operations = z
  .array(z.looseObject({ op: z.enum(['add', 'replace', 'remove', 'move', 'copy', 'test']), path: z.string() }))
  .nullable();

/** An extension sees only the variables that it has declared. */
function requestFor({ blueprint, builtin }: Asking, patch: ClassPatch, uses: readonly TemplateUse[]) {
  const declared = new Set(definitionsOf(blueprint.class, patch.name).map(({ name }) => name));
  const variables = (values: readonly VariableValue[], builtins: Fields) => [
    ...values.filter(({ name }) => declared.has(name)),
    ...(Object.keys(builtins).length > 0 ? [{ name: 'builtin', value: builtins }] : []),
  ];
  const { namespace } = blueprint.cluster.metadata;
  return {
    variables: variables(blueprint.topology.variables ?? [], builtin),
    items: uses.map((use) => ({
      holderReference: { ...use.holder, namespace },
      object: use.template,
      variables: variables(use.overrides, use.builtin),
    })),
  };
}

export async function withExternalPatch(
  asking: Asking,
  patch: ClassPatch,
  uses: readonly TemplateUse[],
): Promise<readonly TemplateUse[]> {
  const { generatePatchesExtension: name, settings } = patch.external ?? {};
  if (name === undefined) return uses;
  const { variables, items } = requestFor(asking, patch, uses);
  const request = { variables, items: items.map((item, index) => ({ uid: String(index), ...item })) };
  // One run may ask with the names in use and then with new ones, and needs both answers.
  const asker = [patch.name, ...uses.flatMap(({ copyName }) => copyName ?? [])].join(' ');
  const question = { name, hook: 'GeneratePatches', request, settings, answer: Answer, asker };
  const answer = await asking.extensions.call(asking.ctx, asking.blueprint.cluster, question);
  const patched = [...uses];
  for (const { uid, patchType, patch: encoded } of answer?.items ?? []) {
    const use = /^\d+$/.test(uid) ? patched[Number(uid)] : undefined;
    const text = Buffer.from(encoded, 'base64').toString();
    const content = patchType === 'JSONPatch' ? parseJson(Operations, text) : parseJson(z.looseObject({}), text);
    if (!use || content === undefined)
      throw new TerminalError(
        `the extension ${name} has answered with a patch that is malformed, or is for no template`,
      );
    try {
      const template =
        patchType === 'JSONPatch'
          ? withOperations(use.template, (content ?? []) as Operation[])
          : (withMergePatch(use.template, content) as Template);
      patched[Number(uid)] = { ...use, template };
    } catch (cause) {
      throw new TerminalError(`the patch ${patch.name} fails for ${use.title}`, { cause });
    }
  }
  return patched;
}

/** Parks the key if the extension objects. */
export async function validateExternally(
  asking: Asking,
  patch: ClassPatch,
  uses: readonly TemplateUse[],
): Promise<void> {
  const { validateTopologyExtension: name, settings } = patch.external ?? {};
  if (name === undefined) return;
  const question = {
    name,
    hook: 'ValidateTopology',
    request: requestFor(asking, patch, uses),
    settings,
    answer: z.object({}),
    asker: patch.name,
  };
  await asking.extensions.call(asking.ctx, asking.blueprint.cluster, question);
}
