import { describe, expect, onTestFinished, test } from 'vitest';
import { lacksControlPlane } from '../support/assets.ts';
import { twins, unworded } from './twins.ts';

const web = { name: 'web', image: 'web:1' };
const labels = { app: 'web' };
const replicated = (spec = {}, pod = {}) => ({
  spec: {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [web], ...pod } },
    ...spec,
  },
});
const job = (spec = {}, pod = {}) => ({
  spec: { template: { spec: { restartPolicy: 'Never', containers: [web], ...pod } }, ...spec },
});
const cronJob = (spec = {}) => ({ spec: { schedule: '0 0 * * *', jobTemplate: job(), ...spec } });
const size = (storage) => ({ resources: { requests: { storage } } });
const claim = (spec = {}) => ({ spec: { accessModes: ['ReadWriteOnce'], ...size('2Gi'), ...spec } });
const container = (change) => replicated({}, { containers: [{ ...web, ...change }] });
const named = (length, object) => ({ metadata: { name: 'a'.repeat(length) }, ...object });
const mountsData = { containers: [{ ...web, volumeMounts: [{ name: 'data', mountPath: '/data' }] }] };
const claims = (spec) => ({ volumeClaimTemplates: [{ metadata: { name: 'data' }, ...claim(spec) }] });
const rolling = (rollingUpdate) => ({ type: 'RollingUpdate', rollingUpdate });
const exec = { exec: { command: ['true'] } };

