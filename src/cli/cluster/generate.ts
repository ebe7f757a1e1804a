import { yamlText } from '../../codegen/yaml-text.ts';
import { say } from './steps.ts';
import { objectsIn, readTemplate, type Template, type TemplateFlags, variablesIn } from './template.ts';

export interface GenerateFlags extends Omit<TemplateFlags, 'members' | 'workers'> {
  readonly namespace?: string;
  readonly targetNamespace?: string;
  readonly controlPlaneMachineCount?: number;
  readonly workerMachineCount?: number;
  readonly listVariables?: boolean;
}

/** `evenkeel cluster generate`. It asks no cluster. */
export async function generate(name: string, flags: GenerateFlags): Promise<void> {
  const { targetNamespace = 'default', controlPlaneMachineCount: members, workerMachineCount: workers } = flags;
  const template = await readTemplate(name, flags.namespace ?? targetNamespace, { ...flags, members, workers });
  if (flags.listVariables) printVariables(template);
  else process.stdout.write(yamlText(objectsIn(template)));
}

/** It shows no value but the template's own defaults, since variables hold credentials. */
function printVariables(template: Template): void {
  const lines = variablesIn(template).map(({ name, isRequired, default: fallback }) => {
    if (Object.hasOwn(template.values, name)) return ['Set:', name] as const;
    if (isRequired) return ['Required:', name] as const;
    return ['Optional:', fallback === undefined ? name : `${name} (default: ${fallback})`] as const;
  });
  if (lines.length === 0) say('The template has no variables.');
  for (const heading of ['Required:', 'Optional:', 'Set:']) {
    const names = lines.flatMap(([group, line]) => (group === heading ? line : []));
    if (names.length > 0) say(heading, names);
  }
}
