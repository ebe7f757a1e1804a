// etcd's gRPC calls, at any URL whose first label is a host. Unlike the real one, it lets a caller break its quorum.

import { methodOf, refusal as refuse, requestFields, success } from './grpc.ts';

export const hostOf = (url: string) => /\/\/([^.]+)/.exec(url)[1];

export class ModelledEtcd {
  /** Each has `id`, `host`, `isLearner`, `peerUrls`, and once it has started, `name` and `version`. */
  members = [];
  /** The hosts on which etcd runs. */
  running = new Set();
  /** The hosts that take a request and never answer. */
  frozen = new Set();
  /** The calls that are refused, by names such as `MemberAdd`, with the code. */
  refusals = new Map();
  /** Each has `id` and `alarm`. */
  alarms = [];
  /** The hosts whose status has no header. Each maps to what else is different in its status. */
  anonymous = new Map();
  leader = undefined;
  /** How often a cluster has been begun. */
  foundings = 0;
  /** The changes that callers have made, and the elections that there have been. */
  history = [];
  requests = 0;
  #ids = 2n ** 63n;

  memberOn(host: string) {
    return this.members.find((member) => member.host === host);
  }

  names() {
    return this.members.map(({ name = '' }) => name).sort();
  }

  hasQuorum() {
    const voters = this.members.filter(({ isLearner }) => !isLearner);
    return voters.filter(({ host }) => this.running.has(host)).length > voters.length / 2;
  }

  found(host: string, peerUrl?: string, version?: string) {
    this.foundings++;
    this.members = [];
    this.add(host, peerUrl);
    this.start(host, version);
    this.promote(host);
    this.leader = host;
  }

  add(host: string, peerUrl = `https://${host}.test:2380`) {
    this.members.push({ id: String(++this.#ids), host, isLearner: true, peerUrls: [peerUrl] });
  }

  start(host: string, version = '3.6.4') {
    if (!this.memberOn(host)) return;
    Object.assign(this.memberOn(host), { name: host, version });
    this.running.add(host);
    this.#elect();
  }

  promote(host: string) {
    if (this.memberOn(host)) this.memberOn(host).isLearner = false;
  }

  stop(host: string) {
    this.running.delete(host);
    this.#elect();
  }

  #elect() {
    if (!this.hasQuorum()) this.leader = undefined;
    else if (!this.running.has(this.leader)) {
      this.leader = this.members.find(({ host, isLearner }) => !isLearner && this.running.has(host)).host;
      this.history.push(`elect ${this.leader}`);
    }
  }

  async fetch(request: Request) {
    this.requests++;
    const [host, call] = [hostOf(request.url), methodOf(request.url).split('/')[1]];
    const reply = (fields?) => success(request.url, fields);
    const body = ['Status', 'Alarm', 'MemberList'].includes(call)
      ? {}
      : requestFields(request.url, await request.arrayBuffer());
    if (this.frozen.has(host)) return new Promise(() => undefined);
    if (!this.running.has(host)) return refuse(14, 'connection refused');
    if (this.refusals.has(call)) return refuse(this.refusals.get(call), 'etcdserver: not now');
    const { id, isLearner, version } = this.memberOn(host);
    if (call === 'Status') {
      const leader = this.memberOn(this.leader)?.id;
      const header = this.anonymous.has(host) ? undefined : { memberId: id, clusterId: '1' };
      return reply({ header, version, leader, isLearner, ...this.anonymous.get(host) });
    }
    if (isLearner || !this.hasQuorum()) return refuse(14, 'etcdserver: request timed out');
    if (call === 'Alarm') return reply({ alarms: this.alarms });
    if (call === 'MemberAdd') {
      this.add(hostOf(body.peerUrls[0]), body.peerUrls[0]);
      if (!body.isLearner) this.promote(hostOf(body.peerUrls[0]));
      this.history.push(`add ${hostOf(body.peerUrls[0])}`);
    }
    if (call === 'MemberList' || call === 'MemberAdd') return reply({ members: this.members });
    const target = this.members.find((member) => member.id === body.id);
    if (!target) return refuse(5, 'etcdserver: member not found');
    if (call === 'MemberRemove') {
      this.history.push(`remove ${target.host}`);
      this.members = this.members.filter((member) => member !== target);
      this.stop(target.host);
    } else if (call === 'MemberPromote') {
      if (!this.running.has(target.host)) return refuse(9, 'etcdserver: the learner is not in sync');
      this.history.push(`promote ${target.host}`);
      this.promote(target.host);
    } else {
      if (host !== this.leader || !this.running.has(target.host)) return refuse(9, 'etcdserver: not leader');
      this.history.push(`lead ${target.host}`);
      this.leader = target.host;
    }
    return reply();
  }
}
