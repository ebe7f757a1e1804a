import { createHash } from 'node:crypto';

/** A call that etcd refuses. `code` is gRPC's. */
interface Refusal {
  readonly code: number;
  readonly message: string;
}

const NOT_FOUND: Refusal = { code: 5, message: 'etcdserver: member not found' };
const NO_LEADER: Refusal = { code: 14, message: 'etcdserver: no leader' };
const NOT_SERVED: Refusal = { code: 12, message: 'this stand-in for etcd serves only its membership' };

function idOf(name: string): string {
  return createHash('sha256').update(name).digest().readBigUInt64BE().toString();
}

/** The membership of one etcd cluster, which is all that a KubeadmControlPlane asks about. It stores no keys. */
export class EtcdCluster {
  readonly #id: string;
  /** Each member's name, and whether it runs. The first one that runs is the leader. */
  #members = new Map<string, boolean>();

  constructor(name: string) {
    this.#id = idOf(name);
  }

  join(name: string): void {
    this.#members.set(name, true);
  }

  /** A member whose host has gone is listed until it is removed. */
  stop(name: string): void {
    if (this.#members.has(name)) this.#members.set(name, false);
  }

  /** What the member `self` answers to a call. `target` is the ID that the request names. */
  answer(self: string, method: string, target: unknown): { reply: object } | Refusal {
    if (!this.#members.get(self)) return { code: 14, message: 'etcdserver: the member has been removed' };
    const names = [...this.#members.keys()];
    const running = names.filter((name) => this.#members.get(name));
    const leader = running.length > names.length / 2 ? running[0] : undefined;
    if (method === 'Maintenance/Status')
      return { reply: { header: { clusterId: this.#id, memberId: idOf(self) }, leader: leader && idOf(leader) } };
    if (!leader) return NO_LEADER;
    const named = names.find((name) => idOf(name) === target);
    switch (method) {
      case 'Maintenance/Alarm':
        return { reply: {} };
      case 'Cluster/MemberList':
        return { reply: { members: names.map((name) => ({ id: idOf(name), name })) } };
      case 'Cluster/MemberRemove':
        return named && this.#members.delete(named) ? { reply: {} } : NOT_FOUND;
      case 'Maintenance/MoveLeader':
        if (!named || !running.includes(named)) return NOT_FOUND;
        this.#members = new Map([[named, true], ...this.#members]);
        return { reply: {} };
      default:
        return NOT_SERVED;
    }
  }
}
