import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { context, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { defineController, defineOperator, start, TerminalError } from 'evenkeel';
import { ClusterRole, ClusterRoleBinding, ConfigMap, Secret, ServiceAccount } from 'evenkeel/kinds';
import { describe, expect, inject, it, onTestFinished } from 'vitest';
import { lacks, lacksControlPlane, projectRoot } from '../support/assets.ts';
import { issueCertificate } from '../support/certificates.ts';
import { launch } from '../support/command.ts';
import { serveOnLoopback } from '../support/connection.ts';
import { kubeconfigSecret } from '../support/remote.ts';
import { ask, scrape } from '../support/scrape.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { call, kubeconfigFor } from '../support/server.ts';
import { gate, newKind, uniqueName, Widget, world } from '../support/world.ts';

const PROMTOOL = join(projectRoot, '.assets/promtool');
const PLAIN = { metricsBindAddress: '127.0.0.1:0', metricsSecure: false, healthProbeBindAddress: '127.0.0.1:0' };

async function serving(w, reconcile, options = PLAIN, controller = {}) {
  const logs = [];
  const controllers = [defineController({ name: 'test', for: Widget, reconcile, ...controller })];
  const operator = await start(defineOperator({ name: 'test', controllers }), {
    kubeconfig: inject('server').kubeconfig,
    namespace: w.namespace,
    logDestination: { write: (line) => logs.push(JSON.parse(line)) },
    ...options,
  });
  onTestFinished(() => operator.stop());
  const addressOf = (what) => logs.find(({ msg }) => msg.includes(what))?.address;
  return { operator, logs, metrics: addressOf('the metrics'), probes: addressOf('the health probes') };
}

describe.skipIf(lacksControlPlane())('Metrics', () => {
  it("have controller-runtime's names and buckets, and start at zero", async () => {
    const w = await world();
    const { metrics } = await serving(w, () => undefined, {
      ...PLAIN,
      leaderElect: true,
      leaderElectionNamespace: w.namespace,
    });
    await expect.poll(() => scrape(metrics)).toMatchObject({ 'leader_election_master_status{name="test"}': 1 });
    const samples = await scrape(metrics);
    const [controller, queue] = ['{controller="test"}', '{name="test",controller="test"}'];
    const zero = [
      ...['success', 'error', 'requeue', 'requeue_after'].map(
        (result) => `controller_runtime_reconcile_total{controller="test",result="${result}"}`,
      ),
      ...[
        'reconcile_errors_total',
        'terminal_reconcile_errors_total',
        'reconcile_panics_total',
        'reconcile_timeouts_total',
        'reconcile_time_seconds_count',
        'active_workers',
      ].map((name) => `controller_runtime_${name}${controller}`),
      ...[
        'adds_total',
        'retries_total',
        'queue_duration_seconds_count',
        'work_duration_seconds_count',
        'unfinished_work_seconds',
        'longest_running_processor_seconds',
      ].map((name) => `workqueue_${name}${queue}`),
      'workqueue_depth{name="test",controller="test",priority="0"}',
    ];
    expect(samples).toMatchObject(Object.fromEntries(zero.map((name) => [name, 0])));
    expect(samples[`controller_runtime_max_concurrent_reconciles${controller}`]).toBe(32);
    expect(
      samples[`rest_client_requests_total{code="201",method="POST",host="${new URL(w.server.url).host}"}`],
    ).toBeGreaterThan(0);
    const bounds = (name) =>
      Object.keys(samples)
        .flatMap((key) => (key.startsWith(`${name}_bucket`) ? [/le="(.*?)"/.exec(key)[1]] : []))
        .join(' ');
    expect(bounds('controller_runtime_reconcile_time_seconds')).toBe(
      '0.005 0.01 0.025 0.05 0.1 0.15 0.2 0.25 0.3 0.35 0.4 0.45 0.5 0.6 0.7 0.8 0.9 1 1.25 1.5 1.75 2 2.5 3 3.5 4 4.5 5 6 7 8 9 10 15 20 25 30 40 50 60 +Inf',
    );
    expect(bounds('workqueue_queue_duration_seconds')).toBe(
      '1e-8 1e-7 0.000001 0.00001 0.0001 0.001 0.01 0.1 1 10 100 1000 +Inf',
    );
  });

  it('count runs, findings, parked keys and clusters, name no object, and leave the operator ready', async () => {
    const w = await world();
    const dead = await serveOnLoopback(createServer((socket) => socket.destroy()));
    await w.create(
      Secret,
      'dead',
      kubeconfigSecret(kubeconfigFor({ ...w.server, url: `https://127.0.0.1:${dead.port}`, token: 'none' })),
    );
    const tried = new Set();
    const firstTime = (name) => !tried.has(name) && tried.add(name);
    const fates = {
      fine: () => undefined,
      later: (ctx) => ctx.wakeAfter('1h'),
      needy: (ctx) => ctx.need(ConfigMap, 'absent'),
      early: (ctx) => ctx.list(newKind()),
      remote: (ctx) => ctx.cluster({ secret: 'dead' }).list(ConfigMap),
      hopeless: () => Promise.reject(new TerminalError('no')),
      buggy: () => firstTime('buggy') && undefined.field,
    };
    await Promise.all(Object.keys(fates).map((name) => w.create(Widget, name)));
    const { operator, metrics, probes } = await serving(w, ({ metadata }, ctx) => fates[metadata.name](ctx));
    await operator.settled();
    const samples = await scrape(metrics);
    expect(samples).toMatchObject({
      'controller_runtime_reconcile_total{controller="test",result="success"}': 2,
      'controller_runtime_reconcile_total{controller="test",result="requeue_after"}': 4,
      'controller_runtime_reconcile_total{controller="test",result="error"}': 2,
      'controller_runtime_reconcile_errors_total{controller="test"}': 2,
      'controller_runtime_terminal_reconcile_errors_total{controller="test"}': 1,
      'controller_runtime_reconcile_panics_total{controller="test"}': 1,
      'controller_runtime_reconcile_time_seconds_count{controller="test"}': 8,
      'workqueue_adds_total{name="test",controller="test"}': 8,
      'workqueue_retries_total{name="test",controller="test"}': 2,
      'evenkeel_keys{controller="test"}': 7,
      'evenkeel_parked_keys{controller="test",cause="object"}': 1,
      'evenkeel_parked_keys{controller="test",cause="kind"}': 1,
      'evenkeel_parked_keys{controller="test",cause="cluster"}': 1,
      'evenkeel_findings{controller="test",finding="failing"}': 1,
      'evenkeel_findings{controller="test",finding="unknown-kind"}': 1,
      'evenkeel_findings{controller="test",finding="spin"}': 0,
      'evenkeel_clusters{state="down",cause="refused"}': 1,
      'evenkeel_cached_objects{kind="Widget.test.example.com"}': 7,
      evenkeel_home_cluster_up: 1,
    });
    expect(Object.keys(samples).join()).not.toMatch(new RegExp(`${w.namespace}|dead|needy|:${dead.port}`));
    expect([(await ask(`${probes}/readyz`)).status, (await ask(`${probes}/healthz`)).status]).toEqual([200, 200]);
  });

  it('show the queue and the runs under way, and count those that time out', async () => {
    const w = await world();
    await Promise.all(['a', 'b', 'c'].map((name) => w.create(Widget, name)));
    const held = gate();
    const { metrics } = await serving(w, () => held, { ...PLAIN, clock: w.clock }, { concurrency: 2 });
    onTestFinished(held.open);
    await expect
      .poll(() => scrape(metrics))
      .toMatchObject({ 'controller_runtime_active_workers{controller="test"}': 2 });
    await w.pass(3000);
    expect(await scrape(metrics)).toMatchObject({
      'workqueue_depth{name="test",controller="test",priority="-100"}': 1,
      'workqueue_unfinished_work_seconds{name="test",controller="test"}': 6,
      'workqueue_longest_running_processor_seconds{name="test",controller="test"}': 3,
    });
    await w.pass(68_000);
    expect(await scrape(metrics)).toMatchObject({
      'controller_runtime_reconcile_timeouts_total{controller="test"}': 2,
    });
  });

  it.skipIf(lacks(PROMTOOL))('are accepted by promtool, as are the alert rules, which use no other', async () => {
    const w = await world();
    const { metrics } = await serving(w, () => undefined, {
      ...PLAIN,
      leaderElect: true,
      leaderElectionNamespace: w.namespace,
    });
    const { text } = await ask(`${metrics}/metrics`);
    expect(await launch(PROMTOOL, ['check', 'metrics'], { input: text }).ended).toEqual({
      status: 0,
      stdout: '',
      stderr: '',
    });
    expect(await launch(PROMTOOL, ['check', 'rules', 'deploy/alerts.yaml']).ended).toMatchObject({ status: 0 });
    const used = readFileSync(join(projectRoot, 'deploy/alerts.yaml'), 'utf8').match(
      /\b[a-z]+(?:_[a-z]+)+\b(?=[ )[{])/g,
    );
    expect([used.length, used.filter((name) => !text.includes(`\n${name}`))]).toEqual([5, []]);
  });

  it('go by default over TLS, and only to those whom the cluster allows', async () => {
    const w = await world();
    const tokenOf = async (name) => {
      await w.create(ServiceAccount, name);
      return (await call(w.server, 'POST', w.path(ServiceAccount, `${name}/token`), { spec: {} })).body.status.token;
    };
    const [reader, stranger] = [await tokenOf('reader'), await tokenOf('stranger')];
    const name = uniqueName('metrics');
    await w.create(ClusterRole, name, { rules: [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }] });
    await w.create(ClusterRoleBinding, name, {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', name: 'reader', namespace: w.namespace }],
    });
    await expect.poll(async () => (await ask(`${w.server.url}/metrics`, { token: reader })).status).toBe(200);
    const { metrics } = await serving(w, () => undefined, { metricsBindAddress: '127.0.0.1:0' });
    const statusFor = async (token) => (await ask(`${metrics}/metrics`, { token })).status;
    expect(metrics).toMatch(/^https:/);
    expect(await Promise.all([undefined, 'nonsense', stranger, reader].map(statusFor))).toEqual([401, 401, 403, 200]);
  });

  it('say what to grant when scrapers may not be reviewed', async () => {
    const w = await world();
    const kubeconfig = scratchFolder({ config: kubeconfigFor(w.server, w.restricted) })('config');
    const { metrics, logs } = await serving(w, () => undefined, { metricsBindAddress: '127.0.0.1:0', kubeconfig });
    expect((await ask(`${metrics}/metrics`, { token: 'any-token' })).status).toBe(500);
    expect(logs.map(({ remedy }) => remedy)).toContainEqual(expect.stringContaining('create on tokenreviews'));
  });

  it('are served with the certificate in a folder, which is reread, and kept while it is broken', async () => {
    const w = await world();
    const [first, second] = [await issueCertificate('first'), await issueCertificate('second')];
    const path = scratchFolder({ 'tls.crt': first.cert, 'tls.key': first.key });
    const { metrics, logs } = await serving(w, () => undefined, {
      metricsBindAddress: '127.0.0.1:0',
      metricsCertPath: path(),
    });
    const trusts = ({ cert }) =>
      ask(`${metrics}/metrics`, { ca: cert }).then(
        () => true,
        () => false,
      );
    writeFileSync(path('tls.crt'), second.cert);
    await expect.poll(() => logs.at(-1).msg).toContain('stays in use');
    expect([await trusts(first), await trusts(second)]).toEqual([true, false]);
    writeFileSync(path('tls.key'), second.key);
    await expect.poll(() => trusts(second)).toBe(true);
  });
});

describe.skipIf(lacksControlPlane())('The probes', () => {
  it('fail readiness while the operator stops, pass liveness, and go with it', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const [began, held] = [gate(), gate()];
    const { operator, probes } = await serving(w, () => (began.open(), held));
    await began;
    const stopped = operator.stop();
    const statuses = await Promise.all(
      ['readyz', 'healthz', 'healthz/ping', 'other'].map((path) => ask(`${probes}/${path}`)),
    );
    expect(statuses.map(({ status }) => status)).toEqual([503, 200, 200, 404]);
    held.open();
    await stopped;
    await expect(ask(`${probes}/healthz`)).rejects.toThrow('ECONNREFUSED');
  });

  it.each([
    [
      (port) => ({ healthProbeBindAddress: `127.0.0.1:${port}` }),
      /^--health-probe-bind-address: .*in use.*; choose another/,
    ],
    [(port) => ({ ...PLAIN, metricsBindAddress: `127.0.0.1:${port}` }), /^--metrics-bind-address: .*in use/],
    [() => ({ metricsBindAddress: '8080' }), /write it like :8080/],
    [
      () => ({ metricsBindAddress: '127.0.0.1:0', metricsCertPath: scratchFolder()() }),
      /^--metrics-cert-path must hold tls.crt/,
    ],
    [() => ({ shards: 4 }), /--namespace names some/],
    [() => ({ shards: 1000 }), /from 1 to 256/],
    [() => ({ leaderElectionId: 'a' }), /are for --leader-elect/],
    [() => ({ leaderElect: true, leaderElectionId: 'A/b' }), /lower-case letters/],
  ])('have a wrong option refused in one message (%#)', async (optionsFor, message) => {
    const w = await world();
    const { port } = await serveOnLoopback(createServer());
    await expect(serving(w, () => undefined, optionsFor(port))).rejects.toThrow(message);
  });
});

