import { expect, vi } from 'vitest';
import type { KubeObject } from '../../src/model/object.ts';
import type { Resource } from '../../src/model/resource.ts';
import { call, type Endpoint } from './server.ts';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

export function serverSideApply(server: Endpoint, path: string, object: unknown): ReturnType<typeof call> {
  const headers = { 'content-type': 'application/apply-patch+yaml' };
  return call(server, 'PATCH', `${path}?fieldManager=test&fieldValidation=Strict`, object, headers);
}

/**
 * Installs a resource's CRD, which the server must take as it is, and makes one object with that spec. The answer has
 * the object's path, and `attempt`, which shows what the server would make of another spec.
 */
export async function installResource(server: Endpoint, { crd, apiVersion, kind }: Resource, spec?: object) {
  const definition = `${DEFINITIONS}/${crd.metadata.name}`;
  const installed = await serverSideApply(server, definition, crd);
  expect(installed.status, JSON.stringify(installed.body)).toBe(201);
  expect((installed.body as { spec: unknown }).spec).toEqual(crd.spec);

  const namespace = crd.spec.scope === 'Namespaced' ? '/namespaces/default' : '';
  const collection = `/apis/${apiVersion}${namespace}/${crd.spec.names.plural}`;
  const isServed = async () => (await call(server, 'GET', collection)).status === 200;
  await vi.waitUntil(isServed, { timeout: 30_000, interval: 20 });
  // The server delays a POST to a new CRD by two seconds, but not an apply or a PUT.
  const path = `${collection}/sample`;
  const created = await serverSideApply(server, path, { apiVersion, kind, metadata: { name: 'sample' }, spec });
  expect(created.status, JSON.stringify(created.body)).toBe(201);
  const object = created.body as KubeObject;
  return {
    path,
    object,
    attempt: (other: unknown) => call(server, 'PUT', `${path}?dryRun=All`, { ...object, spec: other }),
  };
}
