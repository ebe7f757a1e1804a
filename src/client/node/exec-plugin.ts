import { doubling } from '../../model/clock.ts';
import { messageOf } from '../../model/errors.ts';
import type { Cluster, Plugin } from '../kubeconfig/profile.ts';
import type { CredentialDeps } from './environment.ts';
import { execInfo, type Issued, parseExecCredential } from './exec-credential.ts';
import { runPlugin } from './run-plugin.ts';

const FIRST_PAUSE = 1000;
/** Short enough that a cluster is used again within 5 s of its plugin being fixed. */
const LONGEST_PAUSE = 4000;
/** The backoff starts again if the plugin has not run for this long. */
const SERIES_GAP = 60_000;

type Outcome =
  | { readonly type: 'issued'; readonly issued: Issued }
  | { readonly type: 'failed'; readonly error: Error };

/** Decides when an exec plugin runs: when its credential has expired or been refused, and never in a hot loop. */
export class ExecPlugin {
  readonly #plugin: Plugin;
  readonly #cluster: Cluster;
  readonly #deps: CredentialDeps;
  readonly #closed = new AbortController();
  #last: Outcome | undefined;
  #refused = false;
  #ended = -Infinity;
  #setbacks = 0;

  constructor(plugin: Plugin, cluster: Cluster, deps: CredentialDeps) {
    this.#plugin = plugin;
    this.#cluster = cluster;
    this.#deps = deps;
  }

  /**
   * Returns the credential and its expiry. During a backoff, it repeats the last result without running the plugin.
   * Calls must not overlap.
   */
  async issue(ca: string | undefined): Promise<Issued> {
    const now = this.#deps.clock.now();
    let last = this.#last;
    if (last?.type === 'issued' && !this.#refused && now < last.issued.expires) return last.issued;
    if (!last || now >= this.#pausedUntil() || now < this.#ended) last = this.#last = await this.#run(ca);
    if (last.type === 'failed') throw last.error;
    const { identity, expires } = last.issued;
    return { identity, expires: Math.max(this.#refused ? 0 : expires, this.#pausedUntil()) };
  }

  /** Notes that the server did not accept the last credential. */
  refuse(): void {
    this.#refused = true;
  }

  /** Kills the plugin if it is running, and starts no other. */
  close(): void {
    this.#closed.abort();
  }

  #pausedUntil(): number {
    return this.#ended + (this.#setbacks === 0 ? 0 : doubling(this.#setbacks, FIRST_PAUSE, LONGEST_PAUSE));
  }

  async #run(ca: string | undefined): Promise<Outcome> {
    const plugin = this.#plugin;
    const { clock, env } = this.#deps;
    if (clock.now() - this.#ended > SERIES_GAP) this.#setbacks = 0;
    let outcome: Outcome;
    try {
      const whole = { ...env, ...plugin.env, KUBERNETES_EXEC_INFO: execInfo(plugin, this.#cluster, ca) };
      const output = await runPlugin(plugin, { ...this.#deps, env: whole }, this.#closed.signal);
      outcome = { type: 'issued', issued: parseExecCredential(output, plugin.apiVersion) };
    } catch (error) {
      const message = `${plugin.origin}: the exec plugin ${JSON.stringify(plugin.command)} failed: ${messageOf(error)}`;
      outcome = { type: 'failed', error: new Error(message) };
    }
    this.#ended = clock.now();
    const lasts = outcome.type === 'issued' && outcome.issued.expires > this.#ended + FIRST_PAUSE;
    this.#setbacks = lasts && !this.#refused ? 0 : this.#setbacks + 1;
    this.#refused = false;
    return outcome;
  }
}
