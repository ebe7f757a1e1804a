import type { Fetch } from '../client/node/outside-fetch.ts';
import { checkName, type Controller, ControllerDefinition } from '../engine/define-controller.ts';
import type { Clock, Random } from '../model/clock.ts';
import { UsageError } from '../model/errors.ts';
import { isList, isRecord, member } from '../model/json.ts';
import { isKind, type Kind } from '../model/kind.ts';
import { checkOptions } from '../model/options.ts';
import { baseOf, isResource, type Resource } from '../model/resource.ts';
import type { OperatorMetrics } from './telemetry/operator-metrics.ts';
import { checkOnePerKind, type Webhook, WebhookDefinition } from './webhooks/define-webhook.ts';

/** An RBAC permission that an operator needs, for one kind or for a whole API group. */
export type Permission = { readonly verbs: readonly string[] } & (
  | {
      readonly kind: Kind<unknown>;
      /** The default is the object itself. */
      readonly subresource?: string;
    }
  | { readonly group: string }
);

/** The options of `defineOperator`. */
export interface OperatorOptions {
  /** Lower-case letters, digits, dots and dashes. */
  readonly name: string;
  readonly controllers: readonly Controller[];
  /** The default is none. */
  readonly webhooks?: readonly Webhook[];
  /** Kinds of its own, beside those that its controllers and webhooks are for, for `--install-crds`; and results of `withVersions`. The default is none. */
  readonly resources?: readonly Resource<unknown>[];
  /** What it needs to be allowed. At the start, it warns of each that is missing. The default is none. */
  readonly permissions?: readonly Permission[];
  /**
   * Labels by which other programs grant it more: `evenkeel manifests` binds it to every ClusterRole that has all the
   * labels of one entry. The default is none.
   */
  readonly aggregateRoles?: readonly Readonly<Record<string, string>>[];
}

/** Controllers that are run together. */
export interface Operator {
  readonly name: string;
}

/** What an operator's function receives: config, clock, randomness and network. Tests replace it. */
export interface Environment {
  /** The content of `--config`, unchecked; `undefined` without one. */
  readonly config: unknown;
  /** The namespace that the operator is narrowed to, or the first of several; `undefined` if it sees all. */
  readonly namespace: string | undefined;
  /** All the namespaces that it is narrowed to; `undefined` if it sees all. */
  readonly namespaces: readonly string[] | undefined;
  /** Defines metrics of the operator's own, which are served beside the runtime's. */
  readonly metrics: OperatorMetrics;
  readonly clock: Clock;
  readonly random: Random;
  /** The standard `fetch`, which also takes `ca`, `cert` and `key`. */
  readonly fetch: Fetch;
  /** Aborts when the operator stops. */
  readonly signal: AbortSignal;
}

/** What an operator's module exports by default: the operator, or a function that makes it. */
export type OperatorExport = Operator | ((environment: Environment) => Operator | Promise<Operator>);

export class OperatorDefinition implements Operator {
  readonly name: string;
  readonly controllers: readonly ControllerDefinition[];
  readonly webhooks: readonly WebhookDefinition[];
  readonly resources: readonly Resource<unknown>[];
  readonly permissions: readonly Permission[];
  readonly aggregateRoles: readonly Readonly<Record<string, string>>[];

  constructor(options: OperatorOptions) {
    checkOptions('it', options ?? null, [
      'name',
      'controllers',
      'webhooks',
      'resources',
      'permissions',
      'aggregateRoles',
    ]);
    const { name, controllers, webhooks = [], resources = [], permissions = [], aggregateRoles = [] } = options;
    checkName(name);
    if (
      !isList(controllers) ||
      (controllers.length === 0 && !webhooks?.length) ||
      !controllers.every((item) => item instanceof ControllerDefinition)
    ) {
      throw new UsageError('"controllers" must list at least one result of defineController, and nothing else');
    }
    if (!isList(webhooks) || !webhooks.every((item) => item instanceof WebhookDefinition))
      throw new UsageError('"webhooks" must list results of defineWebhook');
    checkOnePerKind(webhooks);
    if (!isList(resources) || !resources.every(isResource))
      throw new UsageError('"resources" must list results of defineResource');
    checkPermissions(permissions);
    // An empty selector would match every role, that of the administrator too.
    if (!isList(aggregateRoles) || !aggregateRoles.every(hasLabels))
      throw new UsageError(`"aggregateRoles" must list labels, such as { 'example.com/aggregate-to-shop': 'true' }`);
    checkDistinct(controllers);
    this.name = name;
    this.controllers = [...controllers];
    this.webhooks = [...webhooks];
    const used = [...controllers, ...webhooks].map((each) => each.for).filter(isResource);
    const withOlderVersions = (own: Resource<unknown>) =>
      resources.find((each) => each !== own && baseOf(each) === own);
    this.resources = [...new Set([...used, ...resources].map((own) => withOlderVersions(own) ?? own))];
    this.permissions = [...permissions];
    this.aggregateRoles = [...aggregateRoles];
  }
}

/** Defines an operator, which is what a module exports by default. */
export function defineOperator(options: OperatorOptions): Operator {
  try {
    return Object.freeze(new OperatorDefinition(options));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(`defineOperator ${JSON.stringify(member(options, 'name') ?? '')}: ${error.message}`);
  }
}

/**
 * Refuses controllers that share a name or a finalizer. They would undo each other's applies, or remove each other's
 * finalizer.
 */
export function checkDistinct(controllers: readonly ControllerDefinition[]): void {
  for (const [index, one] of controllers.entries()) {
    for (const other of controllers.slice(0, index)) {
      if (one.name === other.name)
        throw new UsageError(`two controllers are named ${one.name}; give each a name of its own`);
      if (one.finalizer !== undefined && one.finalizer === other.finalizer) {
        throw new UsageError(
          `controllers ${other.name} and ${one.name} share the finalizer ${one.finalizer}; give each one of its own`,
        );
      }
    }
  }
}

function hasLabels(labels: unknown): boolean {
  const values = isRecord(labels) ? Object.values(labels) : [];
  return values.length > 0 && values.every((value) => typeof value === 'string');
}

function checkPermissions(permissions: readonly Permission[]): void {
  const isPermission = (item: unknown): boolean =>
    (isKind(member(item, 'kind')) || typeof member(item, 'group') === 'string') && isList(member(item, 'verbs'));
  if (!isList(permissions) || !permissions.every(isPermission))
    throw new UsageError(`"permissions" must list entries such as { kind: Secret, verbs: ['get'] }`);
  for (const item of permissions)
    checkOptions('a permission', item, 'kind' in item ? ['kind', 'verbs', 'subresource'] : ['group', 'verbs']);
}
