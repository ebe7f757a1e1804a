import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ConnectionError } from '../client/transport.ts';
import { INITIAL_STATE, transition } from './reflector-state.ts';

const silence = new ConnectionError('silent', { fault: 'timeout', sent: true });
const EVENTS = {
  begin: { is: 'list-began' },
  slow: { is: 'list-is-slow', error: silence },
  listed: { is: 'list-succeeded', canWatch: true },
  polled: { is: 'list-succeeded', canWatch: false },
  refused: { is: 'list-failed', error: new Error('refused'), isPersistent: false },
  resumed: { is: 'watch-resumed' },
  caughtUp: { is: 'watch-caught-up' },
  timedOut: { is: 'watch-closed', when: 'on-time' },
  closedEarly: { is: 'watch-closed', when: 'early' },
  closedAtOnce: { is: 'watch-closed', when: 'at-once' },
  broke: { is: 'watch-failed', wasThrottled: false },
  throttled: { is: 'watch-failed', wasThrottled: true },
  verified: { is: 'server-verified' },
  abandoned: { is: 'version-abandoned' },
  expired: { is: 'version-expired' },
  relist: { is: 'relist-requested' },
  invalidated: { is: 'invalidated' },
  forbidden: { is: 'forbidden', verb: 'watch' },
  down: { is: 'disconnected' },
  stop: { is: 'stopped' },
};
const after = (names) => names.reduce((state, name) => transition(state, EVENTS[name]), INITIAL_STATE);
const histories = fc.array(fc.constantFrom(...Object.keys(EVENTS)), { maxLength: 12 });

describe("A Reflector's state", () => {
  it.each([
    ['begin listed', 'current', 'watch'],
    ['begin polled', 'current', 'list'],
    ['begin slow', 'failing', 'list'],
    ['begin refused begin', 'failing', 'list'],
    ['begin refused begin listed', 'current', 'watch'],
    ['listed timedOut resumed', 'current', 'watch'],
    ['listed closedEarly', 'current', 'verify'],
    ['listed closedAtOnce', 'behind', 'verify'],
    ['listed throttled', 'behind', 'watch'],
    ['listed broke verified resumed', 'behind', 'watch'],
    ['listed broke verified resumed caughtUp', 'current', 'watch'],
    ['listed broke abandoned begin', 'listing', 'list'],
    ['listed broke relist verified', 'listing', 'list'],
    ['listed forbidden relist', 'forbidden', 'list'],
    ['listed forbidden resumed caughtUp', 'current', 'watch'],
    ['listed expired', 'listing', 'list'],
    ['listed down', 'behind', 'verify'],
    ['listed forbidden down', 'forbidden', 'verify'],
    ['begin slow down', 'behind', 'list'],
    ['begin refused down', 'failing', 'list'],
  ])('after "%s" is %s, and the next request is a %s', (history, is, next) => {
    expect(after(history.split(' '))).toMatchObject({ is, next });
  });

  it('stays invalidated until a list that began afterwards has succeeded', () => {
    expect(after(['begin', 'invalidated', 'listed']).invalidation).toBe('pending');
    expect(after(['invalidated', 'begin', 'refused']).invalidation).toBe('relisting');
    expect(after(['invalidated', 'begin', 'listed']).invalidation).toBe('none');
  });

  it('never watches without a successful list', () => {
    const check = (names) => {
      expect(after(names.filter((name) => name !== 'listed')).next).toBe('list');
    };
    fc.assert(fc.property(histories, check), { seed: 1 });
  });

  it('never leaves stopped', () => {
    const check = (names) => {
      expect(after(['stop', ...names]).is).toBe('stopped');
    };
    fc.assert(fc.property(histories, check), { seed: 1 });
  });
});
