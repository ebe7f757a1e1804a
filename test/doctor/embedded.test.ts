import { describe, expect, it, onTestFinished } from 'vitest';
import { startEmbedded } from '../../src/embedded.ts';
import { checkGenerations } from '../../src/inspect/doctor/checks/generations.ts';
import { Deployment, PersistentVolumeClaim, Pod, Secret } from '../../src/kinds.ts';
import { Admin, CRD } from '../support/admin.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { examineLater, explain, following } from './in-process.ts';
import { crd, deployment, podTemplate } from './objects.ts';

async function started() {
  const cluster = await startEmbedded();
  onTestFinished(() => cluster.stop());
  const front = await cluster.serve();
  const admin = new Admin(front, 'default');
  const install = async (kind: string, options = {}) => {
    await admin.create(CRD, `${kind.toLowerCase()}s.example.com`, crd(kind, options));
    return { apiVersion: 'example.com/v1', kind };
  };
  return { admin, install, kubeconfig: scratchFolder({ config: front.kubeconfig })('config') };
}

describe('doctor', () => {
  it("misses no webhook's Service on the embedded server, which calls its operators directly", async () => {
    const { install, kubeconfig } = await started();
    const clientConfig = { service: { namespace: 'system', name: 'webhook-service' } };
    const conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
    await install('Part', { versions: ['v1', 'v2'], conversion });
    const { last } = await examineLater(kubeconfig, 60_000);
    expect(last).toMatchObject({ findings: [], complete: true });
  });

  it('says that one namespace leaves conversion webhooks out', async () => {
    const { last } = await examineLater((await started()).kubeconfig, 60_000, 'default');
    expect(last.unexamined.map(({ what }) => what)).toContain('conversion webhooks');
  });

  it('finds an object that was never reconciled, unless its kind may have no controller', async () => {
    const { admin, install, kubeconfig } = await started();
    const defaults = { Source: -1, Setting: 0, Volume: 0 };
    for (const [kind, observedGeneration] of Object.entries(defaults))
      await admin.create(await install(kind, { status: { observedGeneration } }), 'new', { spec: { size: 1 } });
    await admin.create(await install('Note'), 'new', { spec: { size: 1 } });
    const Volume = { apiVersion: 'example.com/v1', kind: 'Volume' };
    await admin.create(Volume, 'old', { spec: { size: 1 } });
    await admin.patch(Volume, 'old/status', { status: { observedGeneration: 1 } });
    const { first, last } = await examineLater(kubeconfig, 60_000);
    expect(first.findings).toEqual([]);
    expect(last.findings.map(({ object }) => object)).toEqual(['Source default/new', 'Volume default/new']);
    expect(await explain(kubeconfig, 'source/new')).toContain('its controller has never reported on it');
    expect(await explain(kubeconfig, 'setting/new')).toMatch(/^Nothing/);
  });

  it('counts the age of a scaled object from the scale, whatever is written later', async () => {
    const { admin, kubeconfig } = await started();
    await admin.create(Deployment, 'web', { spec: deployment('default/web').spec });
    await admin.patch(Deployment, 'web/status', { status: { observedGeneration: 1 } });
    const { time, inventory, round } = await following(kubeconfig);
    const writeAt = async (ahead: number, name: string, patch: object) => {
      time.ahead = ahead;
      const { uid, resourceVersion } = (await admin.patch(Deployment, name, patch, name)).metadata;
      await expect.poll(() => inventory.find(uid).version).toBe(resourceVersion);
    };
    await writeAt(3_600_000, 'web/scale', { spec: { replicas: 5 } });
    expect(await checkGenerations(round())).toEqual([]);
    await writeAt(4_200_000, 'web', { metadata: { labels: { team: 'a' } } });
    const stall = [{ message: expect.stringContaining('for 10 min') }];
    expect(await checkGenerations(round())).toMatchObject(stall);
    inventory.activity.forgetOld(Infinity);
    expect(await checkGenerations(round())).toMatchObject(stall);
  });
});

describe('why', () => {
  it("keeps an object's own symptom, and does not blame what may be its output", async () => {
    const { admin, install, kubeconfig } = await started();
    const Certificate = await install('Certificate');
    const answer = async (spec: object, message: string) => {
      await admin.create(Certificate, 'web', { spec: { secretName: 'tls', ...spec } });
      const conditions = [{ type: 'Ready', status: 'False', reason: 'Issuing', message }];
      await admin.patch(Certificate, 'web/status', { status: { conditions } });
      return explain(kubeconfig, 'certificate/web');
    };
    expect(await answer({}, '')).toMatch(
      /^Certificate default\/web has Ready=False \(Issuing\)\n.*describe.*\n\nNote: .*spec.secretName.* Secret default\/tls/,
    );
    expect(await answer({}, 'secrets "tls" not found')).toMatch(/Secret default\/tls, which does not exist\n.*Create/);
    expect(await answer({ passwordSecretRef: { name: 'key' } }, '')).toMatch(
      /^Certificate default\/web has Ready=False \(Issuing\), and refers in spec.passwordSecretRef to Secret default\/key, which does not/,
    );
  });

  it('blames a missing storage class only while the claim is not bound', async () => {
    const { admin, kubeconfig } = await started();
    const spec = {
      storageClassName: 'manual',
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: 1 } },
    };
    await admin.create(PersistentVolumeClaim, 'data', { spec });
    expect(await explain(kubeconfig, 'pvc/data')).toContain('StorageClass manual, which does not exist');
    await admin.patch(PersistentVolumeClaim, 'data/status', { status: { phase: 'Bound' } });
    expect(await explain(kubeconfig, 'pvc/data')).toMatch(/^Nothing/);
  });

  it('counts each referenced object once, begins with those that messages name, and tells of a cut', async () => {
    const { admin, kubeconfig } = await started();
    await admin.create(Secret, 'db');
    const answer = async (name: string, secretOf: (index: number) => string, message = '') => {
      const volumes = Array.from({ length: 60 }, (_, index) => ({
        name: `v${index}`,
        secret: { secretName: secretOf(index) },
      }));
      await admin.create(Pod, name, podTemplate(name, { envFrom: [{ configMapRef: { name: 'page' } }] }, { volumes }));
      await admin.patch(Pod, `${name}/status`, {
        status: { conditions: [{ type: 'Ready', status: 'False', message }] },
      });
      return explain(kubeconfig, `pod/${name}`);
    };
    expect(await answer('same', () => 'db')).toMatch(/ConfigMap default\/page, which does not exist\n.*\n$/);
    const many = await answer('many', (index) => `db-${index}`, 'configmap "late" not found');
    expect(many).toMatch(/^Pod default\/many waits for ConfigMap default\/late, which does not exist/);
    expect(many).toMatch(/Note: only 60 of the 6\d objects that Pod default\/many refers to were read/);
  });
});
