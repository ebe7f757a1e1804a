import { defineResource, type Frozen, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { conditionColumn, PAUSED_COLUMN } from './columns.ts';
import { rolloutStrategy } from './machine-groups.ts';
import { CORE, gates, objectMeta, observed, templateReference } from './parts.ts';
import { fields, keyedBy, opaque, optional, text, textMap, texts } from './schema.ts';
import { controlPlaneCheck, deploymentCheck, settings } from './topology.ts';

const templateRef = templateReference;
const template = fields({ templateRef });
const naming = optional({ template: text });
const worker = { class: text, bootstrap: template, infrastructure: template };

const deploymentClass = fields(worker, {
  ...settings.deployment,
  naming,
  rollout: optional({ strategy: rolloutStrategy }),
  healthCheck: optional(deploymentCheck),
});
const poolClass = fields(worker, { ...settings.pool, naming });

const definition = { required: z.boolean(), schema: fields({ openAPIV3Schema: opaque }) };
const described = { deprecatedV1Beta1Metadata: objectMeta };

/** A variable, as a class or an extension declares it. */
export const classVariable = fields({ name: text, ...definition }, described);

const classNames = optional({ names: texts });
const patchDefinition = fields({
  selector: fields({
    apiVersion: text,
    kind: text,
    matchResources: optional({
      infrastructureCluster: z.boolean(),
      controlPlane: z.boolean(),
      machineDeploymentClass: classNames,
      machinePoolClass: classNames,
    }),
  }),
  jsonPatches: z
    .array(
      fields(
        { op: z.enum(['add', 'replace', 'remove']), path: text },
        { value: z.unknown(), valueFrom: optional({ variable: text, template: text }) },
      ),
    )
    .max(100),
});
const patch = fields(
  { name: text },
  {
    description: text,
    enabledIf: text,
    definitions: z.array(patchDefinition).max(100),
    external: optional({
      generatePatchesExtension: text,
      validateTopologyExtension: text,
      discoverVariablesExtension: text,
      settings: textMap,
    }),
  },
);

/** The templates, variables and patches from which a Cluster with a `spec.topology` is made. */
export const ClusterClass = defineResource({
  ...CORE,
  kind: 'ClusterClass',
  shortNames: ['cc'],
  spec: fields(
    {
      infrastructure: fields({ templateRef }, { naming }),
      controlPlane: fields(
        { templateRef },
        { ...settings.controlPlane, naming, machineInfrastructure: template, healthCheck: optional(controlPlaneCheck) },
      ),
    },
    {
      workers: optional({
        machineDeployments: keyedBy('class', deploymentClass).max(100),
        machinePools: keyedBy('class', poolClass).max(100),
      }),
      variables: z.array(classVariable).max(1000),
      patches: z.array(patch).max(1000),
      availabilityGates: gates,
      upgrade: optional({ external: optional({ generateUpgradePlanExtension: text }) }),
      kubernetesVersions: texts.max(100),
    },
  ),
  status: optional({
    ...observed,
    variables: z.array(
      fields(
        { name: text, definitions: z.array(fields({ from: text, ...definition }, described)) },
        { definitionsConflict: z.boolean() },
      ),
    ),
  }),
  columns: [PAUSED_COLUMN, conditionColumn('Variables Ready', 'VariablesReady')],
});
export type ClusterClass = ObjectOf<typeof ClusterClass>;

export type ClassVariable = Frozen<z.infer<typeof classVariable>>;
export type ClassPatch = Frozen<z.infer<typeof patch>>;
export type PatchDefinition = Frozen<z.infer<typeof patchDefinition>>;
export type DeploymentClass = Frozen<z.infer<typeof deploymentClass>>;
export type PoolClass = Frozen<z.infer<typeof poolClass>>;
