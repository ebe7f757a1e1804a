import type { Request } from '../../client/transport.ts';

/**
 * Observes the requests and runs of the operator under test, in every trial. `evenkeel manifests` derives RBAC rules
 * from them.
 */
export interface OperatorSpy {
  onRequest(cluster: string, request: Request): void;
  onRun(controller: string): void;
}
