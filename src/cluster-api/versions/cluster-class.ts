import { always, FLAG, UNLESS_ZERO, VERBATIM, WHOLE } from './codecs.ts';
import { isFields, mapFields } from './json.ts';
import type { Differences } from './older-version.ts';
import { TEMPLATE_REFERENCE } from './references.ts';
import { CONDITIONS, deploymentStrategy, HEALTH_CHECK, nodeTimeouts } from './shared-moves.ts';
import { type Codec, listOf, type Moves, SAME, table } from './table.ts';

/** The schema of a variable contains itself. */
const NESTED: Codec = {
  ...SAME,
  up: (value, field) => VARIABLE_SCHEMA.up(value, field) ?? (isFields(value) ? {} : undefined),
  down: (value, field) => VARIABLE_SCHEMA.down(value, field),
};
const eachProperty =
  (direction: 'up' | 'down'): Codec['up'] =>
  (value, field) =>
    WHOLE.up(isFields(value) ? mapFields(value, (each) => NESTED[direction](each, field)) : value, field);
const FLAGS = [
  'uniqueItems',
  'exclusiveMaximum',
  'exclusiveMinimum',
  'x-kubernetes-preserve-unknown-fields',
  'x-kubernetes-int-or-string',
];
const VARIABLE_SCHEMA: Codec = table({
  ...Object.fromEntries(FLAGS.map((name) => [name, UNLESS_ZERO])),
  ...Object.fromEntries(['additionalProperties', 'items', 'not'].map((name) => [name, NESTED])),
  ...Object.fromEntries(['allOf', 'oneOf', 'anyOf'].map((name) => [name, listOf(NESTED)])),
  properties: { ...SAME, up: eachProperty('up'), down: eachProperty('down') },
  default: VERBATIM,
  example: VERBATIM,
  enum: WHOLE,
});

const VARIABLES = listOf(
  table({ metadata: 'deprecatedV1Beta1Metadata', required: always(false), 'schema.openAPIV3Schema': VARIABLE_SCHEMA }),
);

const PATCH = table({
  'external.generateExtension': 'external.generatePatchesExtension',
  'external.validateExtension': 'external.validateTopologyExtension',
  definitions: listOf(
    table({
      selector: table({
        matchResources: always({}, table({ controlPlane: UNLESS_ZERO, infrastructureCluster: UNLESS_ZERO })),
      }),
      jsonPatches: listOf(table({ value: VERBATIM })),
    }),
  ),
});

const MACHINES: Moves = { ...nodeTimeouts(), namingStrategy: 'naming' };
const CHECKED: Moves = { machineHealthCheck: ['healthCheck', table(HEALTH_CHECK)] };
const WORKERS: Moves = {
  ...MACHINES,
  'template.metadata': 'metadata',
  'template.bootstrap.ref': ['bootstrap.templateRef', TEMPLATE_REFERENCE],
  'template.infrastructure.ref': ['infrastructure.templateRef', TEMPLATE_REFERENCE],
};

export const CLUSTER_CLASS: Differences = {
  spec: table({
    'infrastructure.ref': ['infrastructure.templateRef', TEMPLATE_REFERENCE],
    infrastructureNamingStrategy: 'infrastructure.naming',
    controlPlane: table({
      ...MACHINES,
      ...CHECKED,
      ref: ['templateRef', TEMPLATE_REFERENCE],
      'machineInfrastructure.ref': ['machineInfrastructure.templateRef', TEMPLATE_REFERENCE],
    }),
    'workers.machineDeployments': listOf(
      table({ ...WORKERS, ...deploymentStrategy('healthCheck.remediation'), ...CHECKED }),
    ),
    'workers.machinePools': listOf(table(WORKERS)),
    variables: VARIABLES,
    patches: listOf(PATCH),
  }),
  status: table({ ...CONDITIONS, variables: listOf(table({ definitionsConflict: FLAG, definitions: VARIABLES })) }),
};
