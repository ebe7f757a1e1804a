// What can be wrong with a class's patches.

import type { ClassPatch, ClusterClass, PatchDefinition } from '../../api/cluster-class.ts';
import type { TemplateReference } from '../../api/parts.ts';
import { eachOf, unless } from '../../api/validation.ts';
import { messageOf } from '../../core/common/error-message.ts';
import { parseTemplate } from '../../go-template/index.ts';
import { variablePath } from '../patches/inline.ts';
import { INLINE } from '../patches/patch-templates.ts';
import { matchesName } from '../patches/uses.ts';

const METADATA = String.raw`metadata(?:\.(?:labels|annotations)(?:\..+)?)?`;
const WORKER = String.raw`name|topologyName|class|version|replicas|${METADATA}|bootstrap(?:\.configRef(?:\.name)?)?|infrastructureRef(?:\.name)?`;
const BUILTIN = new RegExp(
  String.raw`^builtin(?:\.(?:${[
    String.raw`cluster(?:\.(?:name|namespace|uid|${METADATA}|topology(?:\.(?:version|class|classNamespace|classRef(?:\.name(?:space)?)?))?|network(?:\.(?:serviceDomain|(?:services|pods)(?:\[\d+\])?))?))?`,
    String.raw`controlPlane(?:\.(?:name|version|replicas|${METADATA}|machineTemplate(?:\.infrastructureRef(?:\.name)?)?))?`,
    String.raw`machine(?:Deployment|Pool)(?:\.(?:${WORKER}))?`,
  ].join('|')}))?$`,
);

function templateProblems(path: string, text: string | undefined): string[] {
  try {
    if (text !== undefined) parseTemplate(text, { sprig: true });
    return [];
  } catch (error) {
    return [`${path}: ${messageOf(error)}`];
  }
}

function selectorProblems(
  { apiVersion, kind, matchResources: match }: PatchDefinition['selector'],
  { spec }: ClusterClass,
): string[] {
  const has = (...holders: ({ readonly templateRef: TemplateReference } | undefined)[]) =>
    holders.some((holder) => holder?.templateRef.apiVersion === apiVersion && holder.templateRef.kind === kind);
  const noMatch = (field: string) => `.matchResources.${field} matches no ${kind} of ${apiVersion} in the class`;
  const lists = [
    ['machineDeploymentClass', spec.workers?.machineDeployments],
    ['machinePoolClass', spec.workers?.machinePools],
  ] as const;
  return [
    ...unless(
      match.infrastructureCluster || match.controlPlane || lists.some(([field]) => match[field]?.names?.length),
      '.matchResources selects nothing',
    ),
    ...unless(!match.infrastructureCluster || has(spec.infrastructure), noMatch('infrastructureCluster')),
    ...unless(
      !match.controlPlane || has(spec.controlPlane, spec.controlPlane.machineInfrastructure),
      noMatch('controlPlane'),
    ),
    ...lists.flatMap(([field, classes = []]) =>
      (match[field]?.names ?? []).flatMap((name) =>
        /^(?:\*[^*]*|[^*]*\*?)$/.test(name)
          ? unless(
              classes.some((each) => matchesName(name, each.class) && has(each.bootstrap, each.infrastructure)),
              noMatch(`${field}.names: ${name}`),
            )
          : `.matchResources.${field}.names: ${name} may have one *, at its start or its end`,
      ),
    ),
  ];
}

function operationProblems(
  { op, path, value, valueFrom }: PatchDefinition['jsonPatches'][number],
  { spec }: ClusterClass,
): string[] {
  const { variable, template } = valueFrom ?? {};
  const [name] = variable === undefined ? [] : (variablePath(variable) ?? ['']);
  const isKnown =
    name === 'builtin'
      ? BUILTIN.test(variable ?? '')
      : name === undefined || spec.variables?.some((each) => each.name === name);
  const indices = path.split('/').filter((segment) => /^-?\d+$/.test(segment));
  return [
    ...unless(path.startsWith('/spec'), '.path must start with /spec'),
    ...unless(
      indices.every((index) => op === 'add' && index === '0'),
      '.path may have no list index, but for 0 or - in an add',
    ),
    ...unless(
      op === 'remove' || [value, variable, template].filter((each) => each !== undefined).length === 1,
      ' needs exactly one of value, valueFrom.variable and valueFrom.template',
    ),
    ...unless(isKnown, `.valueFrom.variable: ${variable} is neither in spec.variables nor a builtin`),
    ...templateProblems('.valueFrom.template', template),
  ];
}

export function patchProblems(clusterClass: ClusterClass): string[] {
  const { patches = [] } = clusterClass.spec;
  const problemsOf = ({ name, enabledIf, definitions, external }: ClassPatch, index: number): string[] => [
    ...unless(
      name !== INLINE && patches.findIndex((other) => other.name === name) === index,
      `.name must be its own, and not "${INLINE}"`,
    ),
    ...unless((definitions === undefined) !== (external === undefined), ' needs either definitions or external'),
    ...unless(
      !external || (external.generatePatchesExtension ?? external.validateTopologyExtension),
      '.external needs generatePatchesExtension or validateTopologyExtension',
    ),
    ...templateProblems('.enabledIf', enabledIf),
    ...eachOf('.definitions', definitions, ({ selector, jsonPatches }) => [
      ...selectorProblems(selector, clusterClass).map((problem) => `.selector${problem}`),
      ...eachOf('.jsonPatches', jsonPatches, (operation) => operationProblems(operation, clusterClass)),
    ]),
  ];
  return eachOf('spec.patches', patches, problemsOf);
}
