import type { Request } from '../client/transport.ts';

/** Is told what the judged operator does, in every trial of a scenario. It must change nothing. */
export interface Witness {
  onRequest(cluster: string, request: Request): void;
  onRun(controller: string): void;
}
