import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect, inject, onTestFinished } from 'vitest';
import { createApiServer } from '../../src/apiserver/api-server.ts';
import { CRDS, eventsIn, PATCH, requestOf } from '../support/embedded.ts';
import { seeded } from '../support/seeded.ts';
import { Aliases } from './aliases.ts';

const agent = new Agent({ keepAlive: true, timeout: 4000 });

/** Each place where two values differ, in words. */
export function differences(real, embedded, path = '') {
  if (
    [real, embedded].every((value) => typeof value === 'object' && value !== null) &&
    Array.isArray(real) === Array.isArray(embedded)
  ) {
    const keys = [...new Set([...Object.keys(real), ...Object.keys(embedded)])];
    const own = (value, key) => (Object.hasOwn(value, key) ? value[key] : undefined);
    return keys.flatMap((key) => differences(own(real, key), own(embedded, key), `${path}.${key}`));
  }
  return real === embedded ? [] : [`${path}: real ${JSON.stringify(real)}, embedded ${JSON.stringify(embedded)}`];
}

export async function sendReal({ url, ca, token }, { method, path, headers, body = '' }) {
  const all = { ...headers, authorization: `Bearer ${token}`, 'content-length': Buffer.byteLength(body) };
  const [reply] = await once(request(url + path, { method, ca, agent, headers: all }).end(body), 'response');
  return { status: reply.statusCode, headers: reply.headers, body: reply.setEncoding('utf8') };
}

export async function parse({ status, headers, body }) {
  const content = typeof body === 'string' ? body : await text(body);
  return {
    status,
    warning: headers.warning,
    body: headers['content-type']?.includes('json') ? JSON.parse(content) : content,
  };
}

/**
 * A real server and an embedded one, each with the same new namespace. Every request goes to both, and the test fails
 * unless the replies are equal, apart from what `Aliases` hides. With `exactTimes`, `managedFields` must agree in
 * their times and order too: the embedded server's clock follows the times in the real one's replies.
 */
export async function twins({ real = inject('server'), exactTimes = false, ...options } = {}) {
  const id = `c${randomUUID().slice(0, 8)}`;
  let now = Date.now() - 1000;
  let differed = false;
  const clock = { now: () => now, after: () => () => {} };
  const server = createApiServer({ clock, random: seeded(id), ...options });
  onTestFinished(() => server.close());
  const [theirs, ours] = [new Aliases(exactTimes), new Aliases(exactTimes)];
  const askReal = async (...parts) => parse(await sendReal(real, theirs.resolve(requestOf(...parts))));
  const askEmbedded = async (...parts) => parse(await server.answer(ours.resolve(requestOf(...parts)), 'admin'));

  /** `view` picks the part of the bodies that must be equal; `warnings: false` leaves out the Warning header. */
  async function send(method, path, body, { headers, view = (whole) => whole, warnings = true } = {}) {
    const expected = await askReal(method, path, body, headers);
    const written = path.includes('/scale') ? await askReal('GET', path.replace(/\/scale.*/, '')) : expected;
    for (const { time } of written.body.metadata?.managedFields ?? []) now = Math.max(now, Date.parse(time) || 0);
    const actual = await askEmbedded(method, path, body, headers);
    const shown = (reply) => ({
      status: reply.status,
      warning: warnings ? reply.warning : undefined,
      body: view(reply.body),
    });
    const [ourReply, theirReply] = [ours.hide(shown(actual)), theirs.hide(shown(expected))];
    const label = `${method} ${path} ${(typeof body === 'string' ? body : JSON.stringify(body))?.slice(0, 700) ?? ''}`;
    const found = differences(theirReply, ourReply);
    differed ||= found.length > 0;
    expect.soft(found, label).toEqual([]);
    return theirReply;
  }

  /** The real server refuses watches, and lists at version 0, while its cache of a new kind is being filled. */
  const untilCached = (collection) =>
    expect.poll(async () => (await askReal('GET', `${collection}?resourceVersion=0`)).status).not.toBe(429);

  const pair = {
    id,
    server,
    group: `${id}.example.com`,
    core: `/api/v1/namespaces/${id}`,
    in: (apiVersion, plural) => `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}/namespaces/${id}/${plural}`,
    askReal,
    askEmbedded,
    send,
    differed: () => differed,
    get: (path, options) => send('GET', path, undefined, options),
    post: (path, body, options) => send('POST', path, body, options),
    put: (path, body, options) => send('PUT', path, body, options),
    delete: (path, body, options) => send('DELETE', path, body, options),
    patch: (type, path, body, options) => send('PATCH', path, body, { ...options, headers: PATCH[type] }),
    apply: (manager, path, body, options) => pair.patch('apply', `${path}?fieldManager=${manager}`, body, options),

    /** Creates a CRD, and waits until the real server serves it. */
    async define(definition) {
      const created = await pair.post(CRDS, definition);
      expect(created.status, JSON.stringify(created.body)).toBe(201);
      onTestFinished(() => askReal('DELETE', `${CRDS}/${definition.metadata.name}`));
      const { group, names, versions } = definition.spec;
      const { name } = versions.find(({ served }) => served);
      const listed = async () =>
        (await askReal('GET', `/apis/${group}/${name}`)).body.resources?.map((each) => each.name);
      await expect.poll(listed).toContain(names.plural);
      await untilCached(`/apis/${group}/${name}/${names.plural}`);
      // It holds each create for 2 s while a CRD has been established for under 5 s.
      const backdate = [
        { op: 'test', path: '/status/conditions/1/type', value: 'Established' },
        { op: 'replace', path: '/status/conditions/1/lastTransitionTime', value: '2020-01-01T00:00:00Z' },
      ];
      await askReal('PATCH', `${CRDS}/${definition.metadata.name}/status`, backdate, PATCH.json);
    },

    /** Opens a watch on both. `next` gives the next events, which must be equal. */
    async watch(path, headers) {
      await untilCached(path.split('?')[0]);
      const asked = requestOf('GET', path, undefined, headers);
      const replies = [await sendReal(real, theirs.resolve(asked)), await server.answer(ours.resolve(asked), 'admin')];
      onTestFinished(() => void replies[0].body.destroy());
      const [expected, actual] = replies.map(({ body }) => eventsIn(body));
      return {
        async next(count, view = (event) => event) {
          const events = [];
          while (events.length < count) {
            events.push(theirs.hide(view((await expected.next()).value)));
            expect(
              differences(events.at(-1), ours.hide(view((await actual.next()).value))),
              `event ${events.length}`,
            ).toEqual([]);
          }
          return events;
        },
      };
    },
  };
  await pair.post('/api/v1/namespaces', { metadata: { name: id } });
  return pair;
}

/** A view of a Status without the wording, for refusals whose message quotes Go's own libraries or types. */
export const unworded = {
  view: (body) =>
    body.kind === 'Status'
      ? {
          ...body,
          message: undefined,
          details: body.details && {
            ...body.details,
            causes: body.details.causes?.map(({ reason, field }) => ({ reason, field })),
          },
        }
      : body,
};
