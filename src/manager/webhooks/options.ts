import { isNamespace } from '../../client/kubeconfig/choose.ts';
import { UsageError } from '../../model/errors.ts';
import { type BindAddress, bindAddress } from '../serving/listen.ts';
import type { WebhookTarget } from './configurations.ts';

/** How webhooks and conversions are served. They are served only if one of the first three options is set. */
export interface WebhookServerOptions {
  /** A folder with `tls.crt` and `tls.key`, which are reread. */
  readonly webhookCertPath?: string;
  /**
   * The Service in front of the operator, as `NAME` or `NAMESPACE/NAME`. A certificate is issued, rotated and injected.
   */
  readonly webhookService?: string;
  /** The same for an operator outside the cluster, at a URL such as `https://10.0.0.5:9443`. */
  readonly webhookUrl?: string;
  /** The default is `:9443`. */
  readonly webhookBindAddress?: string;
}

export type WebhookServing = { readonly address: BindAddress } & (
  | { readonly certPath: string; readonly target?: undefined }
  | { readonly certPath?: undefined; readonly target: WebhookTarget }
);

/**
 * Validates the webhook options. Returns `undefined` if they ask for no server, and throws a `UsageError` if they are
 * wrong.
 */
export function webhookServingOf(
  options: WebhookServerOptions,
  ownNamespace: string,
  watched?: readonly string[],
): WebhookServing | undefined {
  const { webhookCertPath: certPath, webhookService: service, webhookUrl: url, webhookBindAddress } = options;
  const ways = [certPath, service, url].filter((way) => way !== undefined).length;
  if (ways > 1 || (ways === 0 && webhookBindAddress !== undefined))
    throw new UsageError(
      'to serve webhooks, give exactly one of --webhook-cert-path, --webhook-service and --webhook-url',
    );
  const address = bindAddress('--webhook-bind-address', webhookBindAddress ?? ':9443');
  if (!address) return undefined;
  if (certPath !== undefined) return { address, certPath };
  if (url !== undefined) return { address, target: { url: originOf(url), namespace: ownNamespace, watched } };
  return service === undefined ? undefined : { address, target: { ...serviceTarget(service, ownNamespace), watched } };
}

/** Checks the value of `--webhook-url`. */
export function originOf(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' || url.href !== `${url.origin}/`)
    throw new UsageError('--webhook-url must be like https://HOST:PORT, with no path');
  return url.origin;
}

function serviceTarget(text: string, ownNamespace: string): WebhookTarget {
  const [service = '', namespace = ownNamespace, ...rest] = text.split('/').toReversed();
  if (rest.length > 0 || !isNamespace(service) || !isNamespace(namespace))
    throw new UsageError('--webhook-service must be the NAME or NAMESPACE/NAME of a Service');
  return { service, namespace };
}
