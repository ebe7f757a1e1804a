import { describe, expect, it } from 'vitest';
import { messageOf, UsageError } from './errors.ts';

const caused = (message, cause) => new Error(message, { cause });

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
    [new UsageError('the file is broken', { cause: new Error('hush') }), 'the file is broken'],
  ])('is whole (%#)', (thrown, expected) => {
    expect(messageOf(thrown)).toBe(expected);
  });

  it('is bounded, and a long message leaves room for its cause', () => {
    expect(messageOf(caused('word '.repeat(1e5), 'the cause'))).toMatch(/^(word ){400,500}word…: the cause$/);
    let deep = new Error('root');
    for (let i = 0; i < 1e4; i++) deep = caused(`${i} ${'x'.repeat(5000)}`, deep);
    expect(messageOf(deep).length).toBeLessThanOrEqual(8000);
  });
});
