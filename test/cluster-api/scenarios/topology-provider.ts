// The least that a provider for a ClusterClass can be. Its objects are done as soon as they are admitted.

import { defineController, defineOperator, defineWebhook, kind } from 'evenkeel';
import { Machine } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { crdOf, GROUP, nodeConditions } from './provider.ts';

const KINDS = ['Site', 'Plane', 'Server', 'Boot', 'Farm']
  .flatMap((name) => [name, `${name}Template`])
  .map((name) => kind(`${GROUP}/v1`, name));
export const [
  Site,
  SiteTemplate,
  Plane,
  PlaneTemplate,
  Server,
  ServerTemplate,
  Boot,
  BootTemplate,
  Farm,
  FarmTemplate,
] = KINDS;
export const crds = KINDS.map(crdOf);

const WORKLOAD = { secret: 'demo-kubeconfig', namespace: 'default' };
const UNSEEN = { select: () => null };

/** What a new object of each kind gets. */
const COMPLETIONS = {
  Site(draft) {
    draft.spec = { ...draft.spec, controlPlaneEndpoint: { host: 'demo.example.com', port: 443 } };
    draft.status = { initialization: { provisioned: true } };
  },
  Boot(draft) {
    draft.status = { initialization: { dataSecretCreated: true }, dataSecretName: 'data' };
  },
  Server(draft) {
    draft.metadata.finalizers = ['evenkeel/server'];
    draft.spec = { ...draft.spec, providerID: `test://${draft.metadata.name}` };
    draft.status = { initialization: { provisioned: true } };
  },
};

/** It takes `spec.seconds` to come to a version. */
const plane = defineController({
  name: 'plane',
  for: Plane,
  async reconcile({ metadata: { name }, spec: { version, seconds = 0 }, status }, ctx) {
    if (status?.version === version) return;
    const due = status?.due ?? ctx.now() + seconds * 1000;
    const up = { initialization: { controlPlaneInitialized: true }, initialized: true };
    const done = { ...up, externalManagedControlPlane: true, version, due: null };
    await ctx.patch(Plane, name, { status: ctx.passed(due) ? done : { due } }, UNSEEN);
  },
});

/** Core leaves the Nodes of a Cluster that is deleted, so each server takes its own along. */
const server = defineController({
  name: 'server',
  for: Server,
  async reconcile({ metadata: { name }, spec: { providerID } }, ctx) {
    if (!(await ctx.get(Machine, name, { select: ({ spec }) => spec.providerID }))) return;
    const workload = ctx.cluster(WORKLOAD);
    if ((await workload.get(Node, name, UNSEEN)) === null) return;
    const status = { conditions: nodeConditions('True', ctx.now()) };
    await workload.create(Node, { metadata: { name }, spec: { providerID }, status }, UNSEEN);
  },
  async finalize({ metadata: { name } }, ctx) {
    await ctx.cluster(WORKLOAD).delete(Node, name);
    return 'done';
  },
});

/** `admit` sees each write of the kinds in `admitted`. */
export function providerWith(admitted = [], admit?) {
  const webhooks = [...new Set([Site, Boot, Server, ...admitted])].map((type) =>
    defineWebhook({
      for: type,
      default(draft, request) {
        if (!request.old) COMPLETIONS[type.kind]?.(draft);
        if (admitted.includes(type)) admit(draft, request);
      },
    }),
  );
  return defineOperator({ name: 'provider', controllers: [plane, server], webhooks });
}
