// Makes an object, or a copy of a template, from a class's template. It does no I/O.

import type { Cluster } from '../../api/cluster.ts';
import type { NewName } from '../../api/machine-naming.ts';
import { ANNOTATION, watchFilterOf } from '../../api/names.ts';
import { groupOf, referenceTo } from '../../core/common/metadata.ts';
import { ownedLabels } from '../current.ts';
import { type Desired, merged, type Metadata, type Template, type TextMap } from '../objects.ts';

/** The metadata of one of a Cluster's objects. `labels` tell its part, and nothing else can change them. */
export function metadataFor(
  cluster: Cluster,
  name: NewName,
  given: Metadata | undefined,
  labels: TextMap = {},
): Desired['metadata'] {
  return {
    ...name,
    namespace: cluster.metadata.namespace,
    labels: { ...watchFilterOf(cluster), ...given?.labels, ...ownedLabels(cluster), ...labels },
    annotations: given?.annotations,
    ownerReferences: [referenceTo(cluster)],
  };
}

/** `original` is the class's template, and `patched` what the patches have made of it. */
export interface Source {
  readonly original: Template;
  readonly patched: Template;
}

function withOrigin({ original }: Source, metadata: Metadata | undefined): Metadata {
  const origin = {
    [ANNOTATION.clonedFromName]: original.metadata.name,
    [ANNOTATION.clonedFromGroupKind]: `${original.kind}.${groupOf(original)}`,
  };
  return { labels: metadata?.labels, annotations: merged(metadata?.annotations, origin) };
}

/** The object that a template describes. */
export function cloneOf(cluster: Cluster, source: Source, name: NewName, labels?: TextMap): Desired {
  const { apiVersion, kind } = source.original;
  const { metadata, spec } = source.patched.spec?.template ?? {};
  return {
    apiVersion,
    kind: kind.replace(/Template$/, ''),
    metadata: metadataFor(cluster, name, withOrigin(source, metadata), labels),
    spec,
  };
}

/** A Cluster's own copy of a template. A patch reaches only `spec.template`, and the labels and annotations. */
export function copyOf(cluster: Cluster, source: Source, name: NewName, labels?: TextMap): Desired {
  const { original, patched } = source;
  const { metadata, spec } = patched.spec?.template ?? {};
  const template = (original.spec?.template ?? metadata ?? spec) && { ...original.spec?.template, metadata, spec };
  return {
    apiVersion: original.apiVersion,
    kind: original.kind,
    metadata: metadataFor(cluster, name, withOrigin(source, patched.metadata), labels),
    spec:
      (original.spec ?? template) && (JSON.parse(JSON.stringify({ ...original.spec, template })) as Desired['spec']),
  };
}
