// Discovers the handlers of each ExtensionConfig, and keeps its CA.

import { type Context, type Controller, defineController } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { z } from 'zod';
import { ExtensionConfig, extensionHandler } from '../../api/extension-config.ts';
import { TOPOLOGY } from '../../api/names.ts';
import { conditionFalse, conditionTrue, setConditions } from '../../core/common/conditions.ts';
import { isPaused } from '../../core/common/preconditions.ts';
import type { Settings } from '../../core/common/settings.ts';
import { type Calls, HOOKS_VERSION } from './calls.ts';
import { addressOf } from './extensions.ts';
import { LIFECYCLE_HOOKS } from './lifecycle.ts';

const KNOWN_HOOKS: readonly string[] = [
  ...LIFECYCLE_HOOKS,
  'GeneratePatches',
  'ValidateTopology',
  'DiscoverVariables',
  'GenerateUpgradePlan',
];
const DNS_LABEL = /^[a-z\d](?:[-a-z\d]{0,61}[a-z\d])?$/;
const Discovered = z.object({ handlers: z.array(extensionHandler).max(512).nullish() });

/** The reasons to refuse an ExtensionConfig. */
export function extensionProblems({
  metadata,
  spec: {
    clientConfig: { url, service },
  },
}: ExtensionConfig): string[] {
  const parsed = url !== undefined && URL.canParse(url) ? new URL(url) : undefined;
  return [
    !DNS_LABEL.test(metadata.name) && 'metadata.name must be a DNS label, with no dot',
    (url === undefined) === (service === undefined) && 'spec.clientConfig must have either url or service',
    url !== undefined &&
      (parsed?.protocol !== 'https:' || parsed.href !== parsed.origin + parsed.pathname) &&
      'spec.clientConfig.url must be an https URL, with no user or query',
    service &&
      ![service.name, service.namespace].every((name) => DNS_LABEL.test(name)) &&
      'spec.clientConfig.service must name a Service and its namespace',
    service?.path !== undefined &&
      !/^[-./\w]*$/.test(service.path) &&
      'spec.clientConfig.service.path must be a plain path',
  ].filter((problem) => typeof problem === 'string');
}

export function extensionController({ labels }: Settings, calls: Calls): Controller {
  return defineController({
    name: 'extension-config',
    for: ExtensionConfig,
    labels,
    optional: true,
    async reconcile(given, ctx) {
      if (isPaused(ctx, given)) return;
      const fail = (message: string) => setConditions(ctx, { Discovered: conditionFalse('NotDiscovered', message) });
      const [problem] = extensionProblems(given);
      if (problem) return fail(problem);
      const { metadata, spec } = await ctx.step(
        { condition: 'Discovered', reason: 'NotDiscovered', successReason: false },
        () => withCa(ctx, given),
      );
      // A new release of the extension may have other handlers.
      ctx.wakeAfter('10m');
      const call = {
        id: metadata.uid,
        title: 'the extension',
        ...addressOf(spec, 'discovery'),
        timeoutSeconds: 10,
        request: { kind: 'DiscoveryRequest' },
      };
      const outcome = calls.outcome(ctx, call);
      // After a failure the earlier handlers stay, so that a hook which blocks is not skipped while its extension is down.
      if (outcome.reply?.status !== 'Success') return fail(outcome.problem ?? `it says: ${outcome.reply.message}`);
      const parsed = Discovered.safeParse(outcome.reply);
      if (!parsed.success) return fail(`its answer has a wrong ${parsed.error.issues[0]?.path.join('.')}`);
      const found = parsed.data.handlers ?? [];
      const bad = found.find(
        ({ name }, index) => !DNS_LABEL.test(name) || found.findIndex((each) => each.name === name) < index,
      );
      if (bad) return fail(`the name of the handler ${JSON.stringify(bad.name)} is repeated, or is no DNS label`);
      const unknown = found.filter(
        ({ requestHook }) => requestHook.apiVersion !== HOOKS_VERSION || !KNOWN_HOOKS.includes(requestHook.hook),
      );
      const handlers = found.map(({ name, requestHook, timeoutSeconds, failurePolicy = 'Fail' }) => ({
        name: `${name}.${metadata.name}`,
        requestHook,
        timeoutSeconds: timeoutSeconds || 10,
        failurePolicy,
      }));
      ctx.report({ handlers: handlers.length > 0 ? handlers : null });
      const unused = unknown.map(({ requestHook }) => requestHook.hook).join(', ');
      setConditions(ctx, {
        Discovered: conditionTrue('Discovered', unused && `these hooks are never called: ${unused}`),
      });
    },
  });
}

async function withCa(ctx: Context, config: ExtensionConfig): Promise<ExtensionConfig> {
  const source = config.metadata.annotations?.[TOPOLOGY.injectCa];
  if (source === undefined) return config;
  const [namespace, name, ...rest] = source.split('/');
  if (!namespace || !name || rest.length > 0)
    return ctx.wait(`the annotation ${TOPOLOGY.injectCa} to be NAMESPACE/NAME`, { retry: false });
  const ca = await ctx.need(Secret, name, { namespace, select: ({ data }) => data?.['ca.crt'] ?? '' });
  if (!ca) return ctx.wait(`Secret ${source} to have the key ca.crt`, { retry: false });
  return ctx.update(ExtensionConfig, config, ({ spec }) => void (spec.clientConfig.caBundle = ca));
}
