import { createHash } from 'node:crypto';
import { isKind, groupKind, type Kind, kindId } from '../../model/kind.ts';
import { converterFor } from '../../model/resource.ts';
import type { OperatorDefinition } from '../define-operator.ts';
import { ANY_ADDRESS, pathsOf } from '../webhooks/configurations.ts';

/** A finalizer that a controller puts on a kind. */
export interface FinalizerUse {
  readonly finalizer: string;
  readonly controller: string;
  /** Undefined if the controller selects its kinds with a `kinds` predicate. */
  readonly kind?: Kind<unknown> | undefined;
  /** Whether the objects are in other clusters. */
  readonly remote: boolean;
}

/**
 * A finalizer, webhook or other thing that a release puts into a cluster, and that stays after the release has stopped.
 */
export type Artifact =
  | ({ readonly type: 'finalizer' } & FinalizerUse)
  | { readonly type: 'fieldManager'; readonly controller: string }
  | { readonly type: 'webhook'; readonly address: string; readonly path: string }
  | { readonly type: 'conversion'; readonly crd: string };

/** What one replica of an operator serves. */
export interface Release {
  /** The namespaces that it reconciles, joined by commas; or the empty string for all. */
  readonly namespace: string;
  /** The IDs of its artifacts. */
  readonly traces: readonly string[];
  /** Where its webhooks are reached, as `addressOf` gives it; the empty string if it serves none. */
  readonly address: string;
  /** The paths of its admission webhooks. */
  readonly paths: readonly string[];
  /** The kinds that it converts, at each of their versions, as `kindId` gives them. */
  readonly converts: readonly string[];
}

export function artifactsOf(operator: OperatorDefinition, address: string): Artifact[] {
  const { controllers, resources } = operator;
  return [
    ...controllers.flatMap(({ name: controller, for: subject, finalizer, clusters }): Artifact[] => {
      const kind = isKind(subject) ? { apiVersion: subject.apiVersion, kind: subject.kind } : undefined;
      const remote = clusters !== undefined;
      const finalizers = finalizer ? [{ type: 'finalizer', finalizer, controller, kind, remote } as const] : [];
      return [{ type: 'fieldManager', controller }, ...finalizers];
    }),
    ...pathsOf(operator).map((path) => ({ type: 'webhook', address, path }) as const),
    ...resources.filter(converterFor).map(({ crd }) => ({ type: 'conversion', crd: crd.metadata.name }) as const),
  ];
}

/**
 * A short ID for an artifact. A finalizer keeps its ID when its controller is renamed, or its kind gets a new version.
 */
export function artifactId(artifact: Artifact): string {
  return createHash('sha256')
    .update([artifact.type, ...partsOf(artifact)].join(' '))
    .digest('hex')
    .slice(0, 12);
}

function partsOf(artifact: Artifact): (string | boolean)[] {
  if (artifact.type === 'finalizer')
    return [artifact.finalizer, artifact.kind ? groupKind(artifact.kind) : '', artifact.remote];
  if (artifact.type === 'webhook') return [artifact.address, artifact.path];
  return [artifact.type === 'conversion' ? artifact.crd : artifact.controller];
}

export function releaseOf(operator: OperatorDefinition, namespace: string, address: string): Release {
  const converts = operator.resources
    .filter(converterFor)
    .flatMap(({ kind, crd: { spec } }) =>
      spec.versions.map(({ name }) => kindId({ apiVersion: `${spec.group}/${name}`, kind })),
    );
  return {
    namespace,
    traces: artifactsOf(operator, address).map(artifactId),
    address,
    paths: pathsOf(operator),
    converts,
  };
}

/** The IDs of the artifacts that could explain this finalizer on an object of this kind. */
export function finalizerIds(finalizer: string, kind: Kind<unknown> | undefined, remote: boolean): string[] {
  return [kind, undefined].map((each) =>
    artifactId({ type: 'finalizer', finalizer, controller: '', kind: each, remote }),
  );
}

export function isReachedAt(release: Release, address: string): boolean {
  return release.address === ANY_ADDRESS || (release.address !== '' && release.address === address);
}
