import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream/promises';
import type { Logger } from '../../model/log.ts';
import type { Answer } from '../serving/listen.ts';

/** The API server asked for something that only another release of the operator has. The message names it. */
export class NotInThisRelease extends Error {
  override readonly name = 'NotInThisRelease';
}

type Handler = (path: string, request: IncomingMessage) => Promise<Answer>;

const WEBHOOK_PATH = /^\/(?:convert|(?:mutate|validate)-[-\w]{1,400})$/;

/**
 * Sends the API server on to another replica when this release lacks a webhook or a version. It repeats a request that
 * gets `Retry-After` ten times, and with the connection closed, the Service picks a replica anew for each.
 */
export function deferringToOtherReleases(handler: Handler, paths: readonly string[], log: Logger): Handler {
  const defer = (what: string): Answer => {
    const message = `this release of the operator does not serve ${what.slice(0, 500)}; run one that does`;
    log.info('a webhook request is left to other replicas', { cause: message });
    const status = {
      apiVersion: 'v1',
      kind: 'Status',
      status: 'Failure',
      code: 503,
      reason: 'ServiceUnavailable',
      message,
    };
    const headers = { 'retry-after': '0', connection: 'close' };
    return { status: 503, type: 'application/json', text: JSON.stringify(status), headers };
  };
  return async (path, request) => {
    if (!paths.includes(path) && WEBHOOK_PATH.test(path)) {
      // Closing a connection with unread data would reset it before the reply is read.
      await finished(request.resume());
      return defer(path);
    }
    try {
      return await handler(path, request);
    } catch (error) {
      if (error instanceof NotInThisRelease) return defer(error.message);
      throw error;
    }
  };
}
