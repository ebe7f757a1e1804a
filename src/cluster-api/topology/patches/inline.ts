// The operations of one inline patch, for one use of a template. It does no I/O.

import { parseYaml } from 'evenkeel';
import type { ClassPatch, PatchDefinition } from '../../api/cluster-class.ts';
import { type Fields, valueAt } from '../objects.ts';
import type { Operation } from './json-patch.ts';
import { selects, type TemplateUse } from './uses.ts';

/** Renders a Go template with variables. */
type Render = (text: string, variables: Fields) => string;

/** Splits a path such as `a.b[0].c`. Returns undefined if it has another form. */
export function variablePath(text: string): (string | number)[] | undefined {
  const segments = text.split('.').map((segment) => /^([^[\]]+)(?:\[(\d+)\])?$/.exec(segment));
  if (!segments.every((segment) => segment !== null)) return undefined;
  return segments.flatMap(([, name = '', index]) => (index === undefined ? [name] : [name, Number(index)]));
}

function valueOf(
  { value, valueFrom }: PatchDefinition['jsonPatches'][number],
  variables: Fields,
  render: Render,
): unknown {
  if (valueFrom?.template !== undefined) return parseYaml(render(valueFrom.template, variables), 'its output');
  if (valueFrom?.variable === undefined) return value ?? null;
  const found = valueAt(variables, variablePath(valueFrom.variable) ?? ['']);
  if (found === undefined)
    throw new Error(`the variable ${valueFrom.variable} is not set; set it, or give the patch an enabledIf`);
  return found;
}

export function operationsOf(
  { definitions = [], enabledIf }: ClassPatch,
  use: TemplateUse,
  variables: Fields,
  render: Render,
): Operation[] {
  const chosen = definitions.filter(({ selector }) => selects(selector, use));
  if (chosen.length === 0) return [];
  if (enabledIf !== undefined && parseYaml(render(enabledIf, variables), 'the output of enabledIf') !== true) return [];
  return chosen
    .flatMap(({ jsonPatches }) => jsonPatches)
    .map((each): Operation => {
      const { op, path } = each;
      return op === 'remove' ? { op, path } : { op, path, value: valueOf(each, variables, render) };
    });
}
