import { describe, expect, inject, it } from 'vitest';
import { z } from 'zod';
import { lacksControlPlane } from '../../test/support/assets.ts';
import { installResource } from '../../test/support/installed-resource.ts';
import { call } from '../../test/support/server.ts';
import { defineResource } from '../model/resource.ts';
import * as exported from './index.ts';

const { parseQuantity, compareQuantities, createValidator, ...schemas } = exported;
const resourceOf = (kind: string, shape: object, rules = []) =>
  defineResource({ apiVersion: 'schemas.example.com/v1', kind, spec: z.object(shape), rules });

const labels = { app: 'db' };
const template = {
  metadata: { labels, annotations: { note: 'a' } },
  spec: {
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey: 'zone', labelSelector: { matchLabels: labels } },
        ],
      },
    },
    tolerations: [{ operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 30 }],
    topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' }],
    imagePullSecrets: [{ name: 'registry' }],
    securityContext: { runAsUser: 26, seccompProfile: { type: 'RuntimeDefault' } },
    volumes: [
      { name: 'scratch', emptyDir: { sizeLimit: '1.5Gi' } },
      { name: 'host', hostPath: { path: '/data' } },
      { name: 'token', projected: { sources: [{ serviceAccountToken: { path: 'token' } }] } },
    ],
    containers: [
      {
        name: 'db',
        image: 'db:1',
        ports: [{ name: 'sql', containerPort: 5432 }],
        env: [{ name: 'LIMIT', valueFrom: { resourceFieldRef: { resource: 'limits.memory' } } }],
        resources: { limits: { cpu: 2, memory: '1e9' }, requests: { cpu: '0.5' } },
        readinessProbe: { tcpSocket: { port: 'sql' } },
        livenessProbe: { httpGet: { port: 8000 } },
        volumeMounts: [{ name: 'scratch', mountPath: '/tmp' }],
      },
    ],
  },
};

describe.skipIf(lacksControlPlane())('evenkeel/schemas and a real API server', () => {
  const server = inject('server');

  it('gives a CRD that the server accepts, for every schema', async () => {
    expect(Object.keys(schemas).length).toBeGreaterThan(30);
    for (const [name, schema] of Object.entries(schemas)) {
      const { crd } = resourceOf(`With${name}`, { value: schema, list: z.array(schema) });
      const path = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All&fieldValidation=Strict';
      const { status, body } = await call(server, 'POST', path, crd);
      expect(status, `${name}: ${body.message}`).toBe(201);
      // `kubectl apply` keeps a copy in an annotation, and those may take 256 KiB.
      expect(JSON.stringify(crd).length).toBeLessThan(256 * 1024);
      expect(JSON.stringify(crd)).not.toContain('"description"');
    }
  });

  it('holds real objects unchanged, with all that the server fills in', async () => {
    const stored = async (path: string, spec: object) => {
      const object = { metadata: { name: 'schemas' }, spec };
      const { status, body } = await call(
        server,
        'POST',
        `${path.replace('*', 'namespaces/default')}?dryRun=All`,
        object,
      );
      expect(status, body.message).toBe(201);
      return body.spec;
    };
    const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const job = { template: { ...template, spec: { ...template.spec, restartPolicy: 'Never' } } };
    const spec = {
      written: template,
      template: (await stored('/apis/apps/v1/*/deployments', { selector: { matchLabels: labels }, template })).template,
      job: await stored('/apis/batch/v1/*/jobs', job),
      service: await stored('/api/v1/*/services', { type: 'NodePort', selector: labels, ports: [{ port: 80 }] }),
      claim: await stored('/api/v1/*/persistentvolumeclaims', claim),
    };
    // Servers before 1.34 send this as null.
    for (const { metadata } of [spec.template, spec.job.template]) delete metadata.creationTimestamp;
    const Bundle = resourceOf('Bundle', {
      written: schemas.PodTemplateSpec,
      template: schemas.PodTemplateSpec,
      job: schemas.JobSpec,
      service: schemas.ServiceSpec,
      claim: schemas.PersistentVolumeClaimSpec,
    });
    const { object } = await installResource(server, Bundle, spec);
    expect(object.spec).toMatchObject(spec);
    expect(Bundle.problems(object)).toEqual([]);
  });

  it('merges lists by their keys, and refuses what is malformed', async () => {
    const Sidecar = resourceOf('Sidecar', { container: schemas.Container.describe('The sidecar') });
    const { apiVersion, kind } = Sidecar;
    const container = { name: 'a', env: [{ name: 'A' }], ports: [{ containerPort: 80 }] };
    const { path, attempt } = await installResource(server, Sidecar, { container });
    for (const [change, field] of [
      [{ resources: { limits: { memory: '1GB' } } }, 'resources.limits.memory'],
      [{ imagePullPolicy: 'Sometimes' }, 'imagePullPolicy'],
      [{ env: [{ value: 'nameless' }] }, 'env[0].name'],
    ] as const) {
      const spec = { container: { name: 'a', ...change } };
      expect((await attempt(spec)).body.message).toContain(`spec.container.${field}`);
      expect(Sidecar.problems({ spec })).toEqual([expect.stringContaining(`spec.container.${field}`)]);
    }

    const more = { container: { name: 'a', env: [{ name: 'B' }], ports: [{ containerPort: 80, protocol: 'UDP' }] } };
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    const { body } = await call(
      server,
      'PATCH',
      `${path}?fieldManager=other`,
      { apiVersion, kind, spec: more },
      headers,
    );
    expect(body.spec.container).toMatchObject({
      env: [{ name: 'A' }, { name: 'B' }],
      ports: [{ protocol: 'TCP' }, { protocol: 'UDP' }],
    });
  });

  it('lets a CEL rule forbid that a quantity shrinks, as the docs show', async () => {
    const rule = 'quantity(string(self)).compareTo(quantity(string(oldSelf))) >= 0';
    const Disk = resourceOf('Disk', { size: schemas.Quantity }, [
      { path: '.spec.size', rule, message: 'cannot shrink' },
    ]);
    const { attempt } = await installResource(server, Disk, { size: '1Ki' });
    expect((await attempt({ size: 1024 })).status).toBe(200);
    expect((await attempt({ size: '1k' })).body.message).toContain('cannot shrink');
  });
});
