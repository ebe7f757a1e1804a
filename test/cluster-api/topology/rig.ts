import { defineController, defineOperator, TerminalError } from 'evenkeel';
import { Cluster, MachineDeployment, MachineHealthCheck, MachinePool } from 'evenkeel/cluster-api';
import { ConfigMap } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import { planChange } from '../../../src/cluster-api/clusterctl/plan/plan.ts';
import { createClusterApiOperator } from '../../../src/cluster-api/operator.ts';
import { Calls } from '../../../src/cluster-api/topology/extensions/calls.ts';
import { Extensions } from '../../../src/cluster-api/topology/extensions/extensions.ts';
import { conditionOf, withoutWebhooks } from '../rules/rig.ts';
import { standInCryptography } from '../rules/stand-in-cryptography.ts';
import { entryOf, OWNED, templates } from '../scenarios/topology-objects.ts';
import { BootTemplate, crds, Plane, providerWith, ServerTemplate, Site } from '../scenarios/topology-provider.ts';

const WRITTEN = [Site, Plane, ServerTemplate, BootTemplate, MachineDeployment, MachinePool, MachineHealthCheck];

function unlessWaiting(error): string {
  if (!(error instanceof TerminalError)) throw error;
  return error.message;
}

/** Cluster API on simulated servers, with a provider and its templates, and by default without the webhooks that refuse bad input. */
export async function topologyRig({
  objects = [],
  neighbours = [],
  outside = {},
  admit,
  config,
  webhooks = false,
} = {}) {
  const cryptography = standInCryptography();
  /** Each write of a topology's object that is no dry run, also one that changes nothing. */
  const writes = [];
  /** Each new version of a control plane, a deployment or a pool, such as `a v1.31.0`. */
  const steps = [];
  const versionOf = (object) => object?.spec?.version ?? object?.spec?.template?.spec?.version;
  const spy = (draft, request) => {
    if (draft.metadata.labels?.['topology.cluster.x-k8s.io/owned'] === undefined) return;
    admit?.(draft, request);
    if (request.dryRun) return;
    writes.push(`${draft.kind} ${draft.metadata.name}`);
    const part = entryOf(draft) ?? draft.metadata.labels['topology.cluster.x-k8s.io/pool-name'] ?? 'plane';
    if (request.old && versionOf(draft) !== versionOf(request.old)) steps.push(`${part} ${versionOf(draft)}`);
  };
  let asked;
  const observer = (environment) => {
    const extensions = new Extensions(new Calls(environment));
    const planner = defineController({
      name: 'planner',
      for: ConfigMap,
      async reconcile(_, ctx) {
        const planning = { ctx, extensions, atCurrentVersion: (object) => object };
        if (asked) asked.plans ??= await planChange(planning, asked.objects, 'user').catch(unlessWaiting);
      },
    });
    return defineOperator({ name: 'observer', controllers: [planner] });
  };
  const test = await startTestCluster({
    operator(environment) {
      const whole = createClusterApiOperator(environment, { cryptography });
      return webhooks ? whole : withoutWebhooks(whole);
    },
    config,
    objects: [...crds, ...templates, ...objects],
    neighbours: [providerWith(webhooks ? [] : WRITTEN, spy), observer, ...neighbours],
    outside: () => outside,
    clusters: { demo: {} },
    standIns: false,
  });
  await test.settle();
  let plans = 0;
  return {
    ...test,
    writes,
    steps,
    /** Applies objects at one moment, and waits for all that follows at once. */
    async put(...given) {
      for (const object of given) await test.apply(object, object);
      await test.settle();
    },
    /** What `evenkeel cluster plan` says of these objects: the plans, or why it refuses them. */
    async plan(...given) {
      await test.settle();
      const namespaced = given.map((each) => ({ ...each, metadata: { namespace: 'default', ...each.metadata } }));
      const question = (asked = { objects: JSON.parse(JSON.stringify(namespaced)) });
      await test.apply(ConfigMap, { metadata: { name: 'plan' }, data: { count: String(++plans) } });
      await test.settle();
      asked = undefined;
      return question.plans;
    },
    /** The reason and the message of `TopologyReconciled`. */
    async says(name = 'demo', options?) {
      const { reason, message = '' } = conditionOf(await test.get(Cluster, name, options), 'TopologyReconciled') ?? {};
      return `${reason} ${message}`.trim();
    },
    /** One Cluster's own objects of a kind. */
    own: (type, name = 'demo') =>
      test.list(type, { labels: { ...OWNED.labels, 'cluster.x-k8s.io/cluster-name': name } }),
  };
}
