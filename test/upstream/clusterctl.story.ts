import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseManifests } from 'evenkeel';
import { MachineDeployment } from 'evenkeel/cluster-api';
import { Deployment } from 'evenkeel/kinds';
import { describe, expect, it, onTestFinished } from 'vitest';
import { substitute, variablesOf } from '../../src/cluster-api/clusterctl/variables.ts';
import { anyKind } from '../cluster-api/clusterctl/estate.ts';
import { machinesIn, movableCluster, TEMPLATE } from '../cluster-api/clusterctl/memory-cluster.ts';
import { Admin } from '../support/admin.ts';
import { projectRoot } from '../support/assets.ts';
import { evenkeel, launch } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { imageOf, runDeployments } from './deployments.ts';
import { Management } from './management.ts';
import { lacksUpstream, upstreamPath } from './programs.ts';

const TEMPLATES = join(projectRoot, '../shared/templates');
const available = (count) => Array(count).fill(expect.stringMatching(/True$/));

/** Runs clusterctl with a home of its own, and gives its output. It throws if clusterctl fails. */
function clusterctlIn(home) {
  return async (...args) => {
    const env = { HOME: home(), XDG_CONFIG_HOME: home(), CLUSTERCTL_DISABLE_VERSIONCHECK: 'true', GOPROXY: 'off' };
    const { status, stdout, stderr } = await launch(upstreamPath('clusterctl'), args, { env }).ended;
    if (status !== 0) throw new Error(`clusterctl ${args.join(' ')}: ${stderr}`);
    return stdout + stderr;
  };
}

describe.skipIf(lacksUpstream('clusterctl'))("Upstream's clusterctl", () => {
  it('installs us, describes and moves a cluster, and upgrades us', async () => {
    const home = scratchFolder();
    const clusterctl = clusterctlIn(home);
    const publish = async (operator, tag, ...flags) => {
      const where = ['--format', 'clusterctl', '-o', home('repo')];
      expect(
        await evenkeel(['manifests', operator, '--image', imageOf(operator, tag), ...where, ...flags]),
      ).toMatchObject({ status: 0 });
    };
    for (const operator of ['cluster-api', 'memory-provider', 'local-provider', 'openstack'])
      await publish(operator, '1');
    const on = ({ server }) => ['--config', home('repo/clusterctl.yaml'), '--kubeconfig', server.kubeconfig];

    const [source, target] = [await Management.create(), await Management.create()];
    for (const management of [source, target]) {
      onTestFinished(() => management.close());
      // clusterctl would install cert-manager, which we do not use, unless its kinds are served.
      for (const kind of ['Issuer', 'Certificate']) await management.admin.install(anyKind('cert-manager.io', kind));
      runDeployments(management);
      const elsewhere = management === target ? ['--target-namespace', 'elsewhere'] : [];
      await clusterctl(
        'init',
        ...on(management),
        '--infrastructure',
        'memory,local,openstack',
        '--wait-providers',
        ...elsewhere,
      );
      await management.start('memory-provider');
      await expect
        .poll(() =>
          management
            .kubectl(
              ['create', '--dry-run=server', '-f', '-'],
              JSON.stringify({
                apiVersion: 'cluster.x-k8s.io/v1beta1',
                kind: 'Cluster',
                metadata: { name: 'a' },
                spec: {
                  infrastructureRef: {
                    apiVersion: 'infrastructure.cluster.x-k8s.io/v1alpha1',
                    kind: 'MemoryCluster',
                    name: 'a',
                  },
                },
              }),
            )
            .catch(String),
        )
        .toContain('created');
    }
    const [from, to] = [source, target].map(({ server }) => new Admin(server, 'team'));
    const nodes = await movableCluster(source.server, 'team');
    await expect.poll(() => machinesIn(from)).toEqual(available(2));
    const [machines, uids] = [await machinesIn(from), await nodes()];
    await expect
      .poll(() => clusterctl('describe', 'cluster', 'prod', '-n', 'team', ...on(source)))
      .toMatch(/MachineDeployment team\/prod-workers, v1.34.0 +2\/2/);

    await clusterctl('move', '-n', 'team', ...on(source), '--to-kubeconfig', target.server.kubeconfig);
    await expect.poll(() => machinesIn(to)).toEqual(machines);
    expect([await machinesIn(from), await nodes()]).toEqual([[], uids]);

    await publish('cluster-api', '2', '--provider-version', 'v1.15.0');
    expect(await clusterctl('upgrade', 'plan', ...on(target))).toMatch(
      /cluster-api +elsewhere +CoreProvider +v1.14.0 +v1.15.0/,
    );
    await clusterctl('upgrade', 'apply', '--contract', 'v1beta2', '--wait-providers', ...on(target));
    const { spec } = await new Admin(target.server, 'elsewhere').get(Deployment, 'cluster-api');
    expect(spec.template.spec.containers[0].image).toBe(imageOf('cluster-api', '2'));
    await expect
      .poll(() => to.patch(MachineDeployment, 'prod-workers', { spec: { replicas: 3 } }).catch(String))
      .toHaveProperty('spec');
    await expect.poll(() => machinesIn(to)).toEqual(available(3));
    expect(await machinesIn(to)).toEqual(expect.arrayContaining(machines));

    const back = ['--kubeconfig', target.server.kubeconfig, '--to-kubeconfig', source.server.kubeconfig, '-n', 'team'];
    expect((await evenkeel(['cluster', 'move', ...back])).stderr).toContain(
      'the target has cluster-api v1.14.0; install v1.15.0',
    );
    for (const management of [source, target]) expect(management.log('cluster-api')).not.toContain('forbidden');
  });

  it.each(
    [
      TEMPLATE,
      ...['aws', 'vsphere', 'openstack'].flatMap((folder) =>
        readdirSync(join(TEMPLATES, folder)).map((file) => join(TEMPLATES, folder, file)),
      ),
    ].map((file) => [file.split('/').slice(-2).join('/'), file]),
  )('fills in %s as we do', async (_, file) => {
    const text = readFileSync(file, 'utf8');
    const values = Object.fromEntries(
      variablesOf(text).flatMap(({ name, isRequired }) => (isRequired ? [[name, `v-${name.toLowerCase()}`]] : [])),
    );
    const home = scratchFolder({ 'config.yaml': JSON.stringify(values) });
    const theirs = await clusterctlIn(home)('generate', 'yaml', '--from', file, '--config', home('config.yaml'));
    expect(parseManifests(substitute(text, values), 'ours')).toEqual(parseManifests(theirs, 'theirs'));
  });
});
