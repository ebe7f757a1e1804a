// Applies a class's patches, in order, to every use of its templates.

import { TerminalError } from 'evenkeel';
import { BYTES_PER_STEP, parseTemplate, type Template as GoTemplate } from '../../go-template/index.ts';
import { definitionsOf } from '../cluster-variables.ts';
import type { Fields } from '../objects.ts';
import { type Asking, withExternalPatch } from './external.ts';
import { operationsOf } from './inline.ts';
import { sizeOf, withOperations } from './json-patch.ts';
import type { TemplateUse } from './uses.ts';

/** Where a class's own variables are said to come from. */
export const INLINE = 'inline';

/** The steps that all of a Cluster's inline patches may take together, and what each use of a template adds to that. */
const STEPS = 1_000_000;
const STEPS_FOR_EACH_USE = 1000;

/** Counts the work of a Cluster's patches, since they run on the thread that serves all other Clusters. */
class Work {
  readonly #parsed = new Map<string, GoTemplate>();
  readonly #limit: number;
  #spent = 0;

  constructor(uses: number) {
    this.#limit = STEPS + uses * STEPS_FOR_EACH_USE;
  }

  spend(steps: number): void {
    this.#spent += steps;
    if (this.#spent > this.#limit)
      throw new Error(`the patches take more than ${this.#limit} steps together; make them do less`);
  }

  render(text: string, variables: Fields, size: number): string {
    const template = this.#parsed.get(text) ?? parseTemplate(text, { sprig: true });
    this.#parsed.set(text, template);
    const output = template.render(variables, (steps) => this.spend(steps + size / BYTES_PER_STEP));
    // Parsing it as YAML costs about as much as a step for each word.
    this.spend(output.length / 4);
    return output;
  }
}

/** Returns the uses with their patched templates. It throws, and names the patch, if one fails. */
export async function patchTemplates(asking: Asking, given: readonly TemplateUse[]): Promise<readonly TemplateUse[]> {
  const { class: clusterClass, topology } = asking.blueprint;
  const { patches = [] } = clusterClass.spec;
  const declared = new Set(definitionsOf(clusterClass, INLINE).map(({ name }) => name));
  const variables = given.map(({ overrides, builtin }): Fields => {
    const values = [...(topology.variables ?? []), ...overrides].filter(({ name }) => declared.has(name));
    return {
      ...Object.fromEntries(values.map(({ name, value }) => [name, value])),
      builtin: { ...asking.builtin, ...builtin },
    };
  });
  const [work, sizes] = [new Work(given.length), variables.map(sizeOf)];

  let uses = given;
  for (const patch of patches) {
    const withInline = (use: TemplateUse, index: number): TemplateUse => {
      try {
        work.spend((patch.definitions?.length ?? 0) / 10);
        const operations = operationsOf(patch, use, variables[index] ?? {}, (text, values) =>
          work.render(text, values, sizes[index] ?? 0),
        );
        if (operations.length === 0) return use;
        const template = withOperations(use.template, operations);
        work.spend(operations.length + (sizeOf(use.template) + sizeOf(operations)) / BYTES_PER_STEP);
        return { ...use, template };
      } catch (cause) {
        throw new TerminalError(`the patch ${patch.name} fails for ${use.title}`, { cause });
      }
    };
    uses = patch.external ? await withExternalPatch(asking, patch, uses) : uses.map(withInline);
  }
  return uses;
}
