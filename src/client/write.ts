import type { PatchStep } from '../model/json-patch.ts';
import { toJson } from '../model/json-text.ts';
import { type Http, parseJson } from './http.ts';
import { pathOf, purposeOf, type QueryParameters, type Target } from './target.ts';

export interface Write {
  readonly verb: 'create' | 'apply' | 'patch' | 'delete';
  readonly target: Target;
  /** It may hold bigints. */
  readonly body: object;
  /** A JSON patch to send in place of `body`, where a merge patch cannot say what is meant. */
  readonly operations?: readonly PatchStep[] | undefined;
  readonly query?: QueryParameters;
  /** Gives the write up, with its outcome unknown. */
  readonly signal?: AbortSignal;
  /** The default is the server's usual. */
  readonly timeout?: number;
}

/** The server is told to give up a write this long before we do, so that it does not land long after. */
export const SERVERS_MARGIN = 2000;

const FORMS = {
  create: ['POST', 'application/json'],
  apply: ['PATCH', 'application/apply-patch+yaml'],
  patch: ['PATCH', 'application/merge-patch+json'],
  delete: ['DELETE', 'application/json'],
} as const;

/** Sends a write, once. */
export function sendWrite(http: Http, write: Write, parse = parseJson): Promise<unknown> {
  const { verb, target, body, operations, query, signal, timeout = http.caution.timeout } = write;
  const [method, type] = FORMS[verb];
  // An apply is parsed as YAML, which refuses or folds these characters unless they are escaped.
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const exchange = {
    method,
    path: pathOf(target, { ...query, timeout: `${(timeout - SERVERS_MARGIN) / 1000}s` }),
    headers: { accept: 'application/json', 'content-type': operations ? 'application/json-patch+json' : type },
    body: toJson(operations ?? body).replaceAll(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escape),
    purpose: purposeOf(verb, target),
    signal,
    timeout,
  };
  return http.json(exchange, parse);
}
