import { hasCode } from '../../client/api-error.ts';
import { sendWrite, type Write } from '../../client/write.ts';
import type { JsonObject } from '../../model/json.ts';
import { exactFormOf } from '../../model/large-integers.ts';
import { hasRulesForOlderVersions, type Resource } from '../../model/resource.ts';
import type { AdmissionRequest } from './admission-request.ts';
import { type Handler, type Phase, WebhookDefinition } from './define-webhook.ts';
import type { WebhookClient } from './webhook-reads.ts';

/**
 * Holds writes at older versions to the CEL rules of the current one. The API server checks a write only against the
 * schema of the version that it was sent in. So this webhook gets the converted object, and sends it back as a dry run.
 */
class VersionRules extends WebhookDefinition {
  constructor(resource: Resource<unknown>) {
    const version = JSON.stringify(resource.apiVersion.split('/').at(-1));
    super({
      for: resource,
      validateSubresource: { status() {} },
      matchConditions: [{ name: 'older-version', expression: `request.requestKind.version != ${version}` }],
    });
  }

  override handler(phase: Phase, operation: string, subresource: string): Handler | undefined {
    if (phase === 'default' || operation === 'DELETE') return undefined;
    return (object: JsonObject, request: AdmissionRequest, client) =>
      this.#dryRun(exactFormOf(object), request, subresource, client);
  }

  override name(phase: Phase): string {
    return super.name(phase).replace('.', '.rules.');
  }

  override path(phase: Phase): string {
    return super.path(phase).replace('-', '-rules-');
  }

  async #dryRun(object: JsonObject, request: AdmissionRequest, subresource: string, client: WebhookClient) {
    const { namespace, name, labels, annotations } = object.metadata as JsonObject;
    const part = subresource || 'spec';
    try {
      await client.request(this.for, (http, kind) => {
        const target = { kind, namespace: request.namespace };
        const write: Write = request.old
          ? {
              verb: 'patch',
              target: { ...target, name: request.name, subresource: subresource || undefined },
              body: {},
              operations: [{ op: 'add', path: `/${part}`, value: object[part] ?? {} }],
            }
          : { verb: 'create', target, body: { ...object, metadata: { namespace, name, labels, annotations } } };
        return sendWrite(http, { ...write, query: { dryRun: 'All' } });
      });
    } catch (error) {
      if (hasCode(error, 422) && error.causes.some(({ reason }) => reason.startsWith('FieldValue')))
        return [`as ${this.for.apiVersion}, ${error.serverMessage}`];
      // Any other refusal is not about the schema, and the request itself meets it too if it applies.
      if (!hasCode(error, 400, 403, 404, 409, 422)) throw error;
    }
    return [];
  }
}

/** The webhooks that these resources need for their rules. */
export function versionRulesOf(resources: readonly Resource<unknown>[]): WebhookDefinition[] {
  return resources.filter(hasRulesForOlderVersions).map((resource) => new VersionRules(resource));
}
