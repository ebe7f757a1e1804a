import type { WireObject } from '../../client/wire-object.ts';
import { listAt, member, textAt } from '../../model/json.ts';
import type { LabelSelector } from '../../model/selector.ts';
import { serviceIn, type ServicePort } from './services.ts';

/** An admission webhook, or the conversion webhook of a CRD. */
export interface Webhook {
  /** Empty for a conversion. */
  readonly name: string;
  /** `undefined` if it is called by URL. */
  readonly service: ServicePort | undefined;
  /** Whether a request fails when the webhook does. */
  readonly blocks: boolean;
  /** Such as `CREATE/UPDATE of pods`. */
  readonly guards: readonly string[];
  readonly namespaceSelector: LabelSelector | undefined;
}

export function admissionWebhooksOf(configuration: WireObject): Webhook[] {
  return listAt(configuration, 'webhooks')
    .map((webhook) => ({
      name: textAt(webhook, 'name'),
      service: serviceIn(member(webhook, 'clientConfig')),
      blocks: textAt(webhook, 'failurePolicy') !== 'Ignore',
      guards: listAt(webhook, 'rules').flatMap(guardsOf),
      namespaceSelector: member(webhook, 'namespaceSelector') as LabelSelector | undefined,
    }))
    .filter(({ guards }) => guards.length > 0);
}

function guardsOf(rule: unknown): string[] {
  const texts = (key: string): string[] => listAt(rule, key).map(String);
  const operations = texts('operations').includes('*') ? 'every write' : texts('operations').join('/');
  return texts('apiGroups').flatMap((group) =>
    texts('resources').map((resource) => `${operations} of ${resource}${group && group !== '*' ? `.${group}` : ''}`),
  );
}

/** With only one version, there is nothing to convert. */
export function conversionWebhooksOf(crd: WireObject): Webhook[] {
  const spec = member(crd, 'spec');
  const config = member(member(member(spec, 'conversion'), 'webhook'), 'clientConfig');
  const served = listAt(spec, 'versions').filter((each) => member(each, 'served') === true);
  const versions = new Set([
    ...served.map((each) => textAt(each, 'name')),
    ...listAt(member(crd, 'status'), 'storedVersions'),
  ]);
  if (!config || versions.size < 2) return [];
  const guards = [`conversion of ${crd.metadata.name}`];
  return [{ name: '', service: serviceIn(config), blocks: true, guards, namespaceSelector: undefined }];
}
