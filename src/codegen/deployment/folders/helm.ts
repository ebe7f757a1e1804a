import type { ConfigMap, Deployment, RoleBinding } from '../../../kinds.ts';
import { jsonCopy } from '../../../model/json.ts';
import type { KubeObject } from '../../../model/object.ts';
import { yamlText } from '../../yaml-text.ts';
import { CONFIG_ANNOTATION, CONFIG_FILE } from '../components.ts';
import { disruptionBudget, partsOf } from '../workload.ts';
import { byFile, type Folder, NOTICE } from './folder.ts';
import { HelmTemplate } from './helm-template.ts';
import { valuesSchemaText, valuesText } from './helm-values.ts';

const IMAGE =
  'print .Values.image.repository (and .Values.image.tag (print ":" .Values.image.tag)) ' +
  '(and .Values.image.digest (print "@" .Values.image.digest)) | quote';
/** Helm would delete `<no value>` from the text, so that is escaped. */
const CONFIG = String.raw`.Values.config | quote | replace "<no value>" "\\x3cno value>"`;
const CONDITIONS = new Map([
  ['crds.yaml', '.Values.crds.enabled'],
  ['disruption-budget.yaml', '.Values.podDisruptionBudget.enabled'],
]);

/** An installation as a Helm chart. `manifestsIn` gives its objects for a namespace that exists. */
export function helmChart(manifestsIn: (namespace: string) => readonly object[]): Folder {
  const template = new HelmTemplate();
  const objects = jsonCopy([...manifestsIn(template.namespace)]) as KubeObject[];
  const all = (...kinds: string[]): KubeObject[] => objects.filter(({ kind }) => kinds.includes(kind));
  const [deployment] = all('Deployment') as [Deployment];
  const [configMap] = all('ConfigMap') as ConfigMap[];
  const { image = '', resources } = partsOf(deployment).container;
  const defaults = { image, resources, replicas: deployment.spec?.replicas, config: configMap?.data?.[CONFIG_FILE] };
  const budget = jsonCopy(disruptionBudget(deployment));

  takeValues(deployment, template);
  if (configMap) configMap.data = { [CONFIG_FILE]: template.value(CONFIG) };
  // CRDs are templates, because Helm never upgrades those in `crds/`.
  const keep = '(and .Values.crds.keep (dict "helm.sh/resource-policy" "keep"))';
  for (const { metadata } of all('CustomResourceDefinition'))
    Object.assign(metadata, { annotations: template.optional(keep) });
  for (const { metadata } of all('ServiceAccount'))
    Object.assign(metadata, { annotations: template.optional('.Values.serviceAccount.annotations') });
  // The release's namespace may turn out to be a watched one, which has a Role of the usual name.
  for (const { metadata, roleRef } of all('Role', 'RoleBinding') as Partial<RoleBinding>[]) {
    if (metadata?.namespace !== template.namespace) continue;
    metadata.name += ':runtime';
    if (roleRef) roleRef.name = metadata.name;
  }

  const templates = [...byFile(objects), ['disruption-budget.yaml', [budget]] as const].map(([file, held]) => {
    const [text, condition] = [template.text(held), CONDITIONS.get(file)];
    const body = condition ? `{{- if ${condition} }}\n${text}{{- end }}\n` : text;
    return [`templates/${file}`, held.length > 0 ? `{{- /* ${NOTICE} */ -}}\n${body}` : undefined] as const;
  });
  const { name } = deployment.metadata;
  const chart = {
    apiVersion: 'v2',
    name,
    description: `The operator ${name}`,
    version: '0.1.0',
    kubeVersion: '>=1.30.0-0',
  };
  return {
    files: new Map([
      ['values.yaml', valuesText(defaults)],
      ['values.schema.json', valuesSchemaText(defaults)],
      ...templates,
    ]),
    starters: new Map([
      [
        'Chart.yaml',
        `# This file is yours: "evenkeel manifests" writes it only if it is missing.\n${yamlText([chart])}`,
      ],
    ]),
  };
}

/** Makes the Deployment follow the chart's values. */
function takeValues(deployment: Deployment, template: HelmTemplate): void {
  const { spec, metadata, pod, container } = partsOf(deployment);
  const optional = (...names: string[]): object =>
    Object.fromEntries(names.map((name) => [name, template.optional(`.Values.${name}`)]));
  const extended = (own: object | undefined, name: string): unknown => {
    if (!own) return template.optional(`.Values.${name}`);
    const more = template.spread(`.Values.${name}`);
    return Array.isArray(own) ? [...(own as unknown[]), more] : { ...own, [more]: '' };
  };
  if (metadata.annotations?.[CONFIG_ANNOTATION])
    metadata.annotations[CONFIG_ANNOTATION] = template.value('.Values.config | sha256sum | trunc 16 | quote');
  Object.assign(spec, { replicas: template.value('int .Values.replicaCount') });
  Object.assign(metadata, {
    labels: extended(metadata.labels, 'podLabels'),
    annotations: extended(metadata.annotations, 'podAnnotations'),
  });
  Object.assign(pod, {
    ...optional('imagePullSecrets', 'nodeSelector', 'tolerations', 'affinity', 'priorityClassName'),
    volumes: extended(pod.volumes, 'extraVolumes'),
  });
  Object.assign(container, {
    ...optional('resources', 'env', 'envFrom'),
    image: template.value(IMAGE),
    imagePullPolicy: template.optional('.Values.image.pullPolicy'),
    args: extended(container.args, 'extraArgs'),
    volumeMounts: extended(container.volumeMounts, 'extraVolumeMounts'),
  });
}
