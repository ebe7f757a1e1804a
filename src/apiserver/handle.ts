import { messageOf } from '../model/errors.ts';
import { AdmissionPending, type Requester } from './admission/requester.ts';
import { describeServer } from './discovery/describe-server.ts';
import { runControllers } from './controllers/run-controllers.ts';
import { BUILT_IN_SERVED } from './resources/built-in/built-in.ts';
import { DecodeError } from './schema/decode-built-in.ts';
import type { State } from './state.ts';
import { dispatch } from './verbs/dispatch.ts';
import { chooseForm } from './wire/accept.ts';
import { bodyTooLarge, MAX_BODY } from './wire/body.ts';
import { type HttpResponse, jsonResponse, type RawRequest } from './wire/exchange.ts';
import { parseRoute, splitPath } from './wire/route.ts';
import { badRequest, methodNotAllowed, noSuchPath, StatusError } from './wire/status.ts';

/** Clients limit the size of headers, so only so many warnings are sent, and only so much of each. */
const [MAX_WARNINGS, MAX_WARNING] = [20, 400];

function route(state: State, request: RawRequest, warn: (message: string) => void): HttpResponse {
  if (request.body && Buffer.byteLength(request.body) > MAX_BODY) throw bodyTooLarge();
  const report = (message: string): void => {
    warn(`embedded server: ${message}`);
    state.warn(message);
  };
  if (request.headers['impersonate-user'])
    report('impersonation has no effect but on webhooks, because there is no authorization');
  const { segments, query } = splitPath(request.path);
  const target = parseRoute(segments);
  if (!target?.plural) {
    if (request.method !== 'GET') throw methodNotAllowed();
    return describeServer(state.registry, request, segments);
  }
  const resource = state.registry.find(target.group, target.version, target.plural);
  if (!resource) {
    if ([...BUILT_IN_SERVED.values()].some(({ group }) => group === target.group)) throw noSuchPath();
    // A client must not count on a Status: for a custom kind that is absent, the real server sends none.
    return { status: 404, headers: { 'content-type': 'text/plain; charset=utf-8' }, body: '404 page not found\n' };
  }
  return dispatch({
    ...target,
    state,
    resource,
    request,
    query,
    form: chooseForm(request.headers.accept, 'meta.k8s.io/v1'),
    warn,
    report,
  });
}

/** The reply that carries a refusal. */
export function refusal(error: StatusError): HttpResponse {
  const seconds = error.details?.retryAfterSeconds;
  return jsonResponse(error.code, error, typeof seconds === 'number' ? { 'retry-after': String(seconds) } : {});
}

function asStatus(state: State, error: unknown): StatusError {
  if (error instanceof StatusError) return error;
  if (error instanceof DecodeError) return badRequest(error.message);
  state.warn(`a request failed because of a bug in the embedded server: ${messageOf(error)}`);
  return new StatusError(500, 'InternalError', `Internal error occurred: ${messageOf(error)}`);
}

function warningHeader(warnings: ReadonlySet<string>): string {
  const printable = (text: string): string => text.slice(0, MAX_WARNING).replaceAll(/[^ -~]/g, '?');
  return [...warnings]
    .slice(0, MAX_WARNINGS)
    .map((text) => `299 - ${JSON.stringify(printable(text))}`)
    .join(', ');
}

/** Answers one request, which sees the state as `view`, and then does whatever follows from it. */
export function handle(state: State, request: RawRequest, requester: Requester, view = state): HttpResponse {
  const warnings = new Set<string>();
  let answer: HttpResponse;
  try {
    try {
      answer = state.admission.as(requester, () => route(view, request, (message) => warnings.add(message)));
    } finally {
      runControllers(state);
    }
  } catch (error) {
    if (error instanceof AdmissionPending) throw error;
    answer = refusal(asStatus(state, error));
  }
  return warnings.size === 0 ? answer : { ...answer, headers: { ...answer.headers, warning: warningHeader(warnings) } };
}
