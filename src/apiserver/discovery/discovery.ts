import type { JsonObject } from '../../model/json.ts';
import { compareVersionNames } from '../../model/version-priority.ts';
import type { Resource } from '../resources/resource.ts';
import { SUBRESOURCE_VERBS } from '../verbs/dispatch.ts';

/** The resources of one API group, by version, the preferred one first. */
export type Group = ReadonlyMap<string, readonly Resource[]>;

const OTHER_KINDS: Readonly<Record<string, JsonObject>> = {
  binding: { kind: 'Binding' },
  eviction: { group: 'policy', version: 'v1', kind: 'Eviction' },
  scale: { group: 'autoscaling', version: 'v1', kind: 'Scale' },
};

/** Resources by group and version. */
export function groupsOf(resources: readonly Resource[]): Map<string, Group> {
  const names = new Set(resources.map(({ group }) => group));
  return new Map(
    [...names].map((name) => {
      const members = resources.filter(({ group }) => group === name);
      const versions = [...new Set(members.map(({ version }) => version))].sort(compareVersionNames);
      return [
        name,
        new Map(versions.map((version) => [version, members.filter((member) => member.version === version)])),
      ];
    }),
  );
}

function aggregatedResource(resource: Resource): JsonObject {
  const { group, version, kind } = resource;
  // The real server leaves it to clients to fill these in for built-in kinds.
  const responseKind = resource.custom ? { group, version, kind } : { group: '', version: '', kind };
  const subresources = resource.subresources.map((subresource) => ({
    subresource,
    responseKind: { ...responseKind, ...OTHER_KINDS[subresource] },
    verbs: SUBRESOURCE_VERBS[subresource],
  }));
  return {
    resource: resource.plural,
    responseKind,
    scope: resource.namespaced ? 'Namespaced' : 'Cluster',
    singularResource: resource.singular,
    verbs: resource.verbs,
    shortNames: resource.shortNames,
    categories: resource.categories,
    subresources: subresources.length > 0 ? subresources : undefined,
  };
}

/** Aggregated discovery, for `/api` or `/apis`. */
export function aggregated(groups: readonly (readonly [string, Group])[]): JsonObject {
  const items = groups.map(([name, group]) => ({
    metadata: { name: name || undefined },
    versions: [...group].map(([version, resources]) => ({
      version,
      resources: resources.map(aggregatedResource),
      freshness: 'Current',
    })),
  }));
  return { kind: 'APIGroupDiscoveryList', apiVersion: 'apidiscovery.k8s.io/v2', metadata: {}, items };
}

/** A group as legacy discovery describes it. */
export function legacyGroup(name: string, group: Group): JsonObject {
  const versions = [...group.keys()].map((version) => ({ groupVersion: `${name}/${version}`, version }));
  return { name, versions, preferredVersion: versions[0] };
}

/** One version of a group as legacy discovery describes it. */
export function legacyResources(resources: readonly Resource[]): JsonObject {
  const entries = resources.flatMap(
    ({ plural, singular, namespaced, kind, verbs, shortNames, categories, subresources }) => [
      { name: plural, singularName: singular, namespaced, kind, verbs, shortNames, categories },
      ...subresources.map((name) => ({
        name: `${plural}/${name}`,
        singularName: '',
        namespaced,
        kind,
        ...OTHER_KINDS[name],
        verbs: SUBRESOURCE_VERBS[name],
      })),
    ],
  );
  return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: resources[0]?.apiVersion, resources: entries };
}
