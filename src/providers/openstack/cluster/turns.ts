import type { LoadBalancer } from '../cloud/index.ts';
import type { Site } from '../common/access.ts';
import { Hold, underWay } from '../common/steps.ts';

/** A load balancer takes one change at a time, to itself or to any of its parts. */
export class Turns {
  readonly balancer: LoadBalancer;
  readonly #site: Site;
  /** Not known after a change. */
  #state: string | undefined;

  constructor(site: Site, balancer: LoadBalancer) {
    this.#site = site;
    this.balancer = balancer;
    this.#state = balancer.provisioning_status;
  }

  /** Holds the step up unless the load balancer is ACTIVE. */
  async rest(): Promise<void> {
    const { id } = this.balancer;
    this.#state ??= (await this.#site.cloud.loadBalancers.get(id))?.provisioning_status;
    if (this.#state === 'ERROR')
      throw new Hold(`the load balancer ${id} is in ERROR; have it failed over, or delete it and it is made again`);
    if (this.#state !== 'ACTIVE')
      throw underWay('WaitingForLoadBalancer', `waiting for the load balancer ${id} to be ACTIVE`);
  }

  async take<T>(change: () => Promise<T>): Promise<T> {
    await this.rest();
    this.#state = undefined;
    return change();
  }
}
