import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { projectRoot } from '../support/assets.ts';
import { EVENKEEL, launch } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { kubeconfigFor } from '../support/server.ts';
import { lacksServer, Widget, world } from '../support/world.ts';

const NEWEST_LTS = join(projectRoot, '.assets/node-lts/bin/node');

/** Each Widget's name says what its reconciler does. */
const OPERATOR = `
import { EventEmitter, once } from 'node:events';
import { defineController, defineOperator, kind } from 'evenkeel';
const bus = new EventEmitter();
setInterval(() => bus.emit('tick'), 20).unref();
let attempts = 0;
const behaviours = {
  async progress(ctx) {
    setInterval(() => ctx.event({ reason: 'Progress', message: 'still going' }), 20).unref();
    ctx.signal.addEventListener('abort', () => { throw new Error('from a listener'); });
    await ctx.status({ began: true });
    await once(ctx.signal, 'abort');
  },
  async during(ctx) {
    if (attempts++ > 0) return ctx.status({ retried: true });
    setTimeout(() => { throw new Error('from a timer'); });
    await once(ctx.signal, 'abort');
  },
  after: () => void setTimeout(() => { throw new Error('from a late timer'); }, 20),
  shared: (ctx) => void bus.once('tick', () => ctx.wait('for nothing')),
  bystander: (ctx) => ctx.status({ served: true }),
};
export default defineOperator({ name: 'op', controllers: [defineController({
  name: 'op', for: kind('test.example.com/v1', 'Widget'), reconcile: ({ metadata }, ctx) => behaviours[metadata.name](ctx),
})] });
`;

describe.skipIf(lacksServer())("A reconciler's callback", () => {
  // Node 24 changed how an async context is kept.
  it.for([process.execPath, NEWEST_LTS])('harms only its own key when it throws (Node %$ of 2)', async (node, test) => {
    test.skip(!process.env.CI && !existsSync(node), 'the newest Node is not in .assets');
    const w = await world();
    const path = scratchFolder({ kubeconfig: kubeconfigFor(w.server), 'operator.ts': OPERATOR });
    symlinkSync(join(projectRoot, 'node_modules'), path('node_modules'));
    for (const name of ['progress', 'during', 'after', 'shared']) await w.aside.create(Widget, name);
    const args = [EVENKEEL, 'run', 'operator.ts', '--kubeconfig', 'kubeconfig', '--namespace', w.namespace];
    const { child, output } = launch(node, args, { cwd: path() });
    const until = (holds) => expect.poll(async () => child.exitCode !== null || (await holds())).toBe(true);

    await until(async () => (await w.get(Widget, 'progress')).status?.began);
    await w.aside.delete(Widget, 'progress');
    const errors = [
      /progress: .*from a listener/,
      /during: from a timer/,
      /after: .*from a late timer/,
      /shared: .*for nothing/,
    ];
    await until(() => errors.every((error) => error.test(output.stderr)));
    await until(async () => (await w.get(Widget, 'during')).status?.retried);
    await w.aside.create(Widget, 'bystander');
    await until(async () => (await w.get(Widget, 'bystander')).status?.served);
    expect(child.exitCode, output.stderr).toBeNull();
  });
});
