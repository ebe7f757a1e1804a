import { describe, expect, it } from 'vitest';
import { EtcdCluster } from './etcd-cluster.ts';

function three() {
  const etcd = new EtcdCluster('east');
  for (const name of ['a', 'b', 'c']) etcd.join(name);
  const ask = (self, method, target?) => etcd.answer(self, method, target);
  const ids = Object.fromEntries(ask('a', 'Cluster/MemberList').reply.members.map(({ name, id }) => [name, id]));
  return { etcd, ask, ids, leader: (self) => ask(self, 'Maintenance/Status').reply.leader };
}

describe('The stand-in for etcd', () => {
  it('has a leader only while most members run', () => {
    const { etcd, ask, ids, leader } = three();
    etcd.stop('a');
    expect(leader('c')).toBe(ids.b);
    etcd.stop('b');
    expect([leader('c'), ask('c', 'Cluster/MemberRemove', ids.a).code]).toEqual([undefined, 14]);
  });

  it('moves the leader, and removes a member once', () => {
    const { ask, ids, leader } = three();
    ask('a', 'Maintenance/MoveLeader', ids.c);
    expect(leader('b')).toBe(ids.c);
    const remove = () => ask('c', 'Cluster/MemberRemove', ids.a).code;
    expect([remove(), remove(), ask('a', 'Maintenance/Status').code]).toEqual([undefined, 5, 14]);
  });
});
