import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import type { Cluster } from '../../cache/cluster.ts';
import { retryUntilReachable } from '../../cache/retry-until-reachable.ts';
import { hasCode, staleError } from '../../client/api-error.ts';
import { keyPair } from '../../client/node/secrets.ts';
import { getObject } from '../../client/requests.ts';
import { sendWrite } from '../../client/write.ts';
import { entriesOf } from '../../client/managed-text.ts';
import type { Target } from '../../client/target.ts';
import { type WireObject, wireObject } from '../../client/wire-object.ts';
import { type JsonObject, listAt, member, textAt } from '../../model/json.ts';
import { kind, type Kind } from '../../model/kind.ts';
import { CA_MANAGER } from '../install/names.ts';
import type { KeyPair } from '../serving/certificate-folder.ts';
import { BACKDATED, selfSigned } from '../serving/self-signed.ts';
import { addressOf } from './configurations.ts';

export interface OwnCertificateOptions {
  readonly host: string;
  /** Where this operator is reached, as `addressOf` gives it. A conversion that is served elsewhere is left alone. */
  readonly address: string;
  /** Where all replicas keep it. */
  readonly secret: { readonly namespace: string; readonly name: string };
  /** The webhook configurations and CRDs that must trust it. */
  readonly caConsumers: readonly { readonly kind: Kind<unknown>; readonly name: string }[];
}

const SECRET = kind('v1', 'Secret');
const RENEW_BEFORE = 120 * 86_400_000;
/** How long every API server is given to hear of a new certificate before it is served. */
const SPREAD = 10_000;
/** How long earlier certificates stay trusted beside a new one. */
const OVERLAP = 600_000;
const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n/g;

const encode = (text: string): string => Buffer.from(text).toString('base64');

/**
 * A certificate that the operator issues, rotates and injects itself. The Secret holds the newest and the one before,
 * and for a while both are trusted. So replicas need agree on nothing else, and no request meets a certificate that is not trusted.
 */
export class OwnCertificate {
  /** The certificate to serve. `undefined` before the first `sync`. */
  serving: KeyPair | undefined;
  readonly #cluster: Cluster;
  readonly #options: OwnCertificateOptions;
  readonly #signal: AbortSignal;
  readonly #lastRead = new Map<object, WireObject | undefined>();
  #trusted: { readonly cert: string; readonly since: number } | undefined;

  constructor(cluster: Cluster, options: OwnCertificateOptions, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#options = options;
    this.#signal = signal;
  }

  /** Issues, rotates and injects the certificate as needed. Returns true if nothing remains to be done. */
  async sync(): Promise<boolean> {
    const { clock, log } = this.#cluster.deps;
    const [newest, before] = await this.#pairs();
    const age = clock.now() - Date.parse(new X509Certificate(newest.cert).validFrom) - BACKDATED;
    const previous = age < OVERLAP ? before : undefined;
    // Another replica may still serve a certificate that the Secret has lost.
    const bundleFor = (present: string): string =>
      [...new Set([newest.cert, previous?.cert ?? '', ...(age < OVERLAP ? (present.match(PEM) ?? []) : [])])].join('');
    let [isInjected, wasInjected] = [true, true];
    for (const caConsumer of this.#options.caConsumers) {
      const found = await this.#inject(caConsumer, bundleFor);
      wasInjected &&= found !== 'injected';
      // A conversion is often about to be moved here, and fails from then until the next sync.
      isInjected &&= found !== 'absent' && found !== 'elsewhere';
      if (found !== 'absent') continue;
      log.warn(`${caConsumer.kind.kind} ${caConsumer.name} does not exist, so its webhooks are not called`, {
        remedy: 'apply what "evenkeel manifests" prints, or pass --install-crds',
      });
    }
    if (this.#trusted?.cert !== newest.cert) {
      const wasAllAlong = wasInjected && !this.serving;
      this.#trusted = { cert: newest.cert, since: wasAllAlong ? -Infinity : clock.now() };
    }
    const hasSpread = clock.now() - this.#trusted.since >= SPREAD;
    this.serving = hasSpread || !previous ? newest : previous;
    return isInjected && this.serving === newest;
  }

