import { pathToFileURL } from 'node:url';
import { defineController, defineOperator, defineWebhook, start } from 'evenkeel';
import { describe, expect, inject, it, onTestFinished } from 'vitest';
import { projectRoot } from '../support/assets.ts';
import { launch } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { lacksServer, newKind, Widget, world } from '../support/world.ts';

describe.skipIf(lacksServer())('start', () => {
  it('runs an operator in this process, and gives its findings once it has settled', async () => {
    const w = await world();
    const Gadget = newKind();
    const lines = [];
    await Promise.all([w.create(Widget, 'good'), w.create(Widget, 'bad', { spec: { size: 13 } })]);
    const reconcile = (_, ctx) => ctx.apply(Gadget, { metadata: { name: 'child' } });
    const operator = defineOperator({
      name: 'op',
      resources: [Gadget],
      controllers: [defineController({ name: 'op', for: Widget, reconcile })],
    });
    const listeners = process.listenerCount('unhandledRejection');
    const running = await start(operator, {
      kubeconfig: inject('server').kubeconfig,
      namespace: w.namespace,
      installCrds: true,
      logDestination: { write: (line) => lines.push(line) },
    });
    onTestFinished(() => running.stop());
    await running.settled();
    expect([await w.names(Gadget), running.findings()]).toMatchObject([
      ['child'],
      [{ finding: 'invalid', name: 'bad' }],
    ]);
    expect(lines.join()).toContain('"finding":"invalid"');
    await running.stop();
    expect(process.listenerCount('unhandledRejection')).toBe(listeners);
    await expect(running.settled()).rejects.toThrow('stopped');
  });

  it('leaves no socket or timer after stop(), whatever its keys were waiting for', async () => {
    const w = await world();
    for (const name of ['failing', 'parked', 'unknown', 'spinning', 'running', 'timed', 'fetching'])
      await w.create(Widget, name);
    const { url, ca, kubeconfig } = inject('server');
    const script = `
      import { setImmediate as turn, setTimeout as delay } from 'node:timers/promises';
      import { defineController, defineOperator, kind, start } from '${pathToFileURL(`${projectRoot}/dist/index.js`).href}';
      const behaviours = {
        failing: () => Promise.reject(new Error('no')),
        parked: (ctx) => ctx.need(kind('v1', 'Secret'), 'absent'),
        unknown: (ctx) => ctx.list(kind('nowhere.example.com/v1', 'Thing')),
        spinning: (ctx) => ctx.status({ n: Math.random() }),
        running: (ctx) => new Promise((resolve) => (ctx.signal.onabort = resolve)),
        timed: (ctx) => ctx.wakeAfter('1000h'),
        fetching: async (_, fetch) => (await fetch('${url}/version', { ca: ${JSON.stringify(ca)} })).text(),
      };
      const operator = ({ fetch }) => defineOperator({ name: 'op', controllers: [
        defineController({ name: 'op', for: kind('test.example.com/v1', 'Widget'), reconcile: ({ metadata }, ctx) => behaviours[metadata.name](ctx, fetch) }),
      ] });
      const held = () => process.getActiveResourcesInfo().filter((type) => /TCP|TLS|Timeout|Immediate/.test(type));
      const running = await start(operator, { kubeconfig: '${kubeconfig}', namespace: '${w.namespace}', logLevel: 'silent' });
      while (running.findings().length < 3) await delay(20);
      const before = new Set(held()).size;
      await running.stop();
      // A destroyed socket is released at the end of a turn of the event loop.
      await turn();
      await turn();
      const sockets = process.report.getReport().libuv.filter(({ type }) => type === 'tcp');
      console.log(JSON.stringify({ before, after: held(), sockets }));`;
    const { status, stdout, stderr } = await launch(process.execPath, [
      scratchFolder({ 'main.mjs': script })('main.mjs'),
    ]).ended;
    expect([status, stderr]).toEqual([0, '']);
    const { before, ...left } = JSON.parse(stdout);
    expect([before >= 2, left]).toEqual([true, { after: [], sockets: [] }]);
  });
});

describe('Definitions', () => {
  const controller = (options) => defineController({ name: 'a', for: Widget, reconcile() {}, ...options });
  const finalize = () => 'done';

  it.each([
    [() => controller({ name: 'Has Spaces' }), '"name" must be up to 63 lower-case'],
    [() => controller({ for: 'Widget' }), '"for" must be a kind'],
    [() => controller({ reconcile: undefined }), '"reconcile" must be a function'],
    [() => controller({ finalizer: 'example.com/a' }), 'needs a "finalize" function'],
    [() => controller({ finalizer: 'not a name', finalize }), 'a name such as example.com/cleanup'],
    [() => controller({ concurrency: 0 }), 'a whole number above 0'],
    [() => controller({ timeout: 'long' }), 'defineController "a": "long" is not a duration'],
    [() => controller({ resync: 0 }), 'longer than 0'],
    [() => controller({ overlap: true }), '"overlap" must be'],
    [() => controller({ labels: 'a b' }), 'not a label key'],
    [() => controller({ watches: [] }), 'has no option "watches"'],
    [() => controller({ clusters: {} }), '"clusters" needs "labels"'],
    [() => controller({ clusters: { label: { a: 'b' } } }), '"clusters" has no option "label"'],
    [() => controller({ clusters: { labels: { a: 'b' }, key: 'a/b' } }), 'must be a key of a Secret'],
    [() => defineOperator({ name: 'a', controllers: [] }), 'at least one result of defineController'],
    [() => defineOperator({ name: 'a', controllers: [controller()], webhooks: [{}] }), 'results of defineWebhook'],
    [() => defineWebhook({ for: Widget }), 'defineWebhook Widget: give a function'],
    [() => defineWebhook({ for: Widget, mutate() {} }), 'has no option "mutate"'],
    [
      () =>
        defineOperator({
          name: 'a',
          controllers: [],
          webhooks: [1, 2].map(() => defineWebhook({ for: Widget, validate() {} })),
        }),
      'join them into one',
    ],
    [() => defineOperator({ name: 'a', controllers: [controller(), controller()] }), 'two controllers are named a'],
    [
      () =>
        defineOperator({
          name: 'a',
          controllers: ['a', 'b'].map((name) => controller({ name, finalize, finalizer: 'x.io/y' })),
        }),
      'a and b share the finalizer x.io/y',
    ],
    [
      () => start(defineOperator({ name: 'a', controllers: [controller()] }), { namespace: 'a/b' }),
      'not the name of a namespace',
    ],
    [() => start(defineOperator({ name: 'a', controllers: [controller()] }), { shard: 2 }), 'has no option "shard"'],
    [() => start({ name: 'a' }), 'not an operator'],
  ])('refuses %s', async (define, message) => {
    await expect(Promise.resolve().then(define)).rejects.toThrow(message);
  });
});
