// Programs on the clients that most controllers use, with their default settings, against the embedded server.

import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, inject, test } from 'vitest';
import { ConfigMap, Deployment, Job, Lease, Namespace, Pod, StatefulSet } from '../../src/kinds.ts';
import { Admin } from '../support/admin.ts';
import { asset, lacks, lacksControlPlane } from '../support/assets.ts';
import { deployment } from '../support/embedded.ts';
import { servedCluster } from './clients/served-cluster.ts';
import { CASES } from './corpus/cases.ts';
import { commandOf, lacksTool, programFor } from './corpus/programs.ts';

const Widget = { apiVersion: 'corpus.example.com/v1', kind: 'Widget' };
const Event = { apiVersion: 'v1', kind: 'Event' };
/** A first build takes minutes. */
const BUILDING = { timeout: 900_000 };

/** Runs a twin of the corpus, and sees it make a Widget's ConfigMap, follow a change, and restore the ConfigMap. */
async function runTwin(name) {
  const twin = CASES.find((each) => each.name === name);
  const command = await commandOf(twin, 'fixed');
  const cluster = await servedCluster();
  const { admin } = cluster;
  const [definitions, sample] = twin.files.map((file) => readFileSync(file, 'utf8'));
  await cluster.apply(definitions);
  void cluster.run(command);
  // That fails until the program serves its webhooks.
  await expect.poll(() => cluster.apply(sample)).toBeUndefined();
  const values = async () => [
    (await admin.get(ConfigMap, 'sample'))?.data.value,
    (await admin.get(Widget, 'sample')).status?.value,
  ];
  await expect.poll(values).toEqual(['one', 'one']);
  await admin.patch(Widget, 'sample', { spec: { value: 'two' } });
  await expect.poll(values).toEqual(['two', 'two']);
  await admin.delete(ConfigMap, 'sample');
  await expect.poll(values).toEqual(['two', 'two']);
  return cluster;
}

function expectNoComplaint({ refusals, warnings }) {
  expect([...refusals, ...warnings]).toEqual([]);
}

describe.skipIf(lacksTool('controller-runtime'))('Go', BUILDING, () => {
  test.skipIf(lacksControlPlane())('client-go gets what it gets from a real server', async () => {
    const command = [...(await programFor('controller-runtime')), 'client-go'];
    const [real, cluster] = [inject('server'), await servedCluster()];
    const NAMESPACE = `c${randomUUID().slice(0, 8)}`;
    for (const admin of [new Admin(real, 'default'), cluster.admin]) await admin.create(Namespace, NAMESPACE);
    const env = { KUBECONFIG: real.kubeconfig, NAMESPACE };
    const { stdout } = await promisify(execFile)(command[0], command.slice(1), { env });
    expect(stdout).toContain('"minimum":-0.5');
    await cluster.run(command, { NAMESPACE });
    await expect.poll(cluster.output, { timeout: 5000 }).toBe(stdout);
    expectNoComplaint(cluster);
  });

  test('controller-runtime elects a leader and records Events', async () => {
    const cluster = await runTwin('unwatched-child');
    const { admin } = cluster;
    expect((await admin.get(Lease, 'corpus.example.com')).spec.holderIdentity).toBeTruthy();
    const reasons = async () => (await admin.list(Event)).map(({ reason }) => reason);
    await expect.poll(reasons).toEqual(expect.arrayContaining(['LeaderElection', 'Created']));
    expectNoComplaint(cluster);
  });

  test("controller-runtime's webhooks default and convert", async () => {
    const cluster = await runTwin('swallowed-error');
    const old = await cluster.admin.get({ ...Widget, apiVersion: 'corpus.example.com/v1beta1' }, 'sample');
    expect(old.spec).toEqual({ text: 'two', count: 1 });
    expectNoComplaint(cluster);
  });
});

test.skipIf(lacksTool('kopf'))('kopf reconciles, records Events and removes its finalizers', BUILDING, async () => {
  const cluster = await runTwin('stuck-finalizer');
  const { admin } = cluster;
  await expect.poll(async () => (await admin.get(Widget, 'sample')).metadata.finalizers).toHaveLength(2);
  await admin.delete(Widget, 'sample');
  await expect.poll(() => admin.get(Widget, 'sample')).toBeUndefined();
  expect(await admin.get(ConfigMap, 'sample')).toBeUndefined();
  await expect.poll(() => admin.list(Event)).not.toEqual([]);
  expectNoComplaint(cluster);
});

test('kube-rs reconciles', { ...BUILDING, tags: ['long'] }, async ({ skip }) => {
  skip(lacksTool('kube-rs'));
  expectNoComplaint(await runTwin('leaked-child'));
});

test.skipIf(lacks(asset('kube-controller-manager')))('kube-controller-manager runs workloads', async () => {
  const cluster = await servedCluster({ standIns: [Pod] });
  const { admin } = cluster;
  const controllers = ['deployment', 'replicaset', 'statefulset', 'job', 'garbage-collector'].map(
    (name) => `${name}-controller`,
  );
  void cluster.run([
    asset('kube-controller-manager'),
    `--kubeconfig=${cluster.kubeconfig}`,
    `--controllers=${controllers.join()}`,
  ]);
  const workload = (app, more) => {
    const { spec } = deployment(app).spec.template;
    return {
      spec: {
        replicas: 2,
        selector: { matchLabels: { app } },
        template: { metadata: { labels: { app } }, spec },
        ...more,
      },
    };
  };
  await admin.create(Deployment, 'web', workload('web'));
  await admin.create(StatefulSet, 'db', workload('db', { serviceName: 'db' }));
  const containers = [{ name: 'web', image: 'web:2' }];
  await admin.create(Job, 'once', { spec: { template: { spec: { restartPolicy: 'Never', containers } } } });
  for (const [kind, name] of [
    [Deployment, 'web'],
    [StatefulSet, 'db'],
  ]) {
    const status = async () => (await admin.get(kind, name)).status;
    await expect.poll(status).toMatchObject({ readyReplicas: 2 });
    await admin.patch(kind, name, { spec: { template: { spec: { containers } } } });
    await expect
      .poll(status)
      .toMatchObject({ observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2 });
    await admin.delete(kind, name, { propagationPolicy: 'Foreground' });
    await expect.poll(() => admin.get(kind, name)).toBeUndefined();
  }
  await expect.poll(async () => (await admin.get(Job, 'once')).status.succeeded).toBe(1);
  expect(await admin.names(Pod)).toEqual([expect.stringMatching(/^once-/)]);
  expectNoComplaint(cluster);
});
