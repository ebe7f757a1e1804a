// Signing takes another thread, which a simulation forbids. No infrastructure is provisioned, so nothing is dialled.

import { createPrivateKey, X509Certificate } from 'node:crypto';
import clusterApi, { Cluster } from 'evenkeel/cluster-api';
import { startEmbedded } from 'evenkeel/embedded';
import { Secret } from 'evenkeel/kinds';
import { afterAll, describe, expect, it } from 'vitest';
import { Admin } from '../../support/admin.ts';
import { issueCertificate } from '../../support/certificates.ts';
import { CAPI, ownersOf } from './by-hand.ts';
import { conditionOf, Plane, ref, Site } from './rig.ts';

const [CA, OTHER] = [await issueCertificate('kubernetes'), await issueCertificate('other')];
const embedded = await startEmbedded();
afterAll(() => embedded.stop());
const running = await embedded.start(clusterApi, { installCrds: true, logDestination: { write() {} } });
const admin = new Admin(await embedded.serve(), 'default');

const ENDPOINT = { controlPlaneEndpoint: { host: '127.0.0.1', port: 1 } };
const addCluster = (name, spec = ENDPOINT) =>
  admin.create(Cluster, name, { spec: { infrastructureRef: ref(Site, name), ...spec } });
const addAuthority = (name, { cert, key } = CA) =>
  admin.create(Secret, `${name}-ca`, { data: { 'tls.crt': btoa(cert), 'tls.key': btoa(key) } });
const why = async (name) => conditionOf(await admin.get(Cluster, name), 'RemoteConnectionProbe')?.message;
const kubeconfig = (name) => admin.get(Secret, `${name}-kubeconfig`);

describe('A kubeconfig', () => {
  it("is made from the Cluster's authority, for its administrator and for a year, and again when it goes", async () => {
    await addCluster('demo');
    await expect.poll(() => why('demo')).toContain('demo-ca');
    await addAuthority('demo');
    await expect.poll(() => kubeconfig('demo')).toBeDefined();

    const secret = await kubeconfig('demo');
    expect([secret.type, secret.metadata.labels, ownersOf(secret)]).toEqual([
      `${CAPI}secret`,
      { [`${CAPI}cluster-name`]: 'demo' },
      ['Cluster/demo'],
    ]);
    const config = JSON.parse(atob(secret.data.value));
    const cluster = { server: 'https://127.0.0.1:1', 'certificate-authority-data': btoa(CA.cert) };
    expect(config).toMatchObject({
      clusters: [{ name: 'demo', cluster }],
      users: [{ name: 'demo-admin' }],
      contexts: [{ name: 'demo-admin@demo', context: { cluster: 'demo', user: 'demo-admin' } }],
      'current-context': 'demo-admin@demo',
    });
    const [{ user }] = config.users;
    const client = new X509Certificate(atob(user['client-certificate-data']));
    expect(client.subject.split('\n').sort()).toEqual(['CN=kubernetes-admin', 'O=system:masters']);
    expect(client.verify(new X509Certificate(CA.cert).publicKey)).toBe(true);
    expect(client.checkPrivateKey(createPrivateKey(atob(user['client-key-data'])))).toBe(true);
    expect((Date.parse(client.validTo) - Date.now()) / 86_400_000).toBeCloseTo(365, 2);

    await admin.delete(Secret, 'demo-kubeconfig');
    await expect.poll(() => kubeconfig('demo')).toBeDefined();
  });

  it('is not made without an endpoint, beside a control plane, or in place of one that is given', async () => {
    const given = await admin.create(Secret, 'given-kubeconfig', { data: { value: btoa('theirs') } });
    const specs = { early: {}, planed: { ...ENDPOINT, controlPlaneRef: ref(Plane, 'planed') }, given: ENDPOINT };
    for (const [name, spec] of Object.entries(specs)) {
      await addAuthority(name);
      await addCluster(name, spec);
      await expect.poll(() => why(name)).toBe('waiting for the infrastructure');
    }
    await running.settled();
    expect(await Promise.all(Object.keys(specs).map(kubeconfig))).toEqual([undefined, undefined, given]);
  });

  it('waits for an authority that can sign, and says so', async () => {
    await addCluster('broken');
    for (const [pair, problem] of [
      [{ cert: CA.cert, key: '' }, /broken-ca.*PEM/],
      [{ cert: CA.cert, key: OTHER.key }, /broken-ca.*not that of the certificate/],
      [{ cert: 'garbage', key: CA.key }, /broken-ca.*PEM/],
    ]) {
      await addAuthority('broken', pair);
      await expect.poll(() => why('broken')).toMatch(problem);
    }
    expect(await kubeconfig('broken')).toBeUndefined();
    await addAuthority('broken');
    await expect.poll(() => kubeconfig('broken')).toBeDefined();
  });
});
