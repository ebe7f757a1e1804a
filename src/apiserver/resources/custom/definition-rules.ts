import { deepEqual } from '../../../model/json.ts';
import { checkRules } from '../../../validation/cel/check-rules.ts';
import { checkDefault } from '../../schema/check-default.ts';
import { FORMATS } from '../../../validation/formats.ts';
import { schemaNodes, validateStructure } from '../../../validation/structural.ts';
import { type FieldError, invalid, required, unsupported } from '../../../validation/field-error.ts';
import { immutable, named } from '../metadata.ts';
import { checkDns1035Label, checkSubdomain } from '../names.ts';
import type { Admission, Strategy } from '../resource.ts';
import { CLEANUP_FINALIZER, type Definition, type Version, withCondition } from './definition.ts';
import { parseJsonPath } from './json-path.ts';

/** The annotation that a CRD in one of Kubernetes' own groups needs. */
export const APPROVAL = 'api-approved.kubernetes.io';

const COLUMN_TYPES = ['boolean', 'date', 'integer', 'number', 'string'];

/** Whether an API group belongs to the Kubernetes project. */
export function isProtectedGroup(group: string): boolean {
  return /(?:^|\.)(?:k8s|kubernetes)\.io$/.test(group);
}

function* validateNames({ metadata, spec: { group, names, scope } }: Definition): Iterable<FieldError> {
  if (metadata.name !== `${names.plural}.${group}`)
    yield invalid('metadata.name', metadata.name, 'must be spec.names.plural+"."+spec.group');
  if (!group) yield required('spec.group');
  else if (!group.includes('.')) yield invalid('spec.group', group, 'should be a domain with at least one dot');
  else yield* named('spec.group', group, checkSubdomain);
  if (!scope) yield required('spec.scope');
  else if (scope !== 'Cluster' && scope !== 'Namespaced')
    yield unsupported('spec.scope', scope, ['Cluster', 'Namespaced']);
  for (const key of ['plural', 'singular', 'kind', 'listKind'] as const) {
    const [field, name] = [`spec.names.${key}`, names[key]];
    if (!name) yield required(field);
    else yield* named(field, name, (text) => checkDns1035Label(/kind/i.test(key) ? text.toLowerCase() : text));
  }
  for (const key of ['shortNames', 'categories'] as const) {
    for (const [index, name] of (names[key] ?? []).entries())
      yield* named(`spec.names.${key}[${index}]`, name, checkDns1035Label);
  }
  if (isProtectedGroup(group) && !metadata.annotations?.[APPROVAL]) {
    yield required(
      `metadata.annotations[${APPROVAL}]`,
      `protected groups must have approval annotation "${APPROVAL}", see https://github.com/kubernetes/enhancements/pull/1111`,
    );
  }
}

/** Errors name a part that all versions have in common as the real server does, by its place in an older API. */
function placesOf<K extends keyof Version>(
  versions: readonly Version[],
  key: K,
  shared: string,
): [path: string, part: Version[K]][] {
  const [first] = versions;
  if (first && versions.every((version) => deepEqual(version[key], first[key])))
    return [[`spec.${shared}`, first[key]]];
  return versions.map((version, index) => [`spec.versions[${index}].${key}`, version[key]]);
}

