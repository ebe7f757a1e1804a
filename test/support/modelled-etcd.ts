// etcd behind its JSON gateway, at any URL whose first label is a host. Unlike the real one, it lets a caller break its quorum.

export const hostOf = (url: string) => /\/\/([^.]+)/.exec(url)[1];
const refuse = (code: number, message: string) => Response.json({ code, message }, { status: code === 14 ? 503 : 400 });

export class ModelledEtcd {
  /** Each has `id`, `host`, `isLearner`, `peerURLs`, and once it has started, `name` and `version`. */
  members = [];
  /** The hosts on which etcd runs. */
  running = new Set();
  /** The hosts that take a request and never answer. */
  frozen = new Set();
  /** The calls that are refused, by their last word, with the code. */
  refusals = new Map();
  alarms = [];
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
    this.members.push({ id: String(++this.#ids), host, isLearner: true, peerURLs: [peerUrl] });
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
    const [host, call] = [hostOf(request.url), request.url.split('/').at(-1)];
    const body = ['status', 'alarm', 'list'].includes(call) ? {} : await request.json();
    if (this.frozen.has(host)) return new Promise(() => undefined);
    if (!this.running.has(host)) return refuse(14, 'connection refused');
    if (this.refusals.has(call)) return refuse(this.refusals.get(call), 'etcdserver: not now');
    const { id, isLearner, version } = this.memberOn(host);
    if (call === 'status') {
      const leader = this.memberOn(this.leader)?.id;
      return Response.json({ header: { member_id: id, cluster_id: '1' }, version, leader, isLearner });
    }
    if (isLearner || !this.hasQuorum()) return refuse(14, 'etcdserver: request timed out');
    if (call === 'alarm') return Response.json({ alarms: this.alarms });
    if (call === 'add') {
      this.add(hostOf(body.peerURLs[0]), body.peerURLs[0]);
      if (!body.isLearner) this.promote(hostOf(body.peerURLs[0]));
      this.history.push(`add ${hostOf(body.peerURLs[0])}`);
    }
    if (call === 'list' || call === 'add')
      return Response.json({ members: this.members.map((each) => ({ ...each, ID: each.id })) });
    const target = this.members.find((member) => member.id === (body.ID ?? body.targetID));
    if (!target) return refuse(5, 'etcdserver: member not found');
    if (call === 'remove') {
      this.history.push(`remove ${target.host}`);
      this.members = this.members.filter((member) => member !== target);
      this.stop(target.host);
    } else if (call === 'promote') {
      if (!this.running.has(target.host)) return refuse(9, 'etcdserver: the learner is not in sync');
      this.history.push(`promote ${target.host}`);
      this.promote(target.host);
    } else {
      if (host !== this.leader || !this.running.has(target.host)) return refuse(9, 'etcdserver: not leader');
      this.history.push(`lead ${target.host}`);
      this.leader = target.host;
    }
    return Response.json({});
  }
}
