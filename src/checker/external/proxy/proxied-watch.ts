import type { ServerResponse } from 'node:http';
import type { EventStream } from '../../../apiserver/wire/event-stream.ts';
import { expired } from '../../../apiserver/wire/status.ts';
import type { ApiRequest } from './api-request.ts';

interface WatchEvent {
  readonly type: string;
  readonly object: { readonly metadata?: { readonly namespace?: string; readonly name?: string } };
}

/**
 * Leaves only the last state of each object, as a client sees that lists again. An object that came and went is left
 * out, and one that was deleted and made again looks changed.
 */
export function lastStates(lines: readonly string[]): string[] {
  const events = new Map<string | number, { readonly isNew: boolean; readonly line: string; readonly type: string }>();
  for (const [index, line] of lines.entries()) {
    const { type, object } = JSON.parse(line) as WatchEvent;
    const id = object.metadata?.name ? `${object.metadata.namespace}/${object.metadata.name}` : index;
    const isNew = events.get(id)?.isNew ?? type === 'ADDED';
    events.delete(id);
    events.set(id, { isNew, line, type });
  }
  return [...events.values()].flatMap(({ isNew, line, type }) => {
    if (type === 'DELETED') return isNew ? [] : line;
    return type === 'ADDED' || type === 'MODIFIED' ? line.replace(type, isNew ? 'ADDED' : 'MODIFIED') : line;
  });
}

/** One watch of the program, whose events can be held back. */
export class ProxiedWatch {
  readonly request: ApiRequest;
  readonly #response: ServerResponse;
  readonly #onEvent: () => void;
  #held: string[] = [];

  constructor(request: ApiRequest, response: ServerResponse, onEvent: () => void) {
    this.request = request;
    this.#response = response;
    this.#onEvent = onEvent;
  }

  /** Passes on the events, or keeps them while `isHeld`, until either side ends the watch. */
  async relay(stream: EventStream, isHeld: () => boolean): Promise<void> {
    this.#response.on('close', () => stream.end('cancelled'));
    for await (const line of stream) {
      this.#held.push(line);
      if (!isHeld()) this.release();
    }
    this.release();
    this.#response.end();
  }

  /** Delivers the events that were held, or only the last of each object. */
  release({ skips = false } = {}): void {
    const held = this.#held.splice(0);
    if (this.#response.writableEnded) return;
    for (const line of skips ? lastStates(held) : held) {
      this.#response.write(line);
      if (!line.startsWith('{"type":"BOOKMARK"')) this.#onEvent();
    }
  }

  drop(): void {
    this.#response.destroy();
  }

  /** Ends it with 410, so that the events which were held never arrive. */
  expire(): void {
    this.#held = [`${JSON.stringify({ type: 'ERROR', object: expired('too old resource version') })}\n`];
    this.release();
    this.#response.end();
  }
}
