import { describe, expect, it } from 'vitest';
import { messageOf, UsageError } from './errors.ts';

const caused = (message, cause) => new Error(message, { cause });
const errorWith = (message, fields) => Object.assign(new Error(message), fields);

describe('The message of what was thrown', () => {
  const loop = new Error('a');
  loop.cause = caused('b', loop);

  it.each([
    [caused('no bucket', caused('fetch failed', new Error('refused'))), 'no bucket: fetch failed: refused'],
    [caused('no bucket: denied', caused('denied', 'expired')), 'no bucket: denied: expired'],
    [caused('fetch failed', new AggregateError([new Error('v6'), new Error('v4')])), 'fetch failed: v6; v4'],
    [new AggregateError(['a', 'b', caused('c', 'why'), 'd', 'e']), 'a; b; c: why; and 2 more'],
    [{ code: 'Throttled', message: 'slow down', config: { token: 'hush' } }, 'slow down (Throttled)'],
    [{ error: { code: 7, message: 'denied' } }, 'denied (7)'],
    [caused('no bucket', { code: 409, retry: false, request: {} }), 'no bucket: {"code":409,"retry":false}'],
    [new Response('', { status: 503, statusText: 'Unavailable' }), 'Unavailable (503)'],
    [Object.create(null), 'an object with no message'],
    [new RangeError(), 'RangeError'],
    [undefined, 'undefined'],
    [loop, 'a: b'],
    [{ errors: [{ message: 'over quota' }] }, 'over quota'],
    [[new Error('a'), new Error('b')], 'a; b'],
    [caused('a', [new Error('b')]), 'a: b'],
    [errorWith('invalid', { errors: [new Error('no zone')] }), 'invalid; no zone'],
    [
      errorWith('invalid', { errors: { zone: ['is missing'], size: new Error('too big') } }),
      'invalid; zone: is missing; size: too big',
    ],
    [{ status: 403, body: { message: 'over quota', token: 'hush' } }, '{"status":403}: over quota'],
    [{ response: { status: 500, data: 'boom', headers: { cookie: 'hush' } } }, 'boom'],
    [
      errorWith('failed', { response: { status: 403, data: { error: { message: 'over quota' } } } }),
      'failed: over quota',
    ],
    [errorWith('failed', { statusCode: 403, body: '{"message":"over quota","token":"hush"}' }), 'failed: over quota'],
    [errorWith('failed', { body: 'hush', data: { token: 'hush' }, response: { status: 200, data: 'hush' } }), 'failed'],
    [errorWith('UnknownError', { name: 'AccessDenied', code: 'AccessDenied' }), 'UnknownError (AccessDenied)'],
    [errorWith('no', { name: 'AccessDenied' }), 'no (AccessDenied)'],
    [errorWith('no', { code: 'AccessDenied' }), 'no (AccessDenied)'],
    [errorWith('AccessDenied: no', { code: 'AccessDenied' }), 'AccessDenied: no'],
    [caused('wrapped', () => new Error('the reason')), 'wrapped: the reason'],
    [caused('wrapped', () => 'hush'.missing()), 'wrapped'],
    [() => 'hush', 'a function'],
    [new UsageError('the file is broken', { cause: new Error('hush') }), 'the file is broken'],
  ])('is whole (%#)', (thrown, expected) => {
    expect(messageOf(thrown)).toBe(expected);
  });

  it('is bounded, and a long message leaves room for its cause', () => {
    expect(messageOf(caused('word '.repeat(1e5), 'the cause'))).toMatch(/^(word ){400,500}word…: the cause$/);
    let deep = new Error('root');
    for (let i = 0; i < 1e4; i++) deep = caused(`${i} ${'x'.repeat(5000)}`, deep);
    expect(messageOf(deep).length).toBeLessThanOrEqual(8000);
    const endless = () => ({
      get errors() {
        return [endless(), endless()];
      },
      get body() {
        return endless();
      },
    });
    expect(messageOf(endless()).length).toBeLessThanOrEqual(8000);
    expect(messageOf(Array.from({ length: 1e5 }, (_, i) => `e${i}`))).toBe('e0; e1; e2; and 99997 more');
  });
});
