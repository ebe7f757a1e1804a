import type { Deployment } from '../../../kinds.ts';
import { jsonCopy } from '../../../model/json.ts';
import { yamlText } from '../../yaml-text.ts';
import { disruptionBudget, dropNamespaceFromArgs, partsOf } from '../workload.ts';
import { byFile, type Folder, kindOf, NOTICE } from './folder.ts';

const KUSTOMIZATION = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' };
const STARTER = `# This file is yours: "evenkeel manifests" writes it only if it is missing.
# The operator finds some of its objects by name, so do not set namePrefix or nameSuffix.
`;

/** An installation as a base, with an overlay for development and one for production. */
export function kustomizeFolder(manifests: readonly object[]): Folder {
  const objects = jsonCopy([...manifests]);
  const deployment = objects.find((object) => kindOf(object) === 'Deployment') as Deployment;
  const { container } = partsOf(deployment);
  dropNamespaceFromArgs(deployment);

  const parts = byFile(objects);
  const resources = parts.filter(([, held]) => held.length > 0).map(([name]) => name);
  const generated = (held: object[]): string | undefined =>
    held.length > 0 ? `# ${NOTICE}\n${yamlText(held)}` : undefined;
  const { name } = deployment.metadata;
  const overlay = (fields: object): string => STARTER + yamlText([{ ...KUSTOMIZATION, ...fields }]);
  const debug = { op: 'add', path: '/spec/template/spec/containers/0/args/-', value: '--log-level=debug' };
  const manager = { name: container.name, resources: container.resources };
  const patch = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { template: { spec: { containers: [manager] } } },
  };
  const target = { kind: 'Deployment', name };
  return {
    files: new Map([
      ['base/kustomization.yaml', generated([{ ...KUSTOMIZATION, resources }])],
      ...parts.map(([file, held]) => [`base/${file}`, generated(held)] as const),
    ]),
    starters: new Map([
      [
        'overlays/development/kustomization.yaml',
        overlay({
          resources: ['../../base'],
          replicas: [{ name, count: 1 }],
          patches: [{ target, path: 'log-level.yaml' }],
        }),
      ],
      ['overlays/development/log-level.yaml', yamlText([[debug]])],
      [
        'overlays/production/kustomization.yaml',
        overlay({
          resources: ['../../base', 'disruption-budget.yaml'],
          patches: [{ target, path: 'resources.yaml' }],
          replacements: [sameNamespace(name)],
        }),
      ],
      ['overlays/production/resources.yaml', yamlText([patch])],
      ['overlays/production/disruption-budget.yaml', yamlText([disruptionBudget(deployment)])],
    ]),
  };
}

/** Keeps the budget beside the Deployment when the base is generated again for another namespace. */
function sameNamespace(name: string): object {
  return {
    source: { kind: 'Deployment', name, fieldPath: 'metadata.namespace' },
    targets: [{ select: { kind: 'PodDisruptionBudget', name }, fieldPaths: ['metadata.namespace'] }],
  };
}