/** For each collection: objects that are accepted, and objects that are refused. */
const CREATIONS = {
  'apps/v1 statefulsets': {
    accepted: [
      replicated(claims(), mountsData),
      replicated({ updateStrategy: { type: 'OnDelete' } }, { hostname: 'A' }),
    ],
    refused: [
      replicated({}, mountsData),
      replicated(claims({ resources: {} }), mountsData),
      replicated(claims({ accessModes: [] })),
      replicated({ serviceName: 'a.b' }),
      replicated({ ordinals: { start: -1 }, minReadySeconds: -1, updateStrategy: rolling({ partition: -1 }) }),
      replicated({ updateStrategy: { type: 'OnDelete', rollingUpdate: { partition: 0 } } }),
      replicated({ persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Keep' } }),
      replicated({}, { activeDeadlineSeconds: 5, restartPolicy: 'Never' }),
    ],
  },
  'apps/v1 deployments': {
    accepted: [
      replicated({ strategy: rolling({ maxSurge: '200%', maxUnavailable: 0 }) }),
      replicated({}, { initContainers: [{ ...web, name: 'side', restartPolicy: 'Always', readinessProbe: exec }] }),
    ],
    refused: [
      replicated({ strategy: rolling({ maxSurge: 0, maxUnavailable: '0%' }) }),
      replicated({ strategy: rolling({ maxSurge: '1', maxUnavailable: '101%' }) }),
      replicated({ minReadySeconds: 600, revisionHistoryLimit: -1 }),
      replicated({ selector: { matchExpressions: [{ key: 'app', operator: 'In' }] } }),
      replicated({ selector: { matchExpressions: [{ key: 'app', operator: 'Is', values: ['web'] }] } }),
      replicated({ template: { metadata: { labels, annotations: { 'a b': '' } }, spec: { containers: [web] } } }),
      replicated(
        {},
        {
          volumes: [
            { name: 'a', secret: {} },
            { name: 'b', persistentVolumeClaim: {} },
            { name: 'c', configMap: {} },
          ],
        },
      ),
      replicated({}, { volumes: [{ name: 'a', emptyDir: {}, secret: { secretName: 'a' } }] }),
      replicated({}, { hostname: 'a.b', serviceAccountName: 'A', nodeSelector: { a: 'b c' } }),
      replicated({}, { initContainers: [{ ...web, name: 'init', readinessProbe: exec }] }),
      replicated(
        {},
        {
          volumes: [{ name: 'a' }],
          containers: [
            {
              ...web,
              volumeMounts: [
                { name: 'a', mountPath: '/a' },
                { name: 'a', mountPath: '/a', subPath: '/b' },
              ],
            },
          ],
        },
      ),
      container({ ports: [{ name: 'postgres-metrics', containerPort: 1 }] }),
      container({ ports: [1, 2].map((containerPort) => ({ name: 'a', containerPort })) }),
      container({ env: [{ name: 'A', value: 'a', valueFrom: { secretKeyRef: { name: 'a', key: 'a' } } }] }),
      container({
        env: [
          { name: 'A', valueFrom: { secretKeyRef: { name: 'A' } } },
          { name: 'B', valueFrom: {} },
        ],
      }),
      container({ resources: { limits: { memory: '1Gi' }, requests: { memory: '2Gi', cpu: '-1' } } }),
      container({ readinessProbe: {}, livenessProbe: { ...exec, successThreshold: 2 }, startupProbe: { exec: {} } }),
      container({ readinessProbe: { ...exec, tcpSocket: { port: 1 } }, livenessProbe: { httpGet: { port: '80' } } }),
    ],
  },
  'apps/v1 daemonsets': {
    accepted: [replicated({ updateStrategy: rolling({ maxSurge: 1, maxUnavailable: 0 }) })],
    refused: [{ maxSurge: 1 }, { maxUnavailable: 0 }].map((limits) => replicated({ updateStrategy: rolling(limits) })),
  },
  'batch/v1 jobs': {
    accepted: [named(63, job()), job({ completionMode: 'Indexed', completions: 2, backoffLimitPerIndex: 1 })],
    refused: [
      named(64, job()),
      named(62, job({ completionMode: 'Indexed', completions: 2 })),
      job({}, { restartPolicy: undefined }),
      job({ activeDeadlineSeconds: -1, ttlSecondsAfterFinished: -1 }),
      job({ completionMode: 'Indexed', parallelism: 2 }),
      job({ backoffLimitPerIndex: 1 }),
      job({ selector: { matchLabels: labels } }),
      job({ manualSelector: true }),
      job({ podFailurePolicy: { rules: [] } }, { restartPolicy: 'OnFailure' }),
    ],
  },
  'batch/v1 cronjobs': {
    accepted: [
      named(52, cronJob({ timeZone: 'Europe/Paris' })),
      ...['@hourly', '@every 1h30m', '*/5 1-3,7 ? JAN-mar sun', '5/10 * 31 2 *'].map((schedule) =>
        cronJob({ schedule }),
      ),
    ],
    refused: [
      named(53, cronJob()),
      ...[
        '',
        '0 0 0 * * *',
        '60 * * * *',
        '* * 0 * *',
        '* * * * 7',
        '*/0 * * * *',
        '3-1 * * * *',
        '* * L * *',
        '@often',
        '@every day',
        'TZ=UTC 0 0 * * *',
      ].map((schedule) => cronJob({ schedule })),
      ...['Mars/Olympus', '', 'Local', '+01:00'].map((timeZone) => cronJob({ timeZone })),
      cronJob({ startingDeadlineSeconds: -1, failedJobsHistoryLimit: -1 }),
      cronJob({ jobTemplate: job({ manualSelector: true, selector: { matchLabels: labels } }) }),
    ],
  },
  'v1 persistentvolumeclaims': {
    accepted: [claim(), claim({ storageClassName: '' })],
    refused: [
      claim({ resources: {} }),
      claim(size('0')),
      claim({ accessModes: ['ReadWriteOnce', 'ReadWriteOncePod'] }),
      claim({ accessModes: ['Any'], storageClassName: 'Fast' }),
    ],
  },
  'policy/v1 poddisruptionbudgets': {
    accepted: [{ spec: { minAvailable: '100%' } }],
    refused: [
      { minAvailable: 1, maxUnavailable: 1 },
      { minAvailable: -1 },
      { maxUnavailable: '101%' },
      { minAvailable: '1' },
    ].map((spec) => ({ spec })),
  },
};

/** Compares only the verdict: the reason, and the field and the type of each cause. */
const verdict = { warnings: false, view: (body) => (body.kind === 'Status' ? unworded.view(body) : {}) };

describe.skipIf(lacksControlPlane())('both servers', () => {
  test.each(Object.keys(CREATIONS))('give the same verdicts on new %s', async (collection) => {
    const both = await twins();
    const path = `${both.in(...collection.split(' '))}?dryRun=All`;
    for (const [list, code] of [
      ['accepted', 201],
      ['refused', 422],
    ]) {
      for (const object of CREATIONS[collection][list]) {
        const { status } = await both.post(path, { metadata: { name: 'a' }, ...object }, verdict);
        expect.soft(status, JSON.stringify(object)).toBe(code);
      }
    }
  });

  test('let the same fields of a Job change', async () => {
    const both = await twins();
    const path = both.in('batch/v1', 'jobs');
    const change = async (name, spec) => (await both.patch('merge', `${path}/${name}`, { spec }, verdict)).status;
    await both.post(path, { metadata: { name: 'plain' }, ...job() }, verdict);
    await both.post(
      path,
      { metadata: { name: 'held' }, ...job({ suspend: true, completionMode: 'Indexed' }) },
      verdict,
    );
    const [moved, edited] = [{ nodeSelector: labels }, { hostname: 'a' }].map((spec) => ({ template: { spec } }));
    expect([
      await change('plain', { completions: 2 }),
      await change('plain', moved),
      await change('held', moved),
      await change('held', edited),
      await change('held', { completions: 2 }),
      await change('held', { completions: 2, parallelism: 2 }),
    ]).toEqual([422, 422, 200, 422, 422, 200]);
  });

  test('let a claim grow only if it is bound and its class allows it, and change nothing else', async () => {
    const both = await twins();
    const [path, classes] = [both.in('v1', 'persistentvolumeclaims'), '/apis/storage.k8s.io/v1/storageclasses'];
    const change = async (spec) => (await both.patch('merge', `${path}/a`, { spec }, verdict)).status;
    await both.post(classes, { metadata: { name: both.id }, provisioner: 'example.com/a' });
    onTestFinished(() => both.askReal('DELETE', `${classes}/${both.id}`));
    await both.post(path, { metadata: { name: 'a' }, ...claim({ storageClassName: both.id }) }, verdict);
    for (const spec of [
      size('1Gi'),
      size('3Gi'),
      { storageClassName: 'other' },
      { accessModes: ['ReadWriteMany'] },
      { volumeMode: 'Block' },
    ])
      expect(await change(spec)).toBe(422);
    expect([await change({ volumeName: 'a' }), await change({ volumeName: 'b' })]).toEqual([200, 422]);
    await both.patch(
      'merge',
      `${path}/a/status`,
      { status: { phase: 'Bound', capacity: { storage: '2Gi' } } },
      verdict,
    );
    expect([await change(size('1Gi')), await change(size('4Gi'))]).toEqual([422, 403]);
    await both.patch('merge', `${classes}/${both.id}`, { allowVolumeExpansion: true });
    // The real server reads classes from a cache.
    const dryRun = () => both.askReal('PATCH', `${path}/a?dryRun=All`, { spec: size('4Gi') });
    await expect.poll(async () => (await dryRun()).status).toBe(200);
    expect([await change(size('4Gi')), await change(size('3Gi')), await change(size('2Gi'))]).toEqual([200, 200, 422]);
  });
});
