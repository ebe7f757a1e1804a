import { expect, it, onTestFinished } from 'vitest';
import { startEmbedded } from '../../src/embedded.ts';
import { Admin, CRD } from '../support/admin.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { examineLater } from './in-process.ts';
import { crd } from './objects.ts';

it("doctor misses no webhook's Service on the embedded server, which calls its operators directly", async () => {
  const cluster = await startEmbedded();
  onTestFinished(() => cluster.stop());
  const front = await cluster.serve();
  const clientConfig = { service: { namespace: 'system', name: 'webhook-service' } };
  const conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
  await new Admin(front, 'default').create(
    CRD,
    'parts.example.com',
    crd('Part', { versions: ['v1', 'v2'], conversion }),
  );
  const { last } = await examineLater(scratchFolder({ config: front.kubeconfig })('config'), 60_000);
  expect(last).toMatchObject({ findings: [], complete: true });
});