describe.skipIf(lacksControlPlane())('OpenTelemetry', () => {
  it("gets a span for each run, with its cause, its requests and the reconciler's own spans, and no Secret's data", async () => {
    const exporter = new InMemorySpanExporter();
    trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
    context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
    onTestFinished(() => (trace.disable(), context.disable()));
    const w = await world();
    await w.create(Secret, 'key', { stringData: { key: 'hush-hush' } });
    await w.create(Widget, 'a');
    const { operator } = await serving(w, async ({ spec }, ctx) => {
      await ctx.need(Secret, 'key');
      trace.getTracer('test').startSpan('own').end();
      if (spec?.size) throw new TerminalError('the key is hush-hush');
      await ctx.status({ done: true });
    });
    await operator.settled();
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    const runs = () => exporter.getFinishedSpans().filter(({ name }) => name === 'reconcile test');
    await expect.poll(runs).toHaveLength(3);
    const below = (run) =>
      exporter
        .getFinishedSpans()
        .flatMap(({ name, parentSpanContext }) =>
          parentSpanContext?.spanId === run.spanContext().spanId ? [name] : [],
        );
    expect(runs().map(below)).toEqual([['get Secret', 'own', 'patch Widget/status'], ['own'], ['own']]);
    expect(runs()).toMatchObject([
      { attributes: { 'evenkeel.cause': 'start', 'evenkeel.name': 'a', 'evenkeel.outcome': 'finished' } },
      { attributes: { 'evenkeel.cause': 'own-write' }, parentSpanContext: undefined },
      {
        attributes: { 'evenkeel.cause': 'change', 'evenkeel.changed': [expect.stringMatching(/^spec.* of Widget/)] },
        status: { message: 'the key is [redacted]' },
      },
    ]);
  });
});
