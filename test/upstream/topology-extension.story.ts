import { Cluster, ClusterClass, KubeadmControlPlane, MachineDeployment } from 'evenkeel/cluster-api';
import { ConfigMap } from 'evenkeel/kinds';
import { describe, expect, it, onTestFinished } from 'vitest';
import { lacks } from '../support/assets.ts';
import { Management } from './management.ts';
import { lacksUpstream } from './programs.ts';
import {
  complaintsOf,
  deleteCluster,
  IN_MEMORY,
  objectsOf,
  TEMPLATES,
  topologyState,
  untilRunning,
} from './topologies.ts';

/** The extension takes its answers from this ConfigMap, and notes its calls there. */
const ANSWERS = 'demo-test-test-extension-hookresponses';

/** The in-memory class and its Cluster, with the extension's patches, variables and upgrade plan. */
function extendedObjects() {
  const objects = objectsOf(IN_MEMORY, { KUBERNETES_VERSION: 'v1.32.8' });
  const specOf = (kind) => objects.find((object) => object.kind === kind).spec;
  const external = {
    generatePatchesExtension: 'generate-patches.test',
    validateTopologyExtension: 'validate-topology.test',
    discoverVariablesExtension: 'discover-variables.test',
  };
  specOf('ClusterClass').patches = [{ name: 'extended', external }];
  specOf('ClusterClass').upgrade = { external: { generateUpgradePlanExtension: 'generate-upgrade-plan.test' } };
  specOf('Cluster').topology.variables = [
    { name: 'imageRepository', value: 'kindest' },
    { name: 'preKubeadmCommands', value: ['date'] },
  ];
  for (const { kind, spec } of objects)
    if (kind === 'DevMachineTemplate') spec.template.spec.backend.inMemory.vm.provisioning.startupDuration = '1s';
  return objects;
}

describe.skipIf(lacksUpstream('test-provider', 'test-extension') || lacks(TEMPLATES))(
  "Upstream's test extension",
  () => {
    it('declares variables, patches, plans an upgrade, and blocks with its hooks, under our core', async () => {
      const management = await Management.create();
      onTestFinished(() => management.close());
      const { admin } = management;
      await management.install(['test-provider']);
      await management.start('cluster-api');
      for (const program of ['test-provider', 'test-extension', 'garbage-collector'] as const)
        await management.start(program);
      const clientConfig = { url: await management.webhookOrigin('test-extension'), caBundle: btoa(management.ca) };
      await management.apply([
        {
          apiVersion: 'runtime.cluster.x-k8s.io/v1beta2',
          kind: 'ExtensionConfig',
          metadata: { name: 'test' },
          spec: { clientConfig, settings: { extensionConfigName: 'test', defaultAllHandlersToBlocking: 'true' } },
        },
        ...extendedObjects(),
      ]);

      const versions = async () =>
        [...(await admin.list(KubeadmControlPlane)), ...(await admin.list(MachineDeployment))].map(
          ({ spec }) => spec.version ?? spec.template.spec.version,
        );
      /** Waits until a call blocks, expects the control plane and the workers to have these versions, and lets it pass. */
      async function pass(call: string, ...expected: string[]) {
        const noted = async () => (await admin.get(ConfigMap, ANSWERS))?.data?.[`${call}-actualResponseStatus`];
        await expect.poll(noted, { message: call, timeout: 600_000 }).toBe('Status: Success, RetryAfterSeconds: 5');
        await expect.poll(() => topologyState(admin)).toMatch(new RegExp(`${call.split('-')[0]} handler .* blocks`));
        expect(await versions()).toEqual(expected);
        await admin.patch(ConfigMap, ANSWERS, { data: { [`${call}-preloadedResponse`]: '{"Status": "Success"}' } });
      }

      await pass('BeforeClusterCreate');
      await untilRunning(admin, 2, 'v1.32.8');
      const { variables } = (await admin.get(ClusterClass, 'in-memory')).status;
      expect(variables.map(({ name, definitions }) => `${name} ${definitions[0].from}`)).toContain('files extended');
      expect((await admin.get(Cluster, 'demo')).spec.topology.variables).toContainEqual({
        name: 'kubeadmControlPlaneMaxSurge',
        value: '',
      });
      const patched = (version) => ({
        metadata: { labels: { 'top-level-label-1': 'top-level-label-value-1' } },
        spec: {
          kubeadmConfigSpec: {
            preKubeadmCommands: ['date'],
            joinConfiguration: {
              nodeRegistration: {
                kubeletExtraArgs: expect.arrayContaining([
                  { name: 'node-labels', value: `kubernetesVersion=${version}` },
                ]),
              },
            },
          },
        },
      });
      expect(await admin.list(KubeadmControlPlane)).toMatchObject([patched('v1.32.8')]);
      expect(management.log('test-extension')).toContain('ValidateTopology called');
      expect((await admin.get(ConfigMap, ANSWERS)).data).toHaveProperty(
        'AfterControlPlaneInitialized-actualResponseStatus',
      );

      // The step between is the extension's choice.
      const [from, between, to] = ['v1.32.8', 'v1.33.12', 'v1.34.0'];
      await admin.patch(Cluster, 'demo', { spec: { topology: { version: to } } });
      await pass(`BeforeClusterUpgrade-${from}-${to}`, from, from);
      await pass(`BeforeControlPlaneUpgrade-${from}-${between}`, from, from);
      await pass(`AfterControlPlaneUpgrade-${between}`, between, from);
      await pass(`BeforeControlPlaneUpgrade-${between}-${to}`, between, from);
      await pass(`AfterControlPlaneUpgrade-${to}`, to, from);
      await pass(`BeforeWorkersUpgrade-${from}-${to}`, to, from);
      await pass(`AfterWorkersUpgrade-${to}`, to, to);
      await pass(`AfterClusterUpgrade-${to}`, to, to);
      await untilRunning(admin, 2, to);
      expect(await admin.list(KubeadmControlPlane)).toMatchObject([patched(to)]);

      await admin.delete(Cluster, 'demo');
      await pass('BeforeClusterDelete', to, to);
      await deleteCluster(management);
      expect(complaintsOf(management)).toEqual([]);
    });
  },
);
