// Finds the handlers that ExtensionConfigs have registered, and asks them.

import { type Context, type Frozen, type KubeObject, parseSelector, Waiting } from 'evenkeel';
import { Namespace } from 'evenkeel/kinds';
import type { z } from 'zod';
import { ExtensionConfig, type ExtensionHandler } from '../../api/extension-config.ts';
import { ANNOTATION } from '../../api/names.ts';
import type { TextMap } from '../objects.ts';
import { type Call, type Calls, HOOKS_VERSION, type Reply } from './calls.ts';

const DEFAULT_TIMEOUT = 10;

/** A question to one handler. */
export interface Question<Answer> extends Pick<Call, 'request' | 'context'> {
  /** `HANDLER.CONFIG`. */
  readonly name: string;
  readonly hook: string;
  readonly answer: z.ZodType<Answer>;
  /** Laid over the settings of the ExtensionConfig. */
  readonly settings?: TextMap | undefined;
  /** Tells apart the questions that one object has for one handler. */
  readonly asker?: string;
}

type Registered = ExtensionHandler & { readonly config: ExtensionConfig['spec'] };

/** The address of one of an extension's paths, and the CA to trust there. */
export function addressOf(
  { clientConfig: { url, service, caBundle } }: ExtensionConfig['spec'],
  path: string,
): Pick<Call, 'url' | 'ca'> {
  const base = service
    ? `https://${service.name}.${service.namespace}.svc:${service.port ?? 443}/${service.path?.replace(/^\//, '') ?? ''}`
    : (url ?? '');
  return {
    url: `${base.replace(/\/$/, '')}/${HOOKS_VERSION}/${path.toLowerCase()}`,
    ca: caBundle && Buffer.from(caBundle, 'base64').toString(),
  };
}

export class Extensions {
  readonly #calls: Calls;
  readonly #labels: TextMap | undefined;

  /** Only the ExtensionConfigs with these labels are used. The default is all. */
  constructor(calls: Calls, labels?: TextMap) {
    this.#calls = calls;
    this.#labels = labels;
  }

  /** The handlers of a hook that serve an object's namespace. It waits for an extension that is yet to be discovered. */
  async handlers(ctx: Context, { metadata }: Frozen<KubeObject>, hook: string): Promise<Registered[]> {
    const select = ({ metadata: { name, annotations = {} }, spec, status }: ExtensionConfig) => ({
      name,
      spec,
      handlers: status?.handlers,
      isNew:
        !(ANNOTATION.paused in annotations) &&
        !status?.handlers?.length &&
        !status?.conditions?.some((each) => each.type === 'Discovered' && each.status === 'True'),
    });
    const found: Registered[] = [];
    const configs = await ctx.list(ExtensionConfig, { labels: this.#labels, select }).catch((error: unknown) => {
      if (error instanceof Waiting && error.on === 'kind') return [];
      throw error;
    });
    for (const { name, spec, handlers = [], isNew } of configs) {
      const selector = parseSelector(spec.namespaceSelector);
      const labels =
        selector.text &&
        (await ctx.get(Namespace, metadata.namespace ?? '', {
          metadataOnly: true,
          select: (it) => it.metadata.labels,
        }));
      if (selector.text && !selector.matches(labels || {})) continue;
      // It may have a hook that should block, as when it is applied together with the Cluster.
      if (isNew) throw new Waiting(`ExtensionConfig ${name} to be discovered`, { retry: false });
      for (const handler of handlers) if (handler.requestHook.hook === hook) found.push({ ...handler, config: spec });
    }
    return found;
  }

  /** Returns a handler's answer, or undefined if it has failed and that is to be ignored. Otherwise it parks the key. */
  async call<Answer>(
    ctx: Context,
    object: Frozen<KubeObject>,
    question: Question<Answer>,
  ): Promise<(Answer & Reply) | undefined> {
    const { name, hook, request, context, answer, settings, asker = '' } = question;
    const handler = (await this.handlers(ctx, object, hook)).find((each) => each.name === name);
    if (!handler)
      throw new Waiting(`an ExtensionConfig with the ${hook} handler ${name}, for this namespace`, { retry: false });
    const { reply, problem } = this.#calls.outcome(ctx, {
      id: `${object.metadata.uid} ${name} ${asker}`,
      title: `the ${hook} handler ${name}`,
      ...addressOf(handler.config, `${hook}/${name.slice(0, name.indexOf('.'))}`),
      timeoutSeconds: handler.timeoutSeconds || DEFAULT_TIMEOUT,
      request: { kind: `${hook}Request`, settings: { ...handler.config.settings, ...settings }, ...request },
      context,
    });
    if (!reply && handler.failurePolicy === 'Ignore') return undefined;
    const parsed = reply?.status === 'Success' ? answer.safeParse(reply) : undefined;
    if (reply && parsed?.success) return { ...reply, ...parsed.data };
    const why =
      problem ??
      (parsed ? `its answer has a wrong ${parsed.error?.issues[0]?.path.join('.')}` : `it says: ${reply.message}`);
    throw new Waiting(`the ${hook} handler ${name}, which has failed: ${why}`, { retry: false });
  }
}