  #pairs(): Promise<[newest: KeyPair, previous: KeyPair | undefined]> {
    const { http, clock, log } = this.#cluster.deps;
    const { secret, host } = this.#options;
    return retryUntilReachable(this.#cluster, SECRET, this.#signal, async (served) => {
      const stored = await getObject(http, { kind: served, ...secret });
      const [newest, before] = ['tls', 'previous'].map((prefix) => pairIn(stored, prefix));
      if (newest && this.#isValidFor(newest, RENEW_BEFORE))
        return [newest, before && this.#isValidFor(before, 0) ? before : undefined];
      const previous = [newest, this.serving].find((pair) => pair && this.#isValidFor(pair, 0));
      const issued = await selfSigned('evenkeel webhooks', [host], clock.now());
      const data = {
        'tls.crt': encode(issued.cert),
        'tls.key': encode(issued.key),
        'previous.crt': encode(previous?.cert ?? ''),
        'previous.key': encode(previous?.key ?? ''),
      };
      const { namespace, name } = secret;
      const write = stored
        ? ({ verb: 'patch', target: { kind: served, ...secret }, body: guarded(stored, { data }) } as const)
        : ({ verb: 'create', target: { kind: served, namespace }, body: { metadata: { name }, data } } as const);
      await sendWrite(http, write).catch((error: unknown) => {
        // Another replica was quicker, and the next attempt finds what it issued.
        throw hasCode(error, 409) ? staleError(`store the webhooks' certificate`) : error;
      });
      log.info('issued a certificate for the webhooks', { secret: `${namespace}/${name}` });
      return [issued, previous];
    });
  }

  #isValidFor({ cert }: KeyPair, margin: number): boolean {
    const { host } = this.#options;
    const parsed = new X509Certificate(cert);
    const fits = isIP(host) ? parsed.checkIP(host) : parsed.checkHost(host);
    return fits !== undefined && Date.parse(parsed.validTo) - margin > this.#cluster.deps.clock.now();
  }

  #inject(
    caConsumer: OwnCertificateOptions['caConsumers'][number],
    bundleFor: (present: string) => string,
  ): Promise<'absent' | 'elsewhere' | 'found' | 'injected'> {
    const { http } = this.#cluster.deps;
    return retryUntilReachable(this.#cluster, caConsumer.kind, this.#signal, async (served) => {
      const target = { kind: served, namespace: '', name: caConsumer.name };
      const stored = await this.#read(caConsumer, target);
      if (!stored) return 'absent';
      const conversion = member(member(member(stored, 'spec'), 'conversion'), 'webhook');
      if (conversion && addressOf(member(conversion, 'clientConfig')) !== this.#options.address) return 'elsewhere';
      const callers = conversion ? [conversion] : listAt(stored, 'webhooks');
      const bundles = callers.map((caller) => textAt(member(caller, 'clientConfig'), 'caBundle'));
      const caBundle = encode(bundleFor(bundles.map((bundle) => Buffer.from(bundle, 'base64').toString()).join('')));
      if (bundles.every((bundle) => bundle === caBundle)) {
        if (conversion) await this.#disown(target, stored);
        return 'found';
      }
      const webhooks = callers.map((caller) => ({
        ...(caller as JsonObject),
        clientConfig: { ...(member(caller, 'clientConfig') as JsonObject), caBundle },
      }));
      const patch = conversion ? { spec: { conversion: { webhook: webhooks[0] } } } : { webhooks };
      const query = { fieldManager: CA_MANAGER };
      const reply = await sendWrite(http, { verb: 'patch', target, body: guarded(stored, patch), query });
      if (conversion) await this.#disown(target, wireObject(reply));
      return 'injected';
    });
  }

  /** Reads the parts that hold a `caBundle`. A CRD can be large, so it is fetched whole only when it has changed. */
  async #read(caConsumer: object, target: Target & { readonly name: string }): Promise<WireObject | undefined> {
    const { http } = this.#cluster.deps;
    const last = this.#lastRead.get(caConsumer);
    if (last && (await getObject(http, target, true))?.metadata.resourceVersion === last.metadata.resourceVersion)
      return last;
    const stored = await getObject(http, target);
    const parts = stored && { ...stored, spec: { conversion: member(member(stored, 'spec'), 'conversion') } };
    this.#lastRead.set(caConsumer, parts);
    return parts;
  }

  /**
   * Gives up the ownership of a CRD's `caBundle`. Server-side apply keeps a field that another manager owns, and so
   * could never remove the conversion webhook.
   */
  async #disown(target: Target, { metadata }: WireObject): Promise<void> {
    const entries = entriesOf(metadata.managedFields);
    const managedFields = entries.filter(({ manager }) => manager !== CA_MANAGER);
    if (managedFields.length === entries.length) return;
    const body = { metadata: { resourceVersion: metadata.resourceVersion, managedFields } };
    await sendWrite(this.#cluster.deps.http, { verb: 'patch', target, body, query: { fieldManager: CA_MANAGER } });
  }
}

function guarded({ metadata: { resourceVersion } }: WireObject, patch: object): object {
  return { metadata: { resourceVersion }, ...patch };
}

function pairIn(secret: unknown, prefix: string): KeyPair | undefined {
  const read = (ending: string): string =>
    Buffer.from(textAt(member(secret, 'data'), prefix + ending), 'base64').toString();
  const [cert, key] = [read('.crt'), read('.key')];
  try {
    keyPair({ text: cert, origin: '' }, { text: key, origin: '' });
    return { cert, key };
  } catch {
    return undefined;
  }
}
