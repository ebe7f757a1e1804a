import { ClusterRole, ConfigMap, Namespace } from 'evenkeel/kinds';
import { Admin, eventually } from '../support/admin.ts';
import type { Endpoint } from '../support/server.ts';
import { uniqueName, Widget } from '../support/world.ts';

export const HELD = 'example.com/held';
const KINDS = [ConfigMap, Widget, ClusterRole];

/** Objects that own each other, known by short names, on one server with a garbage collector. */
export class Graph {
  readonly admin: Admin;
  readonly #made = new Map<string, { kind; admin: Admin; object }>();

  private constructor(admin: Admin) {
    this.admin = admin;
  }

  static async open(server: Endpoint): Promise<Graph> {
    const admin = new Admin(server, uniqueName('graph'));
    for (const name of [admin.namespace, `${admin.namespace}-other`]) await admin.create(Namespace, name);
    return new Graph(admin);
  }

  /** A reference to an object that was made, which blocks unless `change` says otherwise. */
  to(name: string, change = {}) {
    const { apiVersion, kind, metadata } = this.#made.get(name).object;
    return { apiVersion, kind, name: metadata.name, uid: metadata.uid, blockOwnerDeletion: true, ...change };
  }

  /** Makes an object. An owner is a name, or a reference. */
  async add(name: string, owners = [], { kind = ConfigMap, finalizers = [], elsewhere = false } = {}): Promise<void> {
    const admin = elsewhere ? new Admin(this.admin.server, `${this.admin.namespace}-other`) : this.admin;
    const metadata = { labels: { graph: this.admin.namespace }, ...(finalizers.length > 0 && { finalizers }) };
    const ownerReferences = owners.map((owner) => (typeof owner === 'string' ? this.to(owner) : owner));
    const fields = { metadata: { ...metadata, ...(owners.length > 0 && { ownerReferences }) } };
    this.#made.set(name, { kind, admin, object: await admin.create(kind, `${this.admin.namespace}.${name}`, fields) });
  }

  async patch(name: string, metadata: object): Promise<void> {
    const { kind, admin, object } = this.#made.get(name);
    await admin.patch(kind, object.metadata.name, { metadata });
  }

  /** Removes the finalizer that holds an object, and no other. */
  async release(name: string): Promise<void> {
    const { kind, admin, object } = this.#made.get(name);
    const { finalizers } = (await admin.get(kind, object.metadata.name)).metadata;
    await this.patch(name, { finalizers: finalizers.filter((finalizer) => finalizer !== HELD) });
  }

  async delete(name: string, propagationPolicy = 'Background'): Promise<void> {
    const { kind, admin, object } = this.#made.get(name);
    await admin.delete(kind, object.metadata.name, { propagationPolicy });
  }

  async objects() {
    const query = { labelSelector: `graph=${this.admin.namespace}` };
    const other = new Admin(this.admin.server, `${this.admin.namespace}-other`);
    const lists = await Promise.all([
      ...KINDS.map((kind) => this.admin.list(kind, query)),
      other.list(ConfigMap, query),
    ]);
    return lists
      .flat()
      .map(({ metadata }) => ({ ownerReferences: [], finalizers: [], ...metadata, name: short(metadata.name) }));
  }

  /** Each object as `name`, then `<owner` for each reference, then `†` and the collector's finalizers if it is deleting. */
  async state(): Promise<string> {
    const describe = ({ name, ownerReferences, deletionTimestamp, finalizers }) =>
      name +
      ownerReferences.map((reference) => `<${short(reference.name)}`).join('') +
      (deletionTimestamp ? `†${finalizers.filter((finalizer) => finalizer !== HELD).join()}` : '');
    return (await this.objects())
      .map(describe)
      .sort((a, b) => a.localeCompare(b))
      .join(' ');
  }

  /** The state once the collector has stopped changing it: it has collected a canary of each kind three times since. */
  async settled(): Promise<string> {
    let state = await this.state();
    for (let calm = 0; calm < 3;) {
      const ownerReferences = [{ apiVersion: 'v1', kind: 'Namespace', name: 'nobody', uid: 'none' }];
      const canary = uniqueName('canary');
      await Promise.all(KINDS.map((kind) => this.admin.create(kind, canary, { metadata: { ownerReferences } })));
      for (const kind of KINDS)
        await eventually(async () => !(await this.admin.get(kind, canary)), 'a canary is collected');
      const next = await this.state();
      calm = next === state ? calm + 1 : 0;
      state = next;
    }
    return state;
  }
}

function short(name: string): string {
  return name.slice(name.indexOf('.') + 1);
}
