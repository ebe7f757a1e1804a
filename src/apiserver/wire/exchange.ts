import { toJson } from '../../model/json-text.ts';
import type { EventStream } from './event-stream.ts';

/** An HTTP request from a client that is already trusted. */
export interface RawRequest {
  readonly method: string;
  /** With its query. */
  readonly path: string;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body?: string | Uint8Array;
}

/** An HTTP reply: whole, or the stream of a watch. */
export interface HttpResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | EventStream;
}

/** The media type of nearly every reply. */
export const JSON_TYPE = 'application/json';

/** A reply with a JSON body. */
export function jsonResponse(status: number, value: unknown, headers: HttpResponse['headers'] = {}): HttpResponse {
  return { status, headers: { 'content-type': JSON_TYPE, ...headers }, body: toJson(value) };
}
