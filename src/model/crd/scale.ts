import { checkOptions } from '../options.ts';
import { dotted, fieldAt } from './paths.ts';
import { refuse } from './refusal.ts';
import type { CrdSchema, ScalePaths } from './types.ts';

export function scaleSubresource(root: CrdSchema, scale: ScalePaths): ScalePaths {
  checkOptions('scale', scale, ['specReplicasPath', 'statusReplicasPath', 'labelSelectorPath']);
  const checked = (key: keyof ScalePaths, type: CrdSchema['type'], ...parents: string[]): string => {
    const field = fieldAt(root, scale[key], `scale.${key}`);
    const path = dotted(scale[key] ?? '');
    if (!parents.some((parent) => path.startsWith(`${parent}.`)) || /[[\\]/.test(path) || field?.type !== type) {
      refuse(`scale.${key}`, `cannot be ${path}`, `name a field of type ${type} under ${parents.join(' or ')}`);
    }
    return path;
  };
  return {
    specReplicasPath: checked('specReplicasPath', 'integer', '.spec'),
    statusReplicasPath: checked('statusReplicasPath', 'integer', '.status'),
    labelSelectorPath:
      scale.labelSelectorPath === undefined ? undefined : checked('labelSelectorPath', 'string', '.spec', '.status'),
  };
}
