import type { Reply } from '../../../client/transport.ts';
import type { Kind } from '../../../model/kind.ts';
import type { RequestFault } from '../../faults/fault.ts';
import type { Injector } from '../../faults/injector.ts';
import type { Actor } from '../time/timeline.ts';
import type { OperatorSpy } from '../operator-spy.ts';
import type { PodRequest } from './pod-answers.ts';
import type { SimulatedCluster } from '../../clusters/simulated-cluster.ts';
import type { Author } from '../../item.ts';

/** A process, as the simulated network sees it. */
export interface Caller {
  readonly actor: Actor;
  readonly author: Author;
  /** Draws the time that one message takes. */
  readonly latency: () => number;
  readonly pass: Injector['pass'];
  /** A request has taken effect. `fault` is what `pass` gave for it. */
  readonly tookEffect: (fault: RequestFault | undefined) => void;
  readonly crash: () => void;
  readonly onRequest: (kind: Kind<unknown>) => void;
  /** Answers an exec, a log or a port-forward. */
  readonly callPod: (cluster: SimulatedCluster, request: PodRequest, fault: RequestFault | undefined) => Reply;
  readonly spy?: OperatorSpy | undefined;
  readonly onWatch: (cluster: string, plural: string) => void;
}
