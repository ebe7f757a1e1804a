import { describe, expect, it, vi } from 'vitest';
import { joinAsLearner } from './join-etcd.ts';

const FIRST = { id: '1', name: 'first', peerUrls: ['https://first'], isLearner: false };
const OWN = { id: '2', name: '', peerUrls: ['https://own'], isLearner: true };
const peerWith = (members) => ({
  members: async () => members,
  addLearner: vi.fn(async () => [...members, OWN]),
  promote: vi.fn(),
});

describe('Joining etcd', () => {
  it('adds a learner through the first member that answers, and promotes it there', async () => {
    const peer = peerWith([FIRST]);
    const [frozen, dead] = [
      { members: () => new Promise(() => {}) },
      { members: () => Promise.reject(new Error('refused')) },
    ];
    const membership = await joinAsLearner([frozen, dead, peer], 'own', 'https://own');
    expect(membership.flags).toEqual([
      '--initial-cluster=first=https://first,own=https://own',
      '--initial-cluster-state=existing',
    ]);
    await membership.promote();
    expect([peer.addLearner.mock.calls, peer.promote.mock.calls]).toEqual([[['https://own']], [['2']]]);
  });

  it('does nothing twice after a crash', async () => {
    const peer = peerWith([FIRST, { ...OWN, isLearner: false }]);
    await (await joinAsLearner([peer], 'own', 'https://own')).promote();
    expect([peer.addLearner.mock.calls, peer.promote.mock.calls]).toEqual([[], []]);
  });

  it('says why it cannot', async () => {
    await expect(joinAsLearner([], 'own', 'https://own')).rejects.toThrow('no other member is ready');
    await expect(
      joinAsLearner([{ members: () => Promise.reject(new Error('refused')) }], 'own', 'https://own'),
    ).rejects.toThrow('refused');
  });
});
