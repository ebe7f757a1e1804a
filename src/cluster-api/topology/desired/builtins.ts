// The variable `builtin`, which patches read. It does no I/O.

import { OWN_ANNOTATION, TOPOLOGY } from '../../api/names.ts';
import type { Blueprint } from '../blueprint.ts';
import { type Fields, type Metadata, NOT_PASSED_ON, unlessEmpty, without } from '../objects.ts';

/** The controller sets and removes these as it goes, which would replace the copies that have all annotations. */
const OWN_NOTES = [OWN_ANNOTATION.templateKinds, TOPOLOGY.pendingHooks, TOPOLOGY.upgradeStep];
const HIDDEN = [...NOT_PASSED_ON, ...OWN_NOTES];

/** A copy with no undefined field, since a template must see such a field as missing. */
export function asJson(fields: Fields): Fields {
  return JSON.parse(JSON.stringify(fields)) as Fields;
}

export function builtinMetadata({ labels, annotations }: Metadata): Metadata | undefined {
  return unlessEmpty({ labels: unlessEmpty(labels), annotations: without(annotations, HIDDEN) });
}

/** The part that every template sees. */
export function clusterBuiltin({ cluster, topology, class: { metadata: ofClass } }: Blueprint): Fields {
  const { name, namespace, uid } = cluster.metadata;
  const { serviceDomain, services, pods } = cluster.spec?.clusterNetwork ?? {};
  const classRef = { name: ofClass.name, namespace: ofClass.namespace };
  return asJson({
    cluster: {
      name,
      namespace,
      uid,
      metadata: builtinMetadata(cluster.metadata),
      topology: { version: topology.version, classRef, class: classRef.name, classNamespace: classRef.namespace },
      network: unlessEmpty({ serviceDomain, services: services?.cidrBlocks, pods: pods?.cidrBlocks }),
    },
  });
}
