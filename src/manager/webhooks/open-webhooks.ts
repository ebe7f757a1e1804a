import type { Clock } from '../../model/clock.ts';
import { UsageError } from '../../model/errors.ts';
import type { Logger } from '../../model/log.ts';
import { unservedVersionsOf, withoutAddedVersions } from '../../model/resource.ts';
import { OperatorDefinition } from '../define-operator.ts';
import type { WebhookServing } from './options.ts';
import type { WebhookServer, WebhookServerSetting } from './webhook-server.ts';

const REMEDY = 'pass --webhook-service, --webhook-url or --webhook-cert-path';

/**
 * Starts the webhook server if the options ask for one. If they do not, and an operator has webhooks, it logs why they
 * are not served.
 */
export async function openWebhooks(
  setting: Omit<WebhookServerSetting, 'serving'> & { readonly serving: WebhookServing | undefined },
  isInProcess: boolean,
  deps: { readonly clock: Clock; readonly log: Logger },
): Promise<WebhookServer | undefined> {
  const { serving, hooks } = setting;
  if (serving && isInProcess)
    throw new UsageError('the embedded server calls webhooks in process; leave out the --webhook flags');
  if (serving && hooks.isEmpty)
    deps.log.warn('the --webhook flags have no effect, since the operator has no webhook or older version');
  if (!serving && !hooks.isEmpty && !isInProcess) {
    deps.log.warn("the operator's webhooks and conversions are not served", {
      remedy: REMEDY,
    });
  }
  if (!serving || hooks.isEmpty) return undefined;
  const server = new (await import('./webhook-server.ts')).WebhookServer({ ...setting, serving });
  try {
    await server.open(deps);
    return server;
  } catch (error) {
    await server.close();
    throw error;
  }
}

/**
 * The operators without the versions that `withVersions` added, for a process that serves no conversion. The API server
 * would fail every request at such a version.
 */
export function withoutConversions(operators: readonly OperatorDefinition[], log: Logger): OperatorDefinition[] {
  return operators.map((operator) => {
    const resources = operator.resources.map(withoutAddedVersions);
    const names = new Set(resources.flatMap(unservedVersionsOf));
    if (names.size === 0) return operator;
    log.warn(`${operator.name} does not serve its kinds at ${[...names].join(' or ')}, since that takes its webhooks`, {
      remedy: REMEDY,
    });
    const { name, controllers, webhooks, permissions } = operator;
    return new OperatorDefinition({ name, controllers, webhooks, resources, permissions });
  });
}
