import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { projectRoot, serverMinor } from '../support/assets.ts';
import { evenkeel } from '../support/command.ts';
import { Cluster, lacksCluster } from './cluster.ts';
import {
  expectExactly,
  LOOPS,
  plantDeadApis,
  plantLoops,
  plantStalls,
  STALLS,
  untilNamespacesAreHeld,
} from './faults.ts';
import { keepBusy } from './healthy.ts';
import { examineLater, explain } from './in-process.ts';
import { configMap, deployment, gadget, namespace, object, VALUE } from './objects.ts';

// The tests build on each other's objects. `minute.test.ts` shows the same in real time.
describe.skipIf(lacksCluster())('On a real control plane with kube-controller-manager', () => {
  let cluster: Cluster;
  let kubeconfig: string;
  let builtInRole;
  const why = (name?: string, where?: string) => explain(kubeconfig, name, where);

  beforeAll(async () => {
    cluster = await Cluster.start();
    builtInRole = await cluster.role();
    kubeconfig = await cluster.prepare();
    await keepBusy(cluster);
    await plantStalls(cluster);
    await untilNamespacesAreHeld(cluster);
  });
  afterAll(() => cluster?.stop());

  it('doctor names each loop, and none in a namespace that is rolling', async () => {
    await plantLoops(cluster);
    const file = join(cluster.folder, 'report.html');
    const tenant = await cluster.account('tenant', 'evenkeel-doctor', 'healthy');
    const [loops, healthy] = await Promise.all([
      evenkeel(['doctor', '--kubeconfig', kubeconfig, '-n', 'loops', '--for', '15s', '--json', '--report', file]),
      evenkeel(['doctor', '--kubeconfig', tenant, '-n', 'healthy', '--for', '15s']),
    ]);
    cluster.stopWriting();
    // The slow fight may have shown already.
    expectExactly(
      JSON.parse(loops.stdout).findings.filter((it) => !it.object.endsWith('kube-root-ca.crt')),
      LOOPS,
    );
    expect(loops.status).toBe(1);
    expect(readFileSync(file, 'utf8')).toContain('ConfigMap loops/disputed');
    expect(loops.stdout + readFileSync(file, 'utf8')).not.toContain(VALUE);
    expect(healthy).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^No findings.* in the namespace healthy /m),
    });
    expect(healthy.stdout).toMatch(/validatingwebhookconfigurations.*: this account may not read it/);
  });

  it('why follows owners, references, conditions and Events', async () => {
    const env = [{ name: 'A', valueFrom: { secretKeyRef: { name: 'db', key: 'a' } } }];
    const envFrom = [{ secretRef: { name: 'present' } }, { configMapRef: { name: 'extra', optional: true } }];
    const refer = (kind: string, name: string) => ({ spec: { backendRef: { apiGroup: 'example.com', kind, name } } });
    await cluster.apply(
      namespace('shop'),
      object('v1', 'Secret', 'shop/present', { stringData: { a: VALUE } }),
      deployment('shop/web', { replicas: 12 }, { env, envFrom }),
      gadget('shop/front', refer('Gadget', 'back')),
      gadget('shop/back', refer('Gadget', 'front')),
      gadget('shop/alien', refer('Nothing', 'x')),
      gadget('shop/told'),
      gadget('shop/both', { spec: { parts: ['left', 'right'].map((name) => refer('Gadget', name).spec) } }),
      ...['left', 'right'].map((name) => gadget(`shop/${name}`, refer('Gadget', 'told'))),
      gadget('shop/well', refer('Gadget', 'back')),
    );
    const condition = (name: string, status: string, reason: string, message = VALUE) =>
      cluster.call('PATCH', `/apis/example.com/v1/namespaces/shop/gadgets/${name}/status`, {
        status: { conditions: [{ type: 'Ready', status, reason, message }] },
      });
    await Promise.all([
      condition('front', 'False', 'WaitingForBackend'),
      condition('back', 'False', 'QuotaExceeded'),
      condition('alien', 'False', VALUE),
      condition('told', 'False', 'NoSettings', 'cannot start: configmaps "settings" not found'),
      condition('well', 'True', 'Ready'),
      ...['left', 'right'].map((name) => condition(name, 'False', 'Waiting')),
    ]);
    await expect.poll(async () => (await cluster.call('GET', '/api/v1/namespaces/shop/pods')).items.length).toBe(12);

    expect(await why('deploy/web', 'shop')).toMatch(
      /^Deployment shop\/web owns ReplicaSet shop\/web-\w+, which owns Pod shop\/web-\S+, which has the phase Pending \(and 4 like it\)[^]*Not examined: secrets: this account may not read it\nNote: 7 more/,
    );
    expect(await explain(cluster.server.kubeconfig, 'deploy/web', 'shop')).toMatch(
      /^Deployment shop\/web owns ReplicaSet \S+, which owns Pod \S+, which has the phase Pending, and refers in spec.containers\[\].env\[\].valueFrom.secretKeyRef to Secret shop\/db, which does not exist\n.*\n\nNote/,
    );
    const answers = {
      'gadget/front shop': 'refers in spec.backendRef to Gadget shop/back, which has Ready=False (QuotaExceeded)\n',
      'gadget/alien shop': 'to Nothing x, which is of a kind that the server does not have in example.com\n',
      'gadget/told shop': 'Gadget shop/told waits for ConfigMap shop/settings, which does not exist\n',
      'gadget/well shop': 'Gadget shop/well is ready\n',
      'gadget/paused healthy': 'is paused by spec.paused\n',
      'gadget/behind-1 stuck': 'has generation 2, and gadgets has reported only on 1\n',
      'deploy/web guarded': ', which is held up because the webhook guard.example.com cannot be called\n',
      'ns/doomed': 'Namespace doomed holds ConfigMap doomed/last, which has been held in deletion for ',
      'ns/sealed': 'held by secrets (1), with the finalizer example.com/seal\n',
      'cm/member-1 stuck': 'is owned by EtcdCluster db, which is of a kind that the server does not have',
      'validatingwebhookconfiguration/guard': 'to Service stuck/empty, which has no ready endpoint\n',
      'cm/parent loops': 'Nothing in the cluster shows that ConfigMap loops/parent is held up',
    };
    for (const [question, answer] of Object.entries(answers)) {
      const text = await why(...question.split(' '));
      expect(text, question).toContain(answer);
      expect(text, question).not.toContain(VALUE);
    }
    // Two ways lead to one cause, and neither of the objects between is taken for another.
    expect(await why('gadget/both', 'shop')).toMatch(/^[^\n]* shop\/settings, which does not exist\n {2}To do: .*\n$/);
    await expect(why('deploy/none', 'shop')).rejects.toThrow('Deployment shop/none does not exist');
    await expect(why('nothing/none', 'shop')).rejects.toThrow('the server has no kind nothing');
  });

  it('doctor names each stall, once it has lasted', async () => {
    await plantDeadApis(cluster);
    await expect
      .poll(async () =>
        JSON.stringify(await cluster.call('GET', '/apis/apiregistration.k8s.io/v1/apiservices/v1.dead.example.com')),
      )
      .toContain('ServiceNotFound');
    const { last } = await examineLater(kubeconfig, 60_000);
    // Nobody has renewed these in the minute that was skipped.
    const findings = last.findings.filter((it) => !/^Lease (kube-system|healthy)\//.test(it.object));
    expectExactly(findings, STALLS);
    expect(JSON.stringify(last)).not.toContain(VALUE);
  });

  it('doctor waits before it reports a deletion, and longer if its controller is at work', async () => {
    await cluster.apply(namespace('fresh'), configMap('fresh/held', { metadata: { finalizers: ['example.com/new'] } }));
    await cluster.kubectl('delete configmap held -n fresh --wait=false');
    const { first, last } = await examineLater(kubeconfig, 11 * 60_000);
    const objects = (findings) => findings.map((it) => it.object);
    const both = expect.arrayContaining(['ConfigMap fresh/held', 'Gadget healthy/draining']);
    expect(objects(first.undecided)).toEqual(both);
    expect(objects(last.findings)).toEqual(both);
  });

  it('doctor names what its account may not list, and does not pass it for healthy', async () => {
    const { status, stdout } = await evenkeel([
      'doctor',
      '--kubeconfig',
      await cluster.account('viewer', 'system:aggregate-to-view'),
      '--for',
      '1s',
      '--json',
    ]);
    const { findings, complete, unexamined } = JSON.parse(stdout);
    expect({ status, complete }).toEqual({ status: 1, complete: false });
    expect(findings.filter((it) => it.finding === 'forbidden')).toMatchObject([
      { objects: expect.arrayContaining(['gadgets.example.com', 'nodes']) },
    ]);
    expect(unexamined).toContainEqual({ what: 'nodes', reason: 'this account may not read it' });
    // The owners that it cannot see are not taken for absent.
    expect(stdout).not.toContain('no such owner');
  });

  it("by the server's audit log, nothing was written, and no Secret was listed", () => {
    const requests = cluster.requestsOf('doctor');
    expect(new Set(requests.map(({ verb }) => verb))).toEqual(new Set(['get', 'list', 'watch']));
    const ofSecrets = requests.filter(({ objectRef }) => objectRef?.resource === 'secrets');
    expect(new Set(ofSecrets.map(({ requestURI }) => requestURI.replace(/.*\/secrets\/\w+/, '')))).toEqual(
      new Set(['?includeObject=None']),
    );
  });

  it.skipIf(lacksCluster() || serverMinor() !== 34)(
    'the shipped role is the one for a cluster with no CRDs',
    async () => {
      const file = join(projectRoot, 'deploy/doctor-role.yaml');
      expect(parseAllDocuments(readFileSync(file, 'utf8'))[0].toJS()).toEqual(builtInRole);
      expect(JSON.stringify(builtInRole)).not.toMatch(/secrets|\*/);
    },
  );
});
