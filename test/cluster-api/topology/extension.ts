import { ExtensionConfig } from 'evenkeel/cluster-api';
import { object } from '../scenarios/objects.ts';

const HOOKS = 'hooks.runtime.cluster.x-k8s.io/v1alpha1';

export const extensionConfig = (spec = {}) =>
  object(ExtensionConfig, 'ext', { spec: { clientConfig: { url: 'https://extension.test/base' }, ...spec } });

/** What a handler returns in order to give no answer. */
export const hang = (_, { signal }) =>
  new Promise((_resolve, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

/**
 * A stand-in extension. Each handler is `{ hook, answer }`, and whatever else discovery is to say of it. `answer` gets
 * the request's body, and gives fields of the reply, or a Response.
 */
export function extension(handlers = {}) {
  const calls = [];
  async function fetch(request: Request) {
    const body = await request.json();
    const [hook, name] = new URL(request.url).pathname.replace(`/base/${HOOKS}/`, '').split('/');
    if (hook === 'discovery') {
      const listed = Object.entries(handlers).map(([each, { hook: served, answer: _, ...more }]) => ({
        name: each,
        requestHook: { apiVersion: HOOKS, hook: served },
        ...more,
      }));
      return Response.json({ status: 'Success', handlers: listed });
    }
    if (handlers[name]?.hook.toLowerCase() !== hook) return new Response('', { status: 404 });
    calls.push({ name, body });
    const answer = await handlers[name].answer?.(body, request);
    return answer instanceof Response ? answer : Response.json({ status: 'Success', ...answer });
  }
  return { calls, fetch };
}
