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
  /** Aborts the write. Its outcome is then unknown. */
  readonly signal?: AbortSignal;
  /** The default is the usual timeout for this cluster. */
  readonly timeout?: number;
}

/**
 * The server's timeout for a write is this much shorter than ours, so that a write cannot take effect long after we
 * gave up.
 */
export const SERVER_TIMEOUT_MARGIN = 2000;

const FORMS = {
  create: ['POST', 'application/json'],
  apply: ['PATCH', 'application/apply-patch+yaml'],
  patch: ['PATCH', 'application/merge-patch+json'],
  delete: ['DELETE', 'application/json'],
} as const;

/** Sends a write, once. It gives `undefined` for a deletion that was answered with no body. */
export function sendWrite(http: Http, write: Write, parse = parseJson): Promise<unknown> {
  const { verb, target, body, operations, query, signal, timeout = http.limits.timeout } = write;
  const [method, type] = FORMS[verb];
  // An apply is parsed as YAML, which refuses or folds these characters unless they are escaped.
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const exchange = {
    method,
    path: pathOf(target, { ...query, timeout: `${(timeout - SERVER_TIMEOUT_MARGIN) / 1000}s` }),
    headers: { accept: 'application/json', 'content-type': operations ? 'application/json-patch+json' : type },
    body: toJson(operations ?? body).replaceAll(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escape),
    purpose: purposeOf(verb, target),
    signal,
    timeout,
  };
  return http.json(exchange, (text) => (verb === 'delete' && text === '' ? undefined : parse(text)));
}
