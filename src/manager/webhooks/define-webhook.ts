import { pluralOf } from '../../model/crd/names.ts';
import { UsageError } from '../../model/errors.ts';
import { type Draft, type Frozen, member, textAt } from '../../model/json.ts';
import { groupKind, groupOf, isKind, type Kind } from '../../model/kind.ts';
import type { KubeObject } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { isResource } from '../../model/resource.ts';

/** What a webhook is told beside the object. */
export interface AdmissionRequest<T = KubeObject> {
  /** The object as it is stored; `undefined` for a create. */
  readonly old: Frozen<T> | undefined;
  /** Whether the write will be thrown away. */
  readonly dryRun: boolean;
  /** Shows the client a warning, whether or not the write is allowed. */
  readonly warn: (message: string) => void;
}

/** The options of `defineWebhook`. */
export interface WebhookOptions<T> {
  readonly for: Kind<T>;
  /** Changes an object that is being created or updated. It comes before the check against the schema. The default is none. */
  default?(draft: Draft<T>, request: AdmissionRequest<T>): void | Promise<void>;
  /** Gives what is wrong with such an object. Any problem denies the write, and so does a throw. The default is none. */
  validate?(
    object: Frozen<T>,
    request: AdmissionRequest<T>,
  ): void | readonly string[] | Promise<void | readonly string[]>;
  /** The kind's name in paths. The default is a resource's own, or else the regular English plural. */
  readonly plural?: string;
}

/** Admission for one kind, for `defineOperator`. */
export interface Webhook {
  readonly for: Kind<unknown>;
}

export type Phase = 'default' | 'validate';

export class WebhookDefinition implements Webhook {
  readonly for: Kind<unknown>;
  readonly plural: string;
  readonly default: ((draft: never, request: never) => unknown) | undefined;
  readonly validate: ((object: never, request: never) => unknown) | undefined;

  constructor(options: WebhookOptions<unknown>) {
    checkOptions('it', options ?? null, ['for', 'default', 'validate', 'plural']);
    if (!isKind(options.for)) throw new UsageError('"for" must be a kind');
    const given = ['default', 'validate'].map((phase) => member(options, phase)).filter((each) => each !== undefined);
    if (given.length === 0 || given.some((each) => typeof each !== 'function'))
      throw new UsageError('give a function as "default", as "validate", or as both');
    const own = isResource(options.for) ? options.for.crd.spec.names.plural : pluralOf(options.for.kind.toLowerCase());
    this.for = options.for;
    this.plural = options.plural ?? own;
    if (!/^[a-z][-a-z\d]*$/.test(this.plural)) throw new UsageError('"plural" must be a name such as deployments');
    this.default = options.default?.bind(options);
    this.validate = options.validate?.bind(options);
  }

  /** Where a phase is served. These are kubebuilder's paths. */
  path(phase: Phase): string {
    const { apiVersion, kind } = this.for;
    const parts = [groupOf(apiVersion).replaceAll('.', '-'), apiVersion.split('/').at(-1), kind.toLowerCase()];
    return `/${phase === 'default' ? 'mutate' : 'validate'}-${parts.join('-')}`;
  }
}

/** Defines admission for a kind: a function that fills in defaults, one that validates, or both. */
export function defineWebhook<T = KubeObject>(options: WebhookOptions<T>): Webhook {
  try {
    return Object.freeze(new WebhookDefinition(options as WebhookOptions<unknown>));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(`defineWebhook ${textAt(member(options, 'for'), 'kind')}: ${error.message}`);
  }
}

/** A kind has one path for each phase. */
export function checkOnePerKind(webhooks: readonly WebhookDefinition[]): void {
  const kinds = webhooks.map((webhook) => groupKind(webhook.for));
  const twice = kinds.find((kind, index) => kinds.indexOf(kind) !== index);
  if (twice) throw new UsageError(`two webhooks are for ${twice}; join them into one`);
}
