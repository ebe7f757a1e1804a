import { pluralOf } from '../../model/crd/names.ts';
import { UsageError } from '../../model/errors.ts';
import { type Draft, type Frozen, isList, isRecord, member, textAt } from '../../model/json.ts';
import { groupKind, groupOf, isKind, type Kind } from '../../model/kind.ts';
import type { KubeObject, ScaleObject } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { isResource } from '../../model/resource.ts';
import { type Labels, parseLabels, type Requirement } from '../../model/selector.ts';
import type { AdmissionRequest } from './admission-request.ts';
import type { WebhookClient } from './webhook-reads.ts';

/** What is wrong with a write. Any problem denies it, and so does a throw. */
export type Problems = void | readonly string[] | Promise<void | readonly string[]>;

/** The options of `defineWebhook`. */
export interface WebhookOptions<T> {
  readonly for: Kind<T>;
  /** Changes an object that is being created or updated. It comes before the check against the schema. The default is none. */
  default?(draft: Draft<T>, request: AdmissionRequest<T>): void | Promise<void>;
  /** Gives what is wrong with such an object. The default is none. */
  validate?(object: Frozen<T>, request: AdmissionRequest<T>): Problems;
  /** Gives the reasons why an object may not be deleted. The default is none. */
  validateDelete?(object: Frozen<T>, request: AdmissionRequest<T>): Problems;
  /** Gives what is wrong with a write to a subresource. Each function gets what was sent to it. The default is none. */
  readonly validateSubresource?: {
    status?(object: Frozen<T>, request: AdmissionRequest<T>): Problems;
    scale?(scale: Frozen<ScaleObject>, request: AdmissionRequest<ScaleObject>): Problems;
    eviction?(eviction: Frozen<KubeObject>, request: AdmissionRequest<KubeObject>): Problems;
    readonly [subresource: string]: ((object: never, request: never) => Problems) | undefined;
  };
  /** With `'Ignore'`, a write is allowed if the operator is down, or a function throws or hangs. The default is `'Fail'`. */
  readonly failurePolicy?: 'Fail' | 'Ignore';
  /** Only objects whose labels match, before or after the write. The default is all. */
  readonly objectSelector?: Labels;
  /** Only objects in namespaces whose labels match. The default is all that the operator watches. */
  readonly namespaceSelector?: Labels;
  /** Only requests for which each of these CEL expressions is true. The default is all. */
  readonly matchConditions?: readonly { readonly name: string; readonly expression: string }[];
  /** The kind's name in paths. The default is a resource's own, or else the regular English plural. */
  readonly plural?: string;
}

/** Admission for one kind, for `defineOperator`. */
export interface Webhook {
  readonly for: Kind<unknown>;
}

export type Phase = 'default' | 'validate';
export const PHASES: readonly Phase[] = ['default', 'validate'];

export type Handler = (object: never, request: never, client: WebhookClient) => unknown;

const FUNCTIONS = ['default', 'validate', 'validateDelete'] as const;
const MATCHING = ['failurePolicy', 'objectSelector', 'namespaceSelector', 'matchConditions'];

function ensure(holds: boolean, otherwise: string): void {
  if (!holds) throw new UsageError(otherwise);
}

/** A webhook's options, checked and with their defaults. */
export class WebhookDefinition implements Webhook {
  readonly for: Kind<unknown>;
  readonly plural: string;
  readonly failurePolicy: 'Fail' | 'Ignore';
  readonly objectSelector: readonly Requirement[];
  readonly namespaceSelector: readonly Requirement[];
  readonly matchConditions: NonNullable<WebhookOptions<unknown>['matchConditions']>;
  readonly subresources: readonly string[];
  readonly #options: WebhookOptions<unknown>;

  constructor(options: WebhookOptions<unknown>) {
    checkOptions('it', options ?? null, ['for', ...FUNCTIONS, 'validateSubresource', ...MATCHING, 'plural']);
    const { validateSubresource = {}, failurePolicy = 'Fail', matchConditions = [] } = options;
    ensure(isKind(options.for), '"for" must be a kind');
    ensure(
      isRecord(validateSubresource) && Object.keys(validateSubresource).every((name) => /^[a-z]+$/.test(name)),
      '"validateSubresource" must map names such as status to functions',
    );
    const given = [...FUNCTIONS.map((name) => member(options, name)), ...Object.values(validateSubresource)];
    ensure(
      given.some((each) => each !== undefined) &&
        given.every((each) => ['undefined', 'function'].includes(typeof each)),
      'give a function as "default", "validate" or "validateDelete", or in "validateSubresource"',
    );
    ensure(['Fail', 'Ignore'].includes(failurePolicy), `"failurePolicy" must be 'Fail' or 'Ignore'`);
    ensure(
      isList(matchConditions) && matchConditions.every((each) => textAt(each, 'name') && textAt(each, 'expression')),
      `"matchConditions" must list entries such as { name: 'not-nodes', expression: "!('system:nodes' in request.userInfo.groups)" }`,
    );
    for (const condition of matchConditions) checkOptions('a match condition', condition, ['name', 'expression']);
    const own = isResource(options.for) ? options.for.crd.spec.names.plural : pluralOf(options.for.kind.toLowerCase());
    this.for = options.for;
    this.plural = options.plural ?? own;
    ensure(/^[a-z][-a-z\d]*$/.test(this.plural), '"plural" must be a name such as deployments');
    this.failurePolicy = failurePolicy;
    this.objectSelector = parseLabels(options.objectSelector);
    this.namespaceSelector = parseLabels(options.namespaceSelector);
    this.matchConditions = matchConditions;
    this.subresources = Object.keys(validateSubresource).filter((name) => validateSubresource[name]);
    this.#options = options;
  }

  get phases(): Phase[] {
    return PHASES.filter(
      (phase) => this.operations(phase).length > 0 || (phase === 'validate' && this.subresources.length > 0),
    );
  }

  /** The operations on the object itself for which a phase has a function. */
  operations(phase: Phase): AdmissionRequest['operation'][] {
    return (['CREATE', 'UPDATE', 'DELETE'] as const).filter((operation) => this.handler(phase, operation, ''));
  }

  /** The function for a request, if there is one. */
  handler(phase: Phase, operation: string, subresource: string): Handler | undefined {
    const holder = subresource === '' ? this.#options : this.#options.validateSubresource;
    if (phase === 'default' && (subresource !== '' || operation === 'DELETE')) return undefined;
    const name = subresource || (operation === 'DELETE' ? 'validateDelete' : phase);
    const call = member(holder, name) as ((object: unknown, request: unknown) => unknown) | undefined;
    return call && ((object, request) => call.call(holder, object, request));
  }

  /** What a phase is called in the API server's messages. */
  name(phase: Phase): string {
    return `${phase}.${this.plural}.${groupOf(this.for.apiVersion) || 'core'}`;
  }

  /** Where a phase is served. These are kubebuilder's paths. */
  path(phase: Phase): string {
    const { apiVersion, kind } = this.for;
    const parts = [groupOf(apiVersion).replaceAll('.', '-'), apiVersion.split('/').at(-1), kind.toLowerCase()];
    return `/${phase === 'default' ? 'mutate' : 'validate'}-${parts.join('-')}`;
  }
}

/** Defines admission for a kind: functions that fill in defaults, or that validate. */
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
