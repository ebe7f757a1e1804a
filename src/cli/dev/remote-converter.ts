// The embedded server converts objects as it reads them, and cannot await. So the main thread blocks for the answer.
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { Converter } from '../../model/crd/conversion.ts';
import { type KnownCrds, withKnownCrds } from '../../model/crd/crd-lookup.ts';
import { messageOf } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';

/** The end of the line that the operator's thread holds. */
export interface ConversionLine {
  readonly port: MessagePort;
  /** The id of the last question that has been answered. */
  readonly answered: Int32Array;
}

type Question = readonly [id: number, object: JsonObject, apiVersion: string, known: KnownCrds];
type Answer = { readonly id: number; readonly result?: JsonObject; readonly needs?: string; readonly failure?: string };

const TIMEOUT = 5000;

export function remoteConverter(): { convert: Converter; line: ConversionLine } {
  const { port1: port, port2 } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(4));
  let asked = 0;
  function ask(object: JsonObject, apiVersion: string, known: KnownCrds): Answer {
    // A thread that is stuck in a loop is waited for only once, so that a save is still noticed.
    if (Atomics.load(answered, 0) === asked) {
      port.postMessage([++asked, object, apiVersion, known] satisfies Question);
      Atomics.wait(answered, 0, asked - 1, TIMEOUT);
      for (let answer; (answer = receiveMessageOnPort(port)?.message as Answer | undefined);)
        if (answer.id === asked) return answer;
    }
    throw new Error("the operator's thread does not answer; look for an endless loop");
  }
  const convert: Converter = (object, apiVersion, crd) => {
    for (const known: KnownCrds = new Map(); ;) {
      const { result, needs, failure } = ask(object, apiVersion, known);
      if (result) return result;
      if (needs === undefined) throw new Error(failure);
      known.set(needs, crd(needs));
    }
  };
  return { convert, line: { port: port2, answered } };
}

export function serveConversions({ port, answered }: ConversionLine, convert: Converter): void {
  port.on('message', ([id, object, apiVersion, known]: Question) => {
    try {
      port.postMessage({ id, ...withKnownCrds(known, (crd) => convert(object, apiVersion, crd)) } satisfies Answer);
    } catch (error) {
      port.postMessage({ id, failure: messageOf(error) } satisfies Answer);
    }
    Atomics.store(answered, 0, id);
    Atomics.notify(answered, 0);
  });
}
