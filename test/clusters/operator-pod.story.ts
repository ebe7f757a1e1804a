import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { asset, lacks, projectRoot } from '../support/assets.ts';
import { EVENKEEL, launch } from '../support/command.ts';
import { replayDockerfile } from '../support/dockerfile.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { saveImage } from './image.ts';
import { Rig } from './rig.ts';

const isRoot = process.geteuid?.() === 0;
if (!isRoot) console.warn('Skipping: a real worker needs root');

const PATIENTLY = { timeout: 180_000, interval: 500 };

async function sh(cwd: string, program: string, args: string[], input = ''): Promise<string> {
  const env = { npm_config_prefer_offline: 'true' };
  const { status, stdout, stderr } = await launch(program, args, { cwd, env, input }).ended;
  if (status !== 0) throw new Error(`${program} ${args.join(' ')}\n${stdout}${stderr}`);
  return stdout;
}

describe.skipIf(!isRoot || lacks(asset('kubelet'), join(projectRoot, '.assets/containers')))(
  'On a real kubelet',
  () => {
    it('an operator from init runs as a Pod, and another uses exec, logs and a port-forward', async () => {
      const rig = new Rig();
      onTestFinished(() => rig.close());
      const project = scratchFolder()('greeter');
      await sh(projectRoot, process.execPath, [EVENKEEL, 'init', project]);
      await sh(project, 'npm', ['install']);

      /** Builds the project's image, and gives its manifests. */
      async function release(name: string): Promise<string> {
        const tag = `localhost/${name}:1`;
        const stage = await replayDockerfile(project, (cwd, line) => sh(cwd, 'sh', ['-c', line]));
        saveImage(join(rig.folder, `images/${name}.tar`), tag, stage);
        return sh(project, 'npm', ['run', '-s', 'manifests', '--', '--image', tag]);
      }
      const greeter = await release('greeter');
      cpSync(join(import.meta.dirname, 'prober.ts'), join(project, 'src/operator.ts'));
      cpSync(join(import.meta.dirname, 'prober.ts'), join(project, 'src/scenario.ts'));
      const prober = await release('prober');

      await rig.cluster('create', 'demo', '--real-workers');
      const flags = [
        '--kubeconfig',
        join(rig.folder, 'kubeconfigs/demo.default'),
        '--cache-dir',
        join(rig.folder, 'cache'),
      ];
      const kubectl = (line: string, ...more: string[]) =>
        sh(project, asset('kubectl'), [...flags, ...line.split(' '), ...more]);
      const logsOf = (name: string) => kubectl(`logs -n ${name}-system -l control-plane --tail=-1`);
      async function deploy(name: string, manifests: string): Promise<void> {
        await sh(
          project,
          asset('kubectl'),
          [...flags, 'apply', '--server-side', '--warnings-as-errors', '-f', '-'],
          manifests,
        );
        await kubectl(`rollout status -n ${name}-system deployment/${name} --timeout=3m`).catch(async (error) => {
          const [pods, logs] = [await kubectl(`describe pods -n ${name}-system`), await logsOf(name).catch(String)];
          throw new Error(`${error.message}\n${pods}\n${logs}`);
        });
      }

      await deploy('greeter', greeter);
      const message = () => kubectl('get configmap sample --ignore-not-found -o jsonpath={.data.message}');
      await kubectl('apply -f sample.yaml');
      await kubectl('wait --for=condition=Ready greeting/sample --timeout=3m');
      expect(await message()).toBe('Hello, world!');

      const holder = await kubectl('get lease greeter -n greeter-system -o jsonpath={.spec.holderIdentity}');
      const pods = (await kubectl('get pods -n greeter-system -o jsonpath={.items[*].metadata.name}')).split(' ');
      const leader = pods.find((pod) => holder.startsWith(pod));
      expect([pods.length, leader]).toEqual([2, expect.any(String)]);
      const facts = 'console.log(process.getuid(), fs.readdirSync("."), fs.readdirSync("dist"))';
      expect(await kubectl(`exec -n greeter-system ${leader} -- node -e`, facts)).toBe(
        "1000 [ 'dist' ] [ 'operator.mjs', 'operator.mjs.map' ]\n",
      );
      expect(await logsOf('greeter')).not.toMatch(/"level":"(?:warn|error)"/);
      await kubectl(`delete pod -n greeter-system ${leader}`);
      await kubectl('patch greeting sample --type=merge -p {"spec":{"name":"kubelet"}}');
      await expect.poll(message, PATIENTLY).toBe('Hello, kubelet!');

      await deploy('prober', prober);
      const serve = 'echo served > /index.html; httpd -p 8080 -h /; echo hello; sleep 1000';
      await kubectl('run web --image localhost/busybox:1 -- sh -c', serve);
      const seen = async () => {
        const text = await kubectl('get configmap web --ignore-not-found -o jsonpath={.data.seen}');
        return text ? JSON.parse(text) : logsOf('prober');
      };
      await expect.poll(seen, PATIENTLY).toEqual({
        logs: 'hello\n',
        read: { stdout: 'served\ntyped\n', stderr: '', exitCode: 0 },
        echoed: { stdout: '$HOME; a b\n', stderr: '', exitCode: 0 },
        failed: { stdout: '', stderr: 'no\n', exitCode: 3 },
        page: 'served\n',
      });
      const restarts = await kubectl('get pods -A -l control-plane -o jsonpath={..restartCount}');
      expect(restarts).toMatch(/^0( 0)+$/);
    });
  },
);