function* validateVersions(versions: readonly Version[], { compilers, report }: Admission): Iterable<FieldError> {
  for (const [index, { name, schema }] of versions.entries()) {
    if (!schema?.openAPIV3Schema) yield required(`spec.versions[${index}].schema.openAPIV3Schema`);
    yield* named(`spec.versions[${index}].name`, name, checkDns1035Label);
  }
  const names = versions.map(({ name }) => name);
  if (new Set(names).size < names.length) yield invalid('spec.versions', names, 'must contain unique version names');
  if (versions.filter(({ storage }) => storage).length !== 1)
    yield invalid('spec.versions', names, 'must have exactly one version marked as storage version');
  for (const [path, part] of placesOf(versions, 'schema', 'validation')) {
    const nodes = part?.openAPIV3Schema ? [...schemaNodes(part.openAPIV3Schema, `${path}.openAPIV3Schema`)] : [];
    const structural = validateStructure(nodes, compilers.matches);
    const errors = structural.length > 0 ? structural : nodes.flatMap((node) => checkDefault(node, compilers.matches));
    yield* errors.length > 0 ? errors : nodes.flatMap((node) => [...checkRules(node, compilers.compileCel, report)]);
    for (const {
      schema: { type, format },
    } of nodes) {
      if (type === 'string' && format && !FORMATS.has(format.replaceAll('-', '')))
        report(`the format ${format} is not checked`);
    }
  }
  for (const [path, subresources] of placesOf(versions, 'subresources', 'subresources')) {
    for (const [key, root] of [
      ['specReplicasPath', '.spec'],
      ['statusReplicasPath', '.status'],
    ] as const) {
      const given = subresources?.scale?.[key];
      if (given?.startsWith(`${root}.`) === false)
        yield invalid(`${path}.scale.${key}`, given, `should be a json path under ${root}`);
    }
  }
  for (const [path, columns = []] of placesOf(versions, 'additionalPrinterColumns', 'additionalPrinterColumns')) {
    for (const [index, { type, jsonPath }] of columns.entries()) {
      if (!COLUMN_TYPES.includes(type))
        yield invalid(`${path}[${index}].type`, type, `must be one of ${COLUMN_TYPES.join(',')}`);
      if (!jsonPath.startsWith('.'))
        yield invalid(`${path}[${index}].JSONPath`, jsonPath, 'must be a simple json path starting with .');
      else if (!parseJsonPath(jsonPath))
        report(`the column path ${jsonPath} cannot be evaluated, so its cells are empty`);
    }
  }
}

function* validate(definition: Definition, admission: Admission): Iterable<FieldError> {
  const { spec, status } = definition;
  const versions = spec.versions ?? [];
  if (!deepEqual(spec, admission.old?.spec)) {
    yield* validateNames(definition);
    yield* validateVersions(versions, admission);
    yield* immutable(definition, admission.old, 'spec.scope', 'spec.names.kind', 'spec.group', 'spec.names.plural');
    if (spec.preserveUnknownFields) {
      yield invalid(
        'spec.preserveUnknownFields',
        true,
        'cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead',
      );
    }
    const kind = { apiVersion: `${spec.group}/`, kind: spec.names.kind };
    if (
      spec.conversion.strategy === 'Webhook' &&
      !admission.callsWebhooks &&
      !admission.compilers.extensions.converts(kind)
    ) {
      admission.report(
        `the conversion webhook of ${definition.metadata.name} is not called; its versions differ only in apiVersion and by pruning`,
      );
    }
  }
  if (!status.storedVersions) yield invalid('status.storedVersions', null, 'must have at least one stored version');
  for (const [index, stored] of (status.storedVersions ?? []).entries()) {
    if (versions.some(({ name }) => name === stored)) continue;
    yield invalid(
      `status.storedVersions[${index}]`,
      stored,
      `missing from spec.versions; ${stored} was previously a storage version, and must remain in spec.versions until a storage migration ensures no data remains persisted in ${stored} and removes ${stored} from status.storedVersions`,
    );
  }
}

/** CustomResourceDefinitions. */
export const DEFINITION_RULES: Strategy = {
  generation: true,
  updateNeedsVersion: true,
  statusIgnores: ['metadata'],
  prepare(object, { subresource }) {
    const definition = object as Definition;
    const storage = definition.spec.versions?.find((version) => version.storage)?.name;
    if (subresource || storage === undefined) return;
    definition.status = {
      ...definition.status,
      storedVersions: [...new Set([...(definition.status.storedVersions ?? []), storage])],
    };
  },
  validate: (object, admission) => validate(object as Definition, admission),
  beginTermination(object, now) {
    const metadata = {
      ...object.metadata,
      finalizers: [...new Set([...(object.metadata.finalizers ?? []), CLEANUP_FINALIZER])],
    };
    const message = 'CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon';
    return withCondition(
      { ...object, metadata } as Definition,
      { type: 'Terminating', status: 'True', reason: 'InstanceDeletionPending', message },
      now,
    );
  },
};
