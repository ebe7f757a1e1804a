import { isList, isRecord } from '../../../model/json.ts';
import { yamlText } from '../../yaml-text.ts';
import { NOTICE } from './folder.ts';

export interface Defaults {
  readonly image: string;
  readonly replicas: number | undefined;
  readonly resources: object | undefined;
  readonly config: string | undefined;
}

/** Groups of values, each with its comment. */
function groupsOf({ image, replicas, resources, config }: Defaults): [comment: string, values: object][] {
  const [, repository, tag = '', digest = ''] = /^(.*?)(?::([\w.-]+))?(?:@(.*))?$/.exec(image) ?? [];
  const groups: [string, object][] = [
    [
      'A digest pins the image, whatever the tag says.',
      { image: { repository, tag, digest, pullPolicy: '' }, imagePullSecrets: [] },
    ],
    [
      'One replica leads and the others stand by, unless there are shards.',
      { replicaCount: replicas, podDisruptionBudget: { enabled: false } },
    ],
    [
      'Deleting a CRD deletes its objects, so "keep" leaves them in place at an uninstall.',
      { crds: { enabled: true, keep: true } },
    ],
    ['More flags of "evenkeel run", such as --log-level=debug.', { extraArgs: [] }],
    ['For the container.', { resources, env: [], envFrom: [], extraVolumeMounts: [] }],
    [
      'For the Pods.',
      {
        podAnnotations: {},
        podLabels: {},
        nodeSelector: {},
        tolerations: [],
        affinity: {},
        priorityClassName: '',
        extraVolumes: [],
      },
    ],
    ["Such as those that bind the account to a cloud's role.", { serviceAccount: { annotations: {} } }],
  ];
  const comment =
    "The text of the operator's --config. The CRDs and roles were generated for this one, and do not follow a change.";
  return config === undefined ? groups : [...groups, [comment, { config }]];
}

/** The text of `values.yaml`. */
export function valuesText(defaults: Defaults): string {
  const groups = groupsOf(defaults).map(([comment, values]) => `# ${comment}\n${yamlText([values])}`);
  return [`# ${NOTICE}\n# Give your own values with --values or --set.\n`, ...groups].join('\n');
}

/** The text of `values.schema.json`, with which Helm refuses a value that the chart would ignore. */
export function valuesSchemaText(defaults: Defaults): string {
  const values = groupsOf(defaults).flatMap(([, group]) => Object.entries(group));
  // A parent chart passes these two on.
  const schema = schemaOf({ ...Object.fromEntries(values), resources: {}, global: {}, enabled: true });
  return `${JSON.stringify({ $comment: NOTICE, $schema: 'http://json-schema.org/draft-07/schema#', ...schema }, null, 2)}\n`;
}

function schemaOf(value: unknown): object {
  if (isList(value)) return { type: 'array' };
  if (!isRecord(value)) return { type: typeof value === 'number' ? 'integer' : typeof value };
  const fields = Object.entries(value).map(([key, field]) => [key, schemaOf(field)] as const);
  return {
    type: 'object',
    ...(fields.length > 0 && { properties: Object.fromEntries(fields), additionalProperties: false }),
  };
}
