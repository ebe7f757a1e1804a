import { ConfigMap, Event, Role, RoleBinding } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { eventually, times } from '../support/admin.ts';
import { call } from '../support/server.ts';
import { lacksServer, Widget, world } from '../support/world.ts';

const RBAC = 'rbac.authorization.k8s.io';
const KEYS = 20;

/** Keys that each get a ConfigMap of their own name, and may not. `grant` allows one name. */
async function deniedWorld() {
  const w = await world();
  await w.grant(['list', 'watch', 'get'], Widget);
  await w.grant(['create', 'patch'], Event);
  await times(KEYS, (i) => w.aside.create(Widget, `w${i}`));
  const start = () =>
    w.start([w.controller(({ metadata }, ctx) => ctx.get(ConfigMap, metadata.name))], { user: w.restricted });
  async function grant(name: string) {
    const rules = [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'], resourceNames: [name] }];
    await w.aside.create(Role, name, { rules });
    await w.aside.create(RoleBinding, name, {
      roleRef: { apiGroup: RBAC, kind: 'Role', name },
      subjects: [{ apiGroup: RBAC, kind: 'User', name: w.namespace }],
    });
    const get = () => call(w.server, 'GET', w.path(ConfigMap, name), undefined, { 'impersonate-user': w.namespace });
    await eventually(async () => (await get()).status === 404, 'the grant holds');
  }
  return { w, start, grant };
}

describe.skipIf(lacksServer())('A role that grants a single name', { tags: ['real-only'] }, () => {
  it('is noticed within 5 s, however many names wait', async () => {
    const { w, start, grant } = await deniedWorld();
    await start();
    await w.pass(10_000);
    for (const [index, name] of ['w17', 'w3', 'w11'].entries()) {
      expect(w.parked).toHaveLength(KEYS - index);
      await grant(name);
      await w.within(5000, () => w.parked.length === KEYS - index - 1);
    }
  });

  it.each([
    ['is refused', ({ reply }) => reply(403)],
    ['is incomplete', ({ reply }) => reply(201, { status: { resourceRules: [], incomplete: true } })],
  ])('is found by asking for each name in turn, if the review of rules %s', async (_, fault) => {
    const { w, start, grant } = await deniedWorld();
    w.proxy.inject({ plural: 'selfsubjectrulesreviews' }, fault);
    await start();
    await w.pass(10_000);
    await grant('w11');
    await w.within(KEYS * 3000, () => w.parked.length === KEYS - 1);
  });
});
