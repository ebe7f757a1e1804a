import { createSecureContext, type SecureContext } from 'node:tls';
import { messageOf, UsageError } from '../../model/errors.ts';
import type { Profile } from '../kubeconfig/profile.ts';
import type { CredentialDeps } from './environment.ts';
import { ExecPlugin } from './exec-plugin.ts';
import { type Identity, readAuthority, readIdentity } from './secrets.ts';

const REREAD_INTERVAL = 60_000;
/**
 * With OpenSSL 3.0, Node's default curves make the start of each handshake five times as costly. Later versions keep
 * their default, which includes a post-quantum key exchange.
 */
const CURVES = process.versions.openssl.startsWith('3.0.') ? 'X25519:P-256:P-384:P-521:X448' : undefined;

/** The authorization header and TLS context of a request. The same object is reused until its content changes. */
export interface Credential {
  readonly authorization: string | undefined;
  readonly secureContext: SecureContext | undefined;
}

type Contents = Identity & { readonly ca: string | undefined };

/** Keeps the credential of one profile current. It renews only when asked, so it needs no timer while idle. */
export class Credentials {
  readonly #profile: Profile;
  readonly #deps: CredentialDeps;
  readonly #plugin: ExecPlugin | undefined;
  #stored: Contents;
  #unreadable = false;
  #latest: { readonly contents: Contents; readonly credential: Credential } | undefined;
  #obtained = 0;
  #expires = 0;
  #renewal: Promise<Credential> | undefined;

  /** Reads the profile's files, and fails with a `UsageError` if they are broken. A plugin is not yet run. */
  static async open(profile: Profile, deps: CredentialDeps): Promise<Credentials> {
    return new Credentials(profile, deps, await readContents(profile));
  }

  private constructor(profile: Profile, deps: CredentialDeps, stored: Contents) {
    this.#profile = profile;
    this.#deps = deps;
    this.#stored = stored;
    const { plugin } = profile.user;
    if (plugin) this.#plugin = new ExecPlugin(plugin, profile.cluster, deps);
    else this.#adopt(stored, Infinity);
  }

  /** The credential, unless it is due for renewal. */
  current(): Credential | undefined {
    const now = this.#deps.clock.now();
    // A clock that was set back must not put off the renewal.
    return now >= this.#obtained && now < this.#expires ? this.#latest?.credential : undefined;
  }

  /** Reads the files again, and asks the plugin. Callers at the same time share the work. */
  renew(): Promise<Credential> {
    this.#renewal ??= this.#obtain().finally(() => (this.#renewal = undefined));
    return this.#renewal;
  }

  /** The credential to use after a 401 for this one. Returns the same object if there is no newer one. */
  replace(refused: Credential): Promise<Credential> {
    if (refused === this.#latest?.credential && !this.#renewal && !isAllInline(this.#profile)) {
      this.#expires = 0;
      this.#plugin?.refuse();
    }
    const current = this.current();
    return current ? Promise.resolve(current) : this.renew();
  }

  /** Ends a plugin that is running. */
  close(): void {
    this.#plugin?.close();
  }

  async #obtain(): Promise<Credential> {
    try {
      this.#stored = await readContents(this.#profile);
      this.#unreadable = false;
    } catch (error) {
      // Rotation is seldom atomic: a file may be absent or empty for a moment, or a key newer than its certificate.
      if (!this.#unreadable) this.#deps.warn(`${messageOf(error)} (what was read before stays in use)`);
      this.#unreadable = true;
    }
    const issued = await this.#plugin?.issue(this.#stored.ca);
    return this.#adopt({ ...this.#stored, ...issued?.identity }, issued?.expires ?? Infinity);
  }

  #adopt(contents: Contents, expires: number): Credential {
    const { authorization, ca, cert, key } = contents;
    const before = this.#latest;
    const sameTls = before && before.contents.ca === ca && before.contents.cert === cert && before.contents.key === key;
    const credential =
      sameTls && before.contents.authorization === authorization
        ? before.credential
        : { authorization, secureContext: sameTls ? before.credential.secureContext : this.#secureContext(contents) };
    this.#latest = { contents, credential };
    this.#obtained = this.#deps.clock.now();
    this.#expires = Math.min(expires, isAllInline(this.#profile) ? Infinity : this.#obtained + REREAD_INTERVAL);
    return credential;
  }

  #secureContext({ ca, cert, key }: Contents): SecureContext | undefined {
    const { cluster, user } = this.#profile;
    if (cluster.server.protocol === 'http:') return undefined;
    try {
      // kubectl trusts every certificate in `ca`, while OpenSSL by default trusts only self-signed ones.
      // `allowPartialTrustChain` fixes that, but without `ca` it would make Node 20 ignore NODE_EXTRA_CA_CERTS.
      return createSecureContext({ ca, cert, key, ecdhCurve: CURVES, allowPartialTrustChain: ca !== undefined });
    } catch (error) {
      const origin = user.certificate?.cert.origin ?? user.plugin?.origin ?? cluster.ca?.origin;
      throw new UsageError(`${origin}: OpenSSL refuses the certificate (${messageOf(error)}); issue another`);
    }
  }
}

function isAllInline({ cluster: { ca }, user: { token, certificate, plugin } }: Profile): boolean {
  return !plugin && [ca, token, certificate?.cert, certificate?.key].every((material) => material?.type !== 'file');
}

async function readContents({ cluster, user }: Profile): Promise<Contents> {
  return { ca: await readAuthority(cluster), ...(await readIdentity(user)) };
}
