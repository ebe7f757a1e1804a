import type { Installable } from '../../manager/installing.ts';
import { isList, isRecord, member, textAt } from '../../model/json.ts';
import { isKind } from '../../model/kind.ts';
import { checkOptions } from '../../model/options.ts';
import { HOME } from '../problem.ts';
import { ensure } from '../script.ts';

/** An object as a manifest has it. One that names no namespace goes to `default`. */
export interface ScenarioObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string; readonly [field: string]: unknown };
  readonly [field: string]: unknown;
}

/** A further cluster. The home cluster gets its kubeconfig, in the Secret `NAME-kubeconfig`. */
export interface ScenarioCluster {
  /** The labels of the kubeconfig Secret. The default is none. */
  readonly labels?: Readonly<Record<string, string>>;
  /** The namespace of the kubeconfig Secret. The default is `default`. */
  readonly namespace?: string;
  /** What the cluster holds at the start. The default is nothing. */
  readonly objects?: readonly ScenarioObject[];
}

function installables(objects: readonly ScenarioObject[] | undefined = [], where: string): Installable[] {
  ensure(isList(objects), `"${where}" must be a list of objects`);
  return objects.map((object, index) => {
    const origin = `${where}[${index}]`;
    const isWhole = isKind(object) && textAt(member(object, 'metadata'), 'name') !== '';
    ensure(isWhole, `${origin} needs an apiVersion, a kind and metadata.name`);
    return { object, origin };
  });
}

/** Checks a scenario's objects, and gives those of each cluster, the home first. `more` come from files. */
export function objectsByCluster(
  options: {
    readonly objects?: readonly ScenarioObject[];
    readonly clusters?: Readonly<Record<string, ScenarioCluster>>;
  },
  more: readonly Installable[],
): Map<string, readonly Installable[]> {
  const { clusters = {} } = options;
  ensure(isRecord(clusters), '"clusters" must map names to clusters, as in { east: {} }');
  const objects = new Map([[HOME, [...installables(options.objects, 'objects'), ...more]]]);
  for (const [name, cluster] of Object.entries(clusters)) {
    ensure(
      name !== HOME && /^[a-z](?:[-a-z0-9]{0,50}[a-z0-9])?$/.test(name),
      `a cluster cannot be named ${JSON.stringify(name)}; use lower-case letters, digits and dashes, and not "${HOME}"`,
    );
    checkOptions(`cluster ${name}`, cluster ?? null, ['labels', 'namespace', 'objects']);
    objects.set(name, installables(cluster.objects, `clusters.${name}.objects`));
  }
  return objects;
}
