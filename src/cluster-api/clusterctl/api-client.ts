// What `move` and `takeover` need of an API server. They are commands, not controllers: each read asks the server.

import type { Condition, KubeObject, ServedKind } from 'evenkeel';

/** Enough of a kind to address its objects. */
export type ApiKind = Pick<ServedKind, 'apiVersion' | 'kind' | 'plural' | 'namespaced'>;

/** An object as the server has it. */
export interface Stored extends KubeObject {
  metadata: KubeObject['metadata'] & { managedFields?: readonly { manager?: string; subresource?: string }[] };
  spec?: object;
  status?: { conditions?: readonly Pick<Condition, 'type' | 'status'>[] };
}

/** The namespace is ignored for a cluster-scoped kind. */
export interface ObjectName {
  readonly namespace?: string | undefined;
  readonly name: string;
}

/** An object to write. */
export interface NewObject {
  readonly metadata: ObjectName;
}

export interface ListOptions {
  /** The default is all namespaces. */
  readonly namespace?: string | undefined;
  /** A label selector. */
  readonly labels?: string;
  readonly metadataOnly?: boolean;
}

/** One cluster. A refusal is thrown as an `ApiError`. */
export interface ApiClient {
  /** The server's URL, for messages. */
  readonly server: string;
  /** Every served kind, at every version. */
  kinds(): Promise<readonly ApiKind[]>;
  list<T = Stored>(kind: ApiKind, options?: ListOptions): Promise<T[]>;
  get<T = Stored>(kind: ApiKind, name: ObjectName): Promise<T | undefined>;
  /** A field that the server does not know is refused, where it would be dropped. */
  create(kind: ApiKind, object: NewObject, options?: { readonly dryRun?: boolean }): Promise<Stored>;
  /** A forced server-side apply. */
  apply(kind: ApiKind, object: NewObject): Promise<void>;
  /** A merge patch. Returns undefined if there is no such object. */
  patch(kind: ApiKind, name: ObjectName, patch: object): Promise<Stored | undefined>;
  /** Deleting what is gone succeeds. With a UID, only that object is deleted. */
  delete(kind: ApiKind, name: ObjectName & { readonly uid?: string }): Promise<void>;
}

/** How a command shows its progress, and waits. */
export interface Progress {
  step(text: string): void;
  /** Asks again and again until `pending` names nothing. Throws with what it last named if that takes too long. */
  until(pending: () => Promise<readonly string[]>): Promise<void>;
}

/** A command has found that it must not go on. It is thrown only between steps, so no write is under way. */
export class Refusal extends Error {
  readonly problems: readonly string[];

  constructor(problems: readonly string[]) {
    super(problems.join('; '));
    this.problems = problems;
  }
}

function builtIn(apiVersion: string, kind: string, namespaced: boolean): ApiKind {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

export const NAMESPACE = builtIn('v1', 'Namespace', false);
export const SECRET = builtIn('v1', 'Secret', true);
export const CONFIG_MAP = builtIn('v1', 'ConfigMap', true);
export const POD = builtIn('v1', 'Pod', true);
export const DEPLOYMENT = builtIn('apps/v1', 'Deployment', true);
export const CRD = builtIn('apiextensions.k8s.io/v1', 'CustomResourceDefinition', false);
export const WEBHOOK_CONFIGURATIONS = ['Mutating', 'Validating'].map((phase) =>
  builtIn('admissionregistration.k8s.io/v1', `${phase}WebhookConfiguration`, false),
);

/** The group of an `apiVersion`. It is empty for the core group. */
export function groupOf({ apiVersion }: { readonly apiVersion: string }): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

/** Such as `Cluster default/prod`. */
export function titleOf({ kind, metadata }: { readonly kind: string; readonly metadata: ObjectName }): string {
  return `${kind} ${metadata.namespace ? `${metadata.namespace}/` : ''}${metadata.name}`;
}

/** The UID of a namespace. That of `kube-system` tells clusters apart, whatever their addresses. */
export async function namespaceUid(client: ApiClient, name: string): Promise<string> {
  const found = await client.get(NAMESPACE, { name });
  if (!found) throw new Refusal([`${client.server} has no namespace ${name}; name another with -n`]);
  return found.metadata.uid;
}

/** Whether Flux, Argo CD or Helm has marked an object as its own. */
export function isDeployedByTool({ labels, annotations }: Pick<Stored['metadata'], 'labels' | 'annotations'>): boolean {
  return Object.keys({ ...labels, ...annotations }).some((key) => /(?:fluxcd\.io|argoproj\.io|helm\.sh)\//.test(key));
}
