import { Cluster } from '../cache/cluster.ts';
import { inCluster, type ClusterDeps } from '../cache/cluster-deps.ts';
import type { Change } from '../cache/tracking.ts';
import { Http } from '../client/http.ts';
import type { Profile } from '../client/kubeconfig/profile.ts';
import type { Transport } from '../client/transport.ts';
import { messageOf } from '../model/errors.ts';
import { isWorthHiding } from '../model/redaction.ts';
import { Waiting } from '../model/waiting.ts';
import type { ClusterFault } from './health.ts';

/** Creates the transport to a cluster, with only the profile's credentials. It sends nothing yet. */
export type Dial = (profile: Profile) => Promise<Transport>;

/** The result of connecting to a cluster. `open` only means that the kubeconfig is valid; the cluster may be down. */
export type Link =
  | { readonly is: 'open'; readonly cluster: Cluster }
  | { readonly is: 'blocked'; readonly cause: ClusterFault; readonly waiting: Waiting };

const REQUEST_TIMEOUT = 10_000;
const MAX_BUFFERED = 64 * 2 ** 20;

/** Everything that belongs to one version of a kubeconfig: its credentials, its sockets and its caches. */
export class Connection {
  /** Resolves once it is known whether the kubeconfig is valid, and whether its server answers. */
  readonly opened: Promise<Link>;
  /** What `opened` has resolved to. */
  link: Link | undefined;
  #cluster: Cluster | undefined;
  #closed = false;

  /** `read` returns the profile, or throws if the kubeconfig is invalid. Nothing is done until `turn` resolves. */
  constructor(deps: Omit<ClusterDeps, 'http'>, dial: Dial, read: () => Profile, turn: Promise<void>) {
    this.opened = turn.then(async () => (this.link = await this.#open(deps, dial, read)));
  }

  get lastSuccess(): number | undefined {
    return this.#cluster?.deps.http.lastSuccess;
  }

  close(cause?: Change): void {
    this.#closed = true;
    this.#cluster?.close(cause);
  }

  async #open(deps: Omit<ClusterDeps, 'http'>, dial: Dial, read: () => Profile): Promise<Link> {
    let http: Http;
    try {
      const profile = read();
      if (profile.namespace !== 'default')
        deps.log.warn("the namespace of a kubeconfig's context is ignored; in another cluster the default is default");
      const limits = {
        timeout: REQUEST_TIMEOUT,
        maxBuffered: MAX_BUFFERED,
        credentials: credentialsOf(profile),
        where: inCluster(deps.remote),
      };
      http = new Http(await dial(profile), deps.clock, deps.log, limits);
    } catch (error) {
      const waiting = new Waiting(
        {
          finding: 'invalid',
          message: `the kubeconfig of cluster ${deps.remote} is invalid: ${messageOf(error)}`,
          remedy: 'nothing is sent to that cluster until it is fixed',
        },
        'cluster',
      );
      return { is: 'blocked', cause: 'invalid-kubeconfig', waiting };
    }
    const cluster = (this.#cluster = new Cluster({ ...deps, http }));
    if (this.#closed) cluster.close();
    await cluster.reachability.check(REQUEST_TIMEOUT);
    return { is: 'open', cluster };
  }
}

/** The credentials that are sent to the server. They are redacted if it repeats them in an error. */
function credentialsOf({ user: { token, basic } }: Profile): string[] {
  const password = basic && [basic.password, Buffer.from(`${basic.username}:${basic.password}`).toString('base64')];
  return [token?.type === 'inline' ? token.text.trim() : '', ...(password ?? [])].filter(isWorthHiding);
}
