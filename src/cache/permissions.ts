import { hasCode } from '../client/api-error.ts';
import { type Cancel, jittered } from '../model/clock.ts';
import type { Diagnosis } from '../model/finding.ts';
import { member } from '../model/json.ts';
import { Notifier } from './notifier.ts';
import type { Reachability } from './reachability.ts';
import { type Access, type Grants, reviewRules } from './rules-review.ts';
import { inCluster, type ClusterDeps } from './cluster-deps.ts';
import type { Dependency, Listener } from './tracking.ts';

const DENIAL =
  /User ".*" cannot (\w+) resource "([^"/]+)(?:\/([^"]+))?" in API group "([^"]*)"(?: in the namespace "([^"]+)")?/;
const PROBE_INTERVAL = 3000;

/**
 * The access that a 403 denies, read from the server's message. A 403 from admission, as for a quota, returns
 * `undefined`.
 */
export function deniedAccess(error: unknown): Access | undefined {
  if (!hasCode(error, 403)) return undefined;
  const [, verb, resource = '', subresource, group = '', namespace = ''] = DENIAL.exec(error.serverMessage) ?? [];
  return verb === undefined ? undefined : { verb, group, resource, subresource, namespace, name: error.subject?.name };
}

/** The finding for a missing permission, with the RBAC rule that would fix it. */
export function forbidden({ verb, group, resource, subresource, namespace }: Access, remote?: string): Diagnosis {
  const what = `${resource}${subresource ? `/${subresource}` : ''}${group ? ` (group ${group})` : ''}`;
  const reads = verb === 'list' || verb === 'watch';
  const narrow = reads && namespace === '' && remote === undefined ? ', or narrow the operator with --namespace' : '';
  const account = remote === undefined ? "the operator's account" : "the user of that cluster's kubeconfig";
  return {
    finding: 'forbidden',
    message: `may not ${verb} ${what} ${namespace ? `in ${namespace}` : 'at the cluster scope'}${inCluster(remote)}`,
    remedy: `grant ${reads ? 'list and watch' : verb} on ${what} to ${account}${narrow}`,
  };
}

interface Probe {
  readonly granted: Notifier;
  /** The names of the objects that were denied. A role with `resourceNames` may grant only some of them. */
  readonly names: Set<string | undefined>;
  cancel?: Cancel;
}

/**
 * Wakes readers when a missing permission is granted. It polls with one SelfSubjectAccessReview for each permission.
 */
export class Permissions {
  readonly #deps: ClusterDeps;
  readonly #reach: Reachability;
  readonly #probes = new Map<string, Probe>();
  #reviewsRules = true;
  #closed = false;

  constructor(deps: ClusterDeps, reach: Reachability) {
    this.#deps = deps;
    this.#reach = reach;
  }

  async allows(access: Access): Promise<boolean> {
    const review = await this.#deps.http.json({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
      headers: { accept: 'application/json', 'content-type': 'application/json' },
      body: JSON.stringify({ spec: { resourceAttributes: access } }),
      purpose: { action: 'review our own access' },
      timeout: PROBE_INTERVAL,
    });
    return member(member(review, 'status'), 'allowed') === true;
  }

  /** Wakes the listener once the access is granted. */
  follow(access: Access, listener: Listener): Dependency {
    const id = forbidden(access).message;
    let probe = this.#probes.get(id);
    if (!probe) {
      probe = { granted: new Notifier(), names: new Set() };
      this.#probes.set(id, probe);
      this.#schedule(id, access, probe);
    }
    probe.names.add(access.name);
    return probe.granted.follow(listener);
  }

  close(): void {
    this.#closed = true;
    for (const { cancel } of this.#probes.values()) cancel?.();
  }

  #schedule(id: string, access: Access, probe: Probe): void {
    if (this.#closed) return;
    const delay = jittered(PROBE_INTERVAL, this.#deps.random);
    probe.cancel = this.#deps.clock.after(delay, () => void this.#ask(id, access, probe));
  }

  async #ask(id: string, access: Access, probe: Probe): Promise<void> {
    if (probe.granted.followed) {
      // If the server refuses the review too, only the real request can tell, so the readers are woken to try it.
      const refused = (error: unknown): boolean => hasCode(error, 403, 404);
      const worthTrying =
        this.#reach.outage === undefined && (await this.#allowsAny(access, probe.names).catch(refused));
      if (!worthTrying) return this.#schedule(id, access, probe);
    }
    this.#probes.delete(id);
    probe.granted.notify();
  }

  /**
   * Whether any of the names is allowed now. A SelfSubjectRulesReview covers all names at once; without one, each call
   * checks the next name.
   */
  async #allowsAny(access: Access, names: Probe['names']): Promise<boolean> {
    const grants = names.size > 1 ? await this.#grantsOf(access) : undefined;
    const candidates = [...names].filter((name) => grants?.includes(name));
    if (candidates.length === 0 && grants?.isComplete) return false;
    const [name] = candidates.length > 0 ? candidates : names;
    names.delete(name);
    names.add(name);
    return this.allows({ ...access, name });
  }

  async #grantsOf(access: Access): Promise<Grants | undefined> {
    if (!this.#reviewsRules) return undefined;
    try {
      return await reviewRules(this.#deps.http, access, PROBE_INTERVAL);
    } catch (error) {
      this.#reviewsRules = !hasCode(error, 403, 404);
      return undefined;
    }
  }
}
