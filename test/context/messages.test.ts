import { ConfigMap, Event, Secret, StatefulSet } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { statusOf } from '../support/fault-proxy.ts';
import { lacksServer, Widget, world } from '../support/world.ts';

const PASSWORD = 'Tr0ub4dor &3/x';

/** All that a reconciler's run leaves for people to read, when it has read a Secret with a user and a password. */
async function said(reconcile, prepare?) {
  const w = await world();
  await w.create(Secret, 'db', { stringData: { user: 'postgres', password: PASSWORD } });
  await Promise.all([w.create(Widget, 'a'), prepare?.(w)]);
  await w.run(async (_, ctx) => (await ctx.need(Secret, 'db'), reconcile(ctx)));
  await w.pass(10_000);
  return { w, text: JSON.stringify([w.logs, w.findings, await w.list(Event), (await w.get(Widget, 'a')).status]) };
}

describe.skipIf(lacksServer())('What a run says', () => {
  it("has a Secret's value blotted out, however it is encoded", async () => {
    const { text } = await said((ctx) => {
      const url = `https://db.test/?${new URLSearchParams({ p: PASSWORD })}`;
      ctx.log.info(`calling ${url}`, { authorization: `Basic ${btoa(`me:${PASSWORD}`)}`, raw: Buffer.from(PASSWORD) });
      ctx.event({ reason: 'Called', message: encodeURIComponent(PASSWORD) });
      throw new Error('no login', { cause: { message: `bad ${JSON.stringify(PASSWORD)}` } });
    });
    expect(text).not.toMatch(new RegExp(`Tr0ub4dor|${btoa(`me:${PASSWORD}`)}|${Buffer.from(PASSWORD).join()}`));
    expect(text).toContain('calling https://db.test/?p=[redacted]');
  });

  it('keeps the names of objects whole, and blots out the same word where it stands alone', async () => {
    const { w } = await said(
      async (ctx) => {
        await Promise.all([ctx.get(StatefulSet, 'postgres-main'), ctx.get(ConfigMap, 'postgres-settings')]);
        const message = 'StatefulSet postgres-main waits for postgres-settings, as the user postgres';
        ctx.condition({ type: 'Ready', status: false, reason: 'Waiting', message });
      },
      (w) => w.create(ConfigMap, 'postgres-settings'),
    );
    expect((await w.get(Widget, 'a')).status.conditions[0].message).toBe(
      'StatefulSet postgres-main waits for postgres-settings, as the user [redacted]',
    );
  });

  it.each([
    [
      'no bucket: fetch failed: refused',
      new Error('no bucket', { cause: new TypeError('fetch failed', { cause: new Error('refused') }) }),
    ],
    ['slow down (Throttled)', { code: 'Throttled', message: 'slow down' }],
  ])('has the whole of an error: %s', async (expected, thrown) => {
    expect((await said(() => Promise.reject(thrown))).w.findings[0].message).toContain(expected);
  });

  it('has every line of a refusal', async () => {
    const refusal = statusOf(400, '', 'admission webhook "policy" denied the request:\n\n- no team\n- no owner');
    const { w } = await said(
      (ctx) => ctx.apply(ConfigMap, { metadata: { name: 'page' } }),
      (w) => w.proxy.inject({ verb: 'apply' }, ({ reply }) => reply(400, refusal)),
    );
    expect(w.findings[0].message).toMatch(/no team\s+- no owner/);
  });
});
