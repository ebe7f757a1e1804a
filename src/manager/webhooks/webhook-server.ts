import { createServer, type Server } from 'node:https';
import type { Cluster } from '../../cache/cluster.ts';
import { addressOf as hostAndPortOf } from '../../client/node/address.ts';
import { type Cancel, jittered, sleep } from '../../model/clock.ts';
import { messageOf } from '../../model/errors.ts';
import { converterFor } from '../../model/resource.ts';
import type { OperatorDefinition } from '../define-operator.ts';
import { followKeyPair, type KeyPair, readKeyPair } from '../serving/certificate-folder.ts';
import { listen, type Listener } from '../serving/listen.ts';
import { ReviewHandler } from './review-handler.ts';
import { addressOf, clientConfigFor, configurationsOf, type WebhookTarget } from './configurations.ts';
import { Endpoint, type Meter } from './endpoint.ts';
import type { Hooks } from './hooks.ts';
import type { WebhookServing } from './options.ts';
import { deferringToOtherReleases } from './other-releases.ts';
import { OwnCertificate } from './own-certificate.ts';
import { clientOf, type WebhookClient } from './webhook-reads.ts';

export interface WebhookServerSetting {
  readonly serving: WebhookServing;
  readonly operators: readonly OperatorDefinition[];
  readonly hooks: Hooks;
  /** The name of the Secret for a certificate of our own. */
  readonly secret: string;
  readonly meterFor: (paths: readonly string[]) => Meter | undefined;
}

const SYNC_INTERVAL = { calm: 30_000, unsettled: 2000 };

/** Serves webhooks and conversions over TLS. Every replica does, whether or not it leads. */
export class WebhookServer {
  readonly #setting: WebhookServerSetting;
  readonly #server: Server = createServer({
    requestTimeout: 30_000,
    headersTimeout: 10_000,
    keepAliveTimeout: 120_000,
  });
  readonly #client: { -readonly [K in keyof WebhookClient]: WebhookClient[K] } = {
    namespaces: [],
    request: () => Promise.reject(new Error('the operator is still starting; try again')),
  };
  #listener: Listener | undefined;
  #unfollow: Cancel | undefined;

  constructor(setting: WebhookServerSetting) {
    this.#setting = setting;
  }

  get target(): WebhookTarget | undefined {
    return this.#setting.serving.target;
  }

  /** Takes the port, so that a mistake shows before anything is sent. Fails with a `UsageError`. */
  async open(deps: Pick<Cluster['deps'], 'clock' | 'log'>): Promise<void> {
    const { serving, hooks, meterFor } = this.#setting;
    const { certPath } = serving;
    if (certPath !== undefined) {
      const read = (): Promise<KeyPair> => readKeyPair('--webhook-cert-path', certPath);
      const first = await read();
      this.#server.setSecureContext(first);
      this.#unfollow = followKeyPair(read, first, deps, (pair) => this.#server.setSecureContext(pair));
    }
    const answers = new ReviewHandler(hooks, { ...deps, client: this.#client });
    const { answer } = new Endpoint(answers, meterFor(answers.paths));
    this.#listener = await listen(
      this.#server,
      serving.address,
      deferringToOtherReleases(answer, answers.paths, deps.log),
      'POST',
    );
    deps.log.info('serving the webhooks', { address: `https://${this.#listener.address}` });
  }

  /** Lets the webhooks read this cluster. */
  connect(cluster: Cluster): void {
    Object.assign(this.#client, clientOf(cluster));
  }

  /** Resolves once there is a certificate to serve, and keeps it current until the signal aborts. */
  async certify(cluster: Cluster, signal: AbortSignal): Promise<void> {
    const { target } = this;
    if (!target) return;
    const { operators, secret } = this.#setting;
    const crds = operators.flatMap(({ resources }) => resources.filter(converterFor).map(({ crd }) => crd));
    const caConsumers = [...operators.flatMap((operator) => configurationsOf(operator, target)), ...crds];
    const certificate = new OwnCertificate(
      cluster,
      {
        host: 'url' in target ? hostAndPortOf(new URL(target.url)).host : `${target.service}.${target.namespace}.svc`,
        address: addressOf(clientConfigFor(target, '')),
        secret: { name: secret, namespace: target.namespace },
        caConsumers: caConsumers.map(({ apiVersion, kind, metadata }) => ({
          kind: { apiVersion, kind },
          name: metadata.name,
        })),
      },
      signal,
    );
    const sync = async (): Promise<boolean> => {
      const before = certificate.serving?.cert;
      const isCalm = await certificate.sync();
      if (certificate.serving && certificate.serving.cert !== before)
        this.#server.setSecureContext(certificate.serving);
      return isCalm;
    };
    const { clock, random, log } = cluster.deps;
    const keepTending = async (isCalm: boolean): Promise<void> => {
      while (!signal.aborted) {
        await sleep(clock, jittered(SYNC_INTERVAL[isCalm ? 'calm' : 'unsettled'], random), signal);
        isCalm = await sync().catch((error: unknown) => {
          if (!signal.aborted) log.warn("the webhooks' certificate cannot be tended", { cause: messageOf(error) });
          return false;
        });
      }
    };
    void keepTending(await sync());
  }

  async close(): Promise<void> {
    this.#unfollow?.();
    await this.#listener?.close();
  }
}
