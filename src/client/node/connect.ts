import type { Clock } from '../../model/clock.ts';
import type { Profile } from '../kubeconfig/profile.ts';
import type { Transport } from '../transport.ts';
import { proxyFromEnvironment } from './choose-proxy.ts';
import { Credentials } from './credentials.ts';
import type { Environment, CredentialDeps } from './environment.ts';
import { findProfile, type ProfileSearch } from './find-profile.ts';
import { NodeTransport } from './node-transport.ts';

/** The options of `connect`. */
export interface ConnectOptions extends ProfileSearch {
  readonly clock: Clock;
  /** Also the environment of an exec plugin. Default: `process.env`. */
  readonly env?: Environment;
}

/** The transport to a cluster, with the server's URL and the default namespace. */
export interface Connection {
  readonly transport: Transport;
  /** The server's URL, fit for messages. */
  readonly server: string;
  /** The namespace of the context or of the service account, or else `default`. */
  readonly namespace: string;
}

/**
 * Finds the cluster as kubectl would, and reads its credentials. Nothing is dialled and no plugin is run before the
 * first request. Fails with a `UsageError`.
 */
export async function connect(options: ConnectOptions): Promise<Connection> {
  const { clock, warn, env = process.env } = options;
  const profile = await findProfile(options, env);
  const transport = await transportFor(profile, { clock, env, warn });
  return { transport, server: profile.cluster.server.href.replace(/\/+$/, ''), namespace: profile.namespace };
}

/** Creates the transport for a profile, with only that profile's credentials. Throws a `UsageError`. */
export async function transportFor(given: Profile, deps: CredentialDeps): Promise<Transport> {
  const { server, proxy = proxyFromEnvironment(server, deps.env) } = given.cluster;
  const profile = { ...given, cluster: { ...given.cluster, proxy } };
  return new NodeTransport(profile, await Credentials.open(profile, deps));
}
