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

/** Makes the way to a cluster, with the credentials of the profile and no others. It sends nothing yet. */
export type Dial = (profile: Profile) => Promise<Transport>;

/** What an address leads to. An open cluster may well be down. */
export type Link =
  | { readonly is: 'open'; readonly cluster: Cluster }
  | { readonly is: 'blocked'; readonly cause: ClusterFault; readonly waiting: Waiting };

const REQUEST_TIMEOUT = 10_000;
const MAX_BUFFERED = 64 * 2 ** 20;

/** The life of one kubeconfig: its credentials, its sockets and all that is cached through them. */
export class Connection {
  /** Resolves once it is known whether the kubeconfig is valid, and whether its server answers. */
  readonly opened: Promise<Link>;
  /** What `opened` has resolved to. */
  link: Link | undefined;
  #cluster: Cluster | undefined;
  #closed = false;

  /** `read` gives the profile, or throws the reason why there is none. Nothing is done before `turn`. */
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
      const caution = {
        timeout: REQUEST_TIMEOUT,
        maxBuffered: MAX_BUFFERED,
        credentials: credentialsOf(profile),
        where: inCluster(deps.remote),
      };
      http = new Http(await dial(profile), deps.clock, deps.log, caution);
    } catch (error) {
      const waiting = new Waiting(
        {
          finding: 'invalid',
          message: `the kubeconfig of cluster ${deps.remote} is invalid: ${messageOf(error)}`,
          remedy: 'nothing is sent to that cluster until it is mended',
        },
        'cluster',
      );
      return { is: 'blocked', cause: 'invalid-kubeconfig', waiting };
    }
    const cluster = (this.#cluster = new Cluster({ ...deps, http }));
    if (this.#closed) cluster.close();
    await cluster.reach.check(REQUEST_TIMEOUT);
    return { is: 'open', cluster };
  }
}

/** What the server is told, and so could repeat. */
function credentialsOf({ user: { token, basic } }: Profile): string[] {
  const password = basic && [basic.password, Buffer.from(`${basic.username}:${basic.password}`).toString('base64')];
  return [token?.type === 'inline' ? token.text.trim() : '', ...(password ?? [])].filter(isWorthHiding);
}
