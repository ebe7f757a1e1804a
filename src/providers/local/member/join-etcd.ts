import type { EtcdClient, EtcdMember } from '../../../etcd-client/index.ts';

type Peer = Pick<EtcdClient, 'members' | 'addLearner' | 'promote'>;

/** A new member's entry in an existing etcd cluster. */
export type EtcdMembership = Awaited<ReturnType<typeof joinAsLearner>>;

/** Finds the member with this peer URL, or adds it as a learner, which cannot cost the cluster its quorum. */
export async function joinAsLearner(peers: readonly Peer[], name: string, peerUrl: string) {
  const isOwn = ({ peerUrls }: EtcdMember): boolean => peerUrls.includes(peerUrl);
  if (peers.length === 0) throw new Error('no other member is ready');
  // A frozen member must not hold up the join, so the first to answer is used.
  const { peer, listed } = await Promise.any(
    peers.map(async (each) => ({ peer: each, listed: await each.members() })),
  ).catch((error: AggregateError) => Promise.reject(error.errors[0]));
  const members = listed.some(isOwn) ? listed : await peer.addLearner(peerUrl);
  const own = members.find(isOwn);
  // A member that has never started has no name, and any will do for it.
  const initial = members.flatMap((each) =>
    each.peerUrls.map((url) => `${each === own ? name : each.name || each.id}=${url}`),
  );
  return {
    /** The flags with which it starts for the first time. */
    flags: [`--initial-cluster=${initial.join()}`, '--initial-cluster-state=existing'],
    /** Gives it a vote, unless it has one. etcd refuses until it has caught up. */
    promote: async () => (own?.isLearner ? peer.promote(own.id) : undefined),
  };
}
