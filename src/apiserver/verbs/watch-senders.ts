import { requesterNamed, untilAdmitted } from '../admission/requester.ts';
import type { State } from '../state.ts';
import type { EventStream } from '../wire/event-stream.ts';

/** Does work that adds to a watch. A conversion that fails there ends the watch, and is not the writer's failure. */
export type Sender = (work: () => void) => void;

/** Ends a watch with an `ERROR` event. */
export function endWithError(stream: EventStream, error: unknown): void {
  stream.push(`${JSON.stringify({ type: 'ERROR', object: error })}\n`);
  stream.end('finished');
}

/** The Sender for a kind whose events can be made at once. */
export function senderAtOnce(stream: EventStream): Sender {
  return (work) => {
    try {
      work();
    } catch (error) {
      endWithError(stream, error);
    }
  };
}

/** The Sender for a kind with a conversion webhook. Each piece of work waits for the one before, so events keep their order. */
export function senderInTurn({ admission }: State, stream: EventStream): Sender {
  let last = Promise.resolve();
  let isOpen = true;
  stream.onEnd(() => (isOpen = false));
  return (work) => {
    const requester = requesterNamed('system:apiserver');
    last = last
      .then(() => untilAdmitted(() => (isOpen ? admission.as(requester, work) : undefined)))
      .catch((error: unknown) => endWithError(stream, error));
  };
}
