// The embedded server converts objects as it reads them, and cannot await. So the main thread blocks for the answer.
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { Converter } from '../../model/crd/conversion.ts';
import { messageOf } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';

/** The end of the line that the operator's thread holds. */
export interface ConversionLine {
  readonly port: MessagePort;
  /** The id of the last question that has been answered. */
  readonly answered: Int32Array;
}

type Question = readonly [id: number, object: JsonObject, apiVersion: string];
type Answer = { readonly id: number; readonly object?: JsonObject; readonly failure?: string };

const TIMEOUT = 5000;

export function remoteConverter(): { convert: Converter; line: ConversionLine } {
  const { port1: port, port2 } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(4));
  let asked = 0;
  const convert: Converter = (object, apiVersion) => {
    // A thread that is stuck in a loop is waited for only once, so that a save is still noticed.
    if (Atomics.load(answered, 0) === asked) {
      port.postMessage([++asked, object, apiVersion] satisfies Question);
      Atomics.wait(answered, 0, asked - 1, TIMEOUT);
      for (let answer; (answer = receiveMessageOnPort(port)?.message as Answer | undefined);) {
        if (answer.id !== asked) continue;
        if (answer.object) return answer.object;
        throw new Error(answer.failure);
      }
    }
    throw new Error("the operator's thread does not answer; look for an endless loop");
  };
  return { convert, line: { port: port2, answered } };
}

export function serveConversions({ port, answered }: ConversionLine, convert: Converter): void {
  port.on('message', ([id, object, apiVersion]: Question) => {
    try {
      port.postMessage({ id, object: convert(object, apiVersion) } satisfies Answer);
    } catch (error) {
      port.postMessage({ id, failure: messageOf(error) } satisfies Answer);
    }
    Atomics.store(answered, 0, id);
    Atomics.notify(answered, 0);
  });
}
