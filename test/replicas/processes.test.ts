import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { ConfigMap, Lease, Namespace } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { Admin, times } from '../support/admin.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { EVENKEEL, launch } from '../support/command.ts';
import { scrape } from '../support/scrape.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { newKind, world } from '../support/world.ts';

/** It notes the start and the end of each run in a file that all replicas append to. */
const operatorFor = (apiVersion) => `
  import { appendFileSync } from 'node:fs';
  import { setTimeout as delay } from 'node:timers/promises';
  import { defineController, defineOperator, kind } from 'evenkeel';
  import { ConfigMap } from 'evenkeel/kinds';
  const note = (what, { namespace, name }) =>
    appendFileSync(process.env.JOURNAL, [what, process.pid, namespace + '/' + name].join(' ') + '\\n');
  const copier = defineController({
    name: 'copier',
    for: kind('${apiVersion}', 'Gadget'),
    async reconcile({ metadata, spec }, ctx) {
      note('begin', metadata);
      try {
        if (spec.freezes === process.pid) {
          await ctx.list(ConfigMap);
          process.kill(process.pid, 'SIGSTOP');
          await ctx.apply(ConfigMap, { metadata: { name: 'late' } });
        }
        await delay(30);
        await ctx.status({ size: spec.size, by: process.pid });
      } finally {
        note('end', metadata);
      }
    },
    finalize: () => 'done',
  });
  export default defineOperator({ name: 'copier', controllers: [copier] });`;

async function deployment(...flags) {
  const w = await world();
  const Gadget = newKind();
  await w.install(Gadget);
  const path = scratchFolder({ 'operator.ts': operatorFor(Gadget.apiVersion), journal: '' });
  const common = ['--kubeconfig', w.server.kubeconfig, '--leader-election-namespace', w.namespace];
  const metrics = ['--metrics-bind-address=127.0.0.1:0', '--metrics-secure=false'];
  async function add() {
    const args = [EVENKEEL, 'run', path('operator.ts'), ...common, ...metrics, ...flags];
    const { child, output, ended } = launch(process.execPath, args, { env: { JOURNAL: path('journal') } });
    await expect.poll(() => output.stderr).toContain('"started"');
    return { child, output, ended, samples: () => scrape(/http:[^"]+/.exec(output.stderr)[0]) };
  }
  return {
    w,
    Gadget,
    add,
    journal: () =>
      readFileSync(path('journal'), 'utf8')
        .trim()
        .split('\n')
        .map((line) => line.split(' ')),
  };
}

describe.skipIf(lacksControlPlane())('Replicas in processes of their own', () => {
  it('hand over after a clean stop, a kill and a freeze, and converge what changed meanwhile', async () => {
    const { w, Gadget, add } = await deployment('--leader-elect=true');
    const statusOf = async (name) => (await w.get(Gadget, name)).status;
    await Promise.all(['a', 'b'].map((name) => w.create(Gadget, name, { spec: { size: 1 } })));
    const first = await add();
    await expect.poll(() => statusOf('a')).toEqual({ size: 1, by: first.child.pid });

    const second = await add();
    first.child.kill('SIGTERM');
    await expect.poll(() => statusOf('a')).toEqual({ size: 1, by: second.child.pid });
    expect((await first.ended).status).toBe(0);

    const third = await add();
    second.child.kill('SIGKILL');
    await w.patch(Gadget, 'a', { spec: { size: 2 } });
    await w.delete(Gadget, 'b');
    await expect.poll(() => statusOf('a')).toEqual({ size: 2, by: third.child.pid });
    await expect.poll(() => w.names(Gadget)).toEqual(['a']);

    const fourth = await add();
    await w.patch(Gadget, 'a', { spec: { size: 3, freezes: third.child.pid } });
    await expect.poll(() => statusOf('a')).toEqual({ size: 3, by: fourth.child.pid });
    third.child.kill('SIGCONT');
    await expect.poll(() => third.output.stderr).toContain('a Lease was lost');
    third.child.kill('SIGTERM');
    await third.ended;
    expect([await w.names(ConfigMap), await statusOf('a')]).toEqual([[], { size: 3, by: fourth.child.pid }]);
    expect((await w.get(Lease, 'copier')).spec.leaseTransitions).toBe(3);
  });

  it(
    'run no key in two processes at once, with 12 shards, while they are killed and added under changes',
    { tags: ['long'] },
    async () => {
      const { w, Gadget, add, journal } = await deployment('--shards', '12');
      // The names decide the shards, so they are the same in every run. No shard has more than 7 of these.
      const spaces = Array.from({ length: 60 }, (_, i) => new Admin(w.server, `space-${i}`));
      await times(spaces.length, (i) =>
        w.create(Namespace, spaces[i].namespace).then(() => spaces[i].create(Gadget, 'g', { spec: { size: 0 } })),
      );
      let [size, changing] = [0, true];
      const changes = (async () => {
        for (; changing; await delay(20)) await spaces[++size % spaces.length].patch(Gadget, 'g', { spec: { size } });
      })();
      const sum = (samples, prefix) =>
        Object.entries(samples).reduce((total, [name, value]) => total + (name.startsWith(prefix) ? value : 0), 0);
      const each = (replicas, prefix) => Promise.all(replicas.map(async ({ samples }) => sum(await samples(), prefix)));
      const untilEven = (replicas) =>
        expect.poll(() => each(replicas, 'leader_election_master_status'), { interval: 200 }).toEqual([4, 4, 4]);

      const [a, b, c] = [await add(), await add(), await add()];
      await untilEven([a, b, c]);
      a.child.kill('SIGKILL');
      await a.ended;
      const killedAt = journal().length;
      const d = await add();
      await untilEven([b, c, d]);
      b.child.kill('SIGTERM');
      const e = await add();
      await untilEven([c, d, e]);
      changing = false;
      await changes;

      const lagging = async () =>
        (await Promise.all(spaces.map((space) => space.get(Gadget, 'g')))).filter(
          ({ spec, status }) => spec.size !== status?.size,
        );
      await expect.poll(lagging, { interval: 200 }).toEqual([]);
      const running = new Map();
      const overlaps = journal().filter(([what, pid, key], line) => {
        if (line === killedAt) for (const [held, by] of running) if (by === `${a.child.pid}`) running.delete(held);
        if (what === 'end') return void running.delete(key);
        return running.has(key) || void running.set(key, pid);
      });
      expect([overlaps, new Set(journal().map(([, pid]) => pid)).size]).toEqual([[], 5]);
      const cached = () => each([c, d, e], 'evenkeel_cached_objects{kind="Gadget');
      await expect.poll(async () => (await cached()).reduce((x, y) => x + y), { interval: 200 }).toBe(60);
      expect(Math.max(...(await cached()))).toBeLessThan(30);
    },
  );
});
