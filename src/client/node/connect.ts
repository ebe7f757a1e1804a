import type { Clock } from '../../model/clock.ts';
import type { Transport } from '../transport.ts';
import { proxyFromEnvironment } from './choose-proxy.ts';
import { Credentials } from './credentials.ts';
import type { Environment } from './environment.ts';
import { findProfile, type ProfileSearch } from './find-profile.ts';
import { NodeTransport } from './node-transport.ts';

/** What `connect` takes. */
export interface ConnectOptions extends ProfileSearch {
  readonly clock: Clock;
  /** Also the environment of an exec plugin. Default: `process.env`. */
  readonly env?: Environment;
}

/** The way to a cluster. */
export interface Connection {
  readonly transport: Transport;
  /** The server's URL, fit for messages. */
  readonly server: string;
  /** That of the context or the service account, or else `default`. */
  readonly namespace: string;
}

/**
 * Finds the cluster as kubectl would, and reads its credentials. Nothing is dialled and no plugin is run before the
 * first request. Fails with a `UsageError`.
 */
export async function connect(options: ConnectOptions): Promise<Connection> {
  const { clock, warn, env = process.env } = options;
  const found = await findProfile(options, env);
  const { server, proxy = proxyFromEnvironment(server, env) } = found.cluster;
  const profile = { ...found, cluster: { ...found.cluster, proxy } };
  const transport = new NodeTransport(profile, await Credentials.open(profile, { clock, env, warn }));
  return { transport, server: server.href.replace(/\/+$/, ''), namespace: profile.namespace };
}
