import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, inject, it } from 'vitest';
import { builtinSources, generatedFiles, stableGroupVersions } from '../scripts/builtin-sources.ts';
import { lacksControlPlane, projectRoot } from '../test/support/assets.ts';
import { call } from '../test/support/server.ts';
import * as kinds from './kinds.ts';
import { kindId } from './model/kind.ts';

describe('evenkeel/kinds', () => {
  it('gives a shared name to the kind that most people mean', () => {
    const { Event, EventsV1Event, HorizontalPodAutoscaler, AutoscalingV1HorizontalPodAutoscaler } = kinds;
    expect([Event, EventsV1Event, HorizontalPodAutoscaler, AutoscalingV1HorizontalPodAutoscaler].map(kindId)).toEqual([
      'v1/Event',
      'events.k8s.io/v1/Event',
      'autoscaling/v2/HorizontalPodAutoscaler',
      'autoscaling/v1/HorizontalPodAutoscaler',
    ]);
  });
});

describe.skipIf(lacksControlPlane())('evenkeel/kinds and a real API server', () => {
  const server = inject('server');

  it('is what "npm run generate:kinds" would write now', async () => {
    const committed = new Map(generatedFiles().map((path) => [path, readFileSync(join(projectRoot, path), 'utf8')]));
    expect(committed).toEqual(await builtinSources(server));
  });

  it('has exactly the stable kinds that the server serves', async () => {
    const served = new Set();
    for (const path of await stableGroupVersions(server)) {
      const { body } = await call(server, 'GET', `/${path}`);
      for (const { group, version, kind } of body.resources) {
        // Kinds such as PodExecOptions describe the query of a stream, not an object.
        if (!kind.endsWith('Options')) served.add(`${version ? `${group}/${version}` : body.groupVersion}/${kind}`);
      }
    }
    expect(new Set(Object.values(kinds).map(kindId))).toEqual(served);
  });

  it.for([
    {
      path: 'discovery.k8s.io/v1/namespaces/default/endpointslices',
      fields: { addressType: 'IPv4' },
      nulls: ['endpoints', 'ports'],
    },
    { path: 'rbac.authorization.k8s.io/v1/clusterroles', fields: {}, nulls: ['rules'] },
  ])('allows the nulls that the server sends for $path', async ({ path, fields, nulls }) => {
    const { body } = await call(server, 'POST', `/apis/${path}?dryRun=All`, { metadata: { name: 'a' }, ...fields });
    expect(Object.keys(body).filter((key) => body[key] === null)).toEqual(nulls);
  });
});
