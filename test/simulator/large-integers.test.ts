import { defineController, defineOperator, kind, parseManifests } from 'evenkeel';
import { startEmbedded } from 'evenkeel/embedded';
import { check, defineScenario, startTestCluster } from 'evenkeel/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { getExactly, sendExactly } from '../support/exact-json.ts';
import { call } from '../support/server.ts';

/** The first two round to one number. */
const [A, B, MAX] = [1234567890123456789n, 1234567890123456790n, 2n ** 63n - 1n];
const Ticket = kind('example.com/v1', 'Ticket');

const [crd, ticket] = parseManifests(
  `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: tickets.example.com }
spec:
  group: example.com
  names: { kind: Ticket, plural: tickets }
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      selectableFields: [{ jsonPath: .spec.id }]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                id: { type: integer, format: int64, enum: [${A}, ${B}] }
                limit: { type: integer, format: int64, maximum: ${MAX}, default: ${MAX} }
            status:
              type: object
              properties: { id: { type: integer } }
              x-kubernetes-validations: [{ rule: 'self.id == ${A}' }]
---
{ apiVersion: example.com/v1, kind: Ticket, metadata: { name: a }, spec: { id: ${A} } }`,
  'tickets.yaml',
);

/** The CRD's rule refuses the status unless the id arrives exactly. */
const copier = defineController({
  name: 'copier',
  for: Ticket,
  reconcile: ({ spec }, ctx) => ctx.status({ id: spec.id }),
});
const operator = defineOperator({ name: 'copier', controllers: [copier] });

describe('Integers of 64 bits', () => {
  it("are floats in the bounds of a manifest's schema, as they are to the server", () => {
    const { limit } = crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
    expect([limit.maximum, limit.default]).toEqual([2 ** 63, MAX]);
  });

  it('are exact in trials', async () => {
    const goal = (world) => world.get(Ticket, 'a')?.status?.id === Number(A);
    const { findings } = await check(defineScenario({ operator, objects: [crd, ticket], goal }), { runs: 20, seed: 1 });
    expect(findings).toEqual([]);
  });

  it('are exact in a test cluster, whose reads give numbers', async () => {
    const cluster = await startTestCluster({ operator, objects: [crd] });
    onTestFinished(() => cluster.stop());
    const { spec } = await cluster.apply(Ticket, ticket);
    await cluster.apply(Ticket, { metadata: { name: 'copy' }, spec });
    await cluster.settle();
    expect(await cluster.get(Ticket, 'copy')).toMatchObject({ spec: { limit: 2 ** 63 }, status: { id: Number(A) } });
  });

  it("are exact in the embedded server's defaults, selectors and OpenAPI", async () => {
    const cluster = await startEmbedded({ garbageCollector: false });
    onTestFinished(() => cluster.stop());
    const server = await cluster.serve();
    const tickets = '/apis/example.com/v1/namespaces/default/tickets';
    await sendExactly(server, 'POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', crd);
    await sendExactly(server, 'POST', tickets, ticket);
    await sendExactly(server, 'POST', tickets, { ...ticket, metadata: { name: 'b' }, spec: { id: B } });
    await expect(sendExactly(server, 'POST', tickets, { ...ticket, spec: { id: B + 1n } })).rejects.toThrow('422');
    const { items } = await getExactly(server, `${tickets}?fieldSelector=spec.id=${B}`);
    expect(items.map(({ spec }) => spec)).toEqual([{ id: B, limit: MAX }]);
    expect((await call(server, 'GET', '/openapi/v3/apis/example.com/v1')).status).toBe(200);
  });
});
