import type { RequestLabel } from '../../cache/tracking.ts';
import type { Request } from '../../client/transport.ts';
import type { Webhook } from '../../manager/webhooks/define-webhook.ts';

/**
 * Observes the requests and runs of the operator under test, in every trial. `evenkeel manifests` derives RBAC rules
 * from them.
 */
export interface OperatorSpy {
  /** If a webhook has sent the request, that may be a neighbour's. */
  onRequest(cluster: string, request: Request, webhook?: Webhook): void;
  /** A call on `ctx` had no need for this request, but would have in another state of the cluster. */
  onPossibleRequest(request: RequestLabel): void;
  onRun(controller: string): void;
}
