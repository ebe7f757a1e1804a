import type { LoadBalancer } from '../cloud/index.ts';
import type { Scope } from '../common/cloud-access.ts';
import { CloudWait, inProgress } from '../common/steps.ts';

/** Serializes the writes to a load balancer and its parts. Octavia accepts one change at a time. */
export class BalancerWrites {
  readonly balancer: LoadBalancer;
  readonly #scope: Scope;
  /** The provisioning status. It is undefined after a write, until it is read again. */
  #state: string | undefined;

  constructor(scope: Scope, balancer: LoadBalancer) {
    this.#scope = scope;
    this.balancer = balancer;
    this.#state = balancer.provisioning_status;
  }

  /** Parks the key unless the load balancer is ACTIVE. */
  async waitUntilActive(): Promise<void> {
    const { id } = this.balancer;
    this.#state ??= (await this.#scope.cloud.loadBalancers.get(id))?.provisioning_status;
    if (this.#state === 'ERROR')
      throw new CloudWait(
        `the load balancer ${id} is in ERROR; have it failed over, or delete it and it is made again`,
      );
    if (this.#state !== 'ACTIVE')
      throw inProgress('WaitingForLoadBalancer', `waiting for the load balancer ${id} to be ACTIVE`);
  }

  async write<T>(change: () => Promise<T>): Promise<T> {
    await this.waitUntilActive();
    this.#state = undefined;
    return change();
  }
}
