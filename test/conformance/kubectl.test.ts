import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { serve } from '../../src/apiserver/https-front.ts';
import { systemClock } from '../../src/client/node/system-clock.ts';
import { asset, lacks } from '../support/assets.ts';
import { deployment, embedded, widgetDefinition } from '../support/embedded.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

const SPEC = {
  type: 'object',
  properties: { size: { type: 'integer', minimum: 0, description: 'How many there are.' } },
};
const WIDGETS = widgetDefinition('example.com', SPEC, {
  additionalPrinterColumns: [{ name: 'Size', type: 'integer', jsonPath: '.spec.size' }],
  subresources: { status: {}, scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' } },
});
const widget = (spec) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'a' }, spec });

async function cluster() {
  const { server, call, warnings } = embedded({ clock: systemClock, standIns: true });
  const front = await serve(server);
  onTestFinished(() => front.close());
  const file = scratchFolder();
  await front.writeKubeconfig(file('kubeconfig'));
  const argsOf = (line) => ['--kubeconfig', file('kubeconfig'), '--cache-dir', file('cache'), ...line.split(' ')];
  const attempt = (line, input) =>
    new Promise((resolve) => {
      const child = execFile(asset('kubectl'), argsOf(line), (error, stdout, stderr) =>
        resolve({ failed: error !== null, stdout, stderr }),
      );
      child.stdin.end(input && stringify(input));
    });
  /** Runs a command that must succeed with no complaint. */
  const kubectl = async (line, input) => {
    const { failed, stdout, stderr } = await attempt(line, input);
    expect({ line, failed, stderr }).toEqual({ line, failed: false, stderr: '' });
    return stdout;
  };
  return {
    kubectl,
    attempt,
    argsOf,
    call,
    warnings,
    read: async (what) => parse(await kubectl(`get ${what} -o yaml --show-managed-fields`)),
  };
}

describe.skipIf(lacks(asset('kubectl')))('kubectl, on the embedded server,', () => {
  test('applies on the client side, merging lists by key and removing what the manifest drops', async () => {
    const { kubectl, read, warnings } = await cluster();
    const withEnv = (...names) => {
      const manifest = deployment('a');
      manifest.spec.template.spec.containers[0].env = names.map((name) => ({ name, value: '1' }));
      return manifest;
    };
    expect(await kubectl('apply -f -', withEnv('A', 'B'))).toBe('deployment.apps/a created\n');
    expect(await kubectl('apply -f -', withEnv('A', 'B'))).toBe('deployment.apps/a unchanged\n');
    await kubectl('set env deployment/a OTHER=1');
    expect(await kubectl('apply -f -', withEnv('B', 'C'))).toBe('deployment.apps/a configured\n');
    const { env } = (await read('deploy a')).spec.template.spec.containers[0];
    expect(env.map(({ name }) => name)).toEqual(['B', 'C', 'OTHER']);
    await kubectl('apply -f -', { apiVersion: 'v1', kind: 'List', items: [WIDGETS] });
    await kubectl('apply -f -', widget({ size: 1 }));
    await kubectl('apply -f -', widget({}));
    expect((await read('widget a')).spec).toEqual({});
    expect(warnings).toEqual([]);
  });

  test('applies on the server side, takes over from its client side, and shows conflicts', async () => {
    const { kubectl, attempt, read } = await cluster();
    await kubectl('apply -f -', deployment('a', { replicas: 1 }));
    await kubectl('apply --server-side -f -', deployment('a', { replicas: 2 }));
    expect(
      (await attempt('apply --server-side --field-manager other -f -', deployment('a', { replicas: 3 }))).stderr,
    ).toContain('conflict with "kubectl": .spec.replicas');
    await kubectl('apply --server-side --field-manager other --force-conflicts -f -', deployment('a', { replicas: 3 }));
    const { spec, metadata } = await read('deploy a');
    expect(spec.replicas).toBe(3);
    expect(metadata.annotations['kubectl.kubernetes.io/last-applied-configuration']).toContain('"replicas":2');
  });

  test('is told of unknown fields and invalid values', async () => {
    const { kubectl, attempt } = await cluster();
    await kubectl('create -f -', WIDGETS);
    expect((await attempt('apply -f -', widget({ sise: 1 }))).stderr).toContain('unknown field "spec.sise"');
    expect((await attempt('apply -f -', widget({ size: -1 }))).stderr).toContain(
      'should be greater than or equal to 0',
    );
    expect((await attempt('get widget absent')).stderr).toContain('widgets.example.com "absent" not found');
  });

  test('creates built-in kinds, which it sends as protobuf', async () => {
    const { kubectl, attempt, read } = await cluster();
    expect((await attempt('create configmap a --from-literal=k=vä --from-literal=empty= -v=8')).stderr).toContain(
      'Content-Type: application/vnd.kubernetes.protobuf',
    );
    expect((await read('cm a')).data).toEqual({ k: 'vä', empty: '' });
    for (const line of [
      'namespace b',
      'secret generic a --from-literal=k=v',
      'deployment a --image=web:1 --replicas=0 --port=80',
      'service nodeport a --tcp=80:http',
      'job a --image=web:1',
      'cronjob a --image=web:1 --schedule=@daily',
      'serviceaccount a',
      'role a --verb=get --resource=pods',
      'rolebinding a --role=a --serviceaccount=default:a',
      'poddisruptionbudget a --selector=app=web --min-available=50%',
      'ingress a --rule=example.com/*=a:80',
    ]) {
      const { status: _, ...intended } = parse(await kubectl(`create ${line} --dry-run=client -o yaml`));
      const name = (await kubectl(`create ${line} -o name`)).trim();
      expect(await read(name), line).toMatchObject(intended);
    }
  });

  test('gets columns, describes and explains', async () => {
    const { kubectl, call } = await cluster();
    await kubectl('create -f -', WIDGETS);
    await kubectl('create -f -', widget({ size: 3 }));
    await kubectl('create -f -', deployment('a', { replicas: 2 }));
    await kubectl('run a --image=web:1');
    const { uid } = call('GET', '/apis/example.com/v1/namespaces/default/widgets/a').body.metadata;
    const involvedObject = { kind: 'Widget', name: 'a', namespace: 'default', uid };
    call('POST', '/api/v1/namespaces/default/events', {
      metadata: { name: 'e' },
      involvedObject,
      type: 'Normal',
      reason: 'Sized',
      message: 'It has a size',
    });

    expect(await kubectl('get widgets')).toMatch(/^NAME +SIZE\na +3\n$/);
    expect(await kubectl('get deploy')).toMatch(/^NAME +READY +UP-TO-DATE +AVAILABLE +AGE\na +2\/2 +2 +2 +\d+s\n$/);
    expect(await kubectl('get all -A -o wide')).toMatch(/default +pod\/a +1\/1 +Running[^]*web:1 +app=web/);
    expect(await kubectl('get events')).toMatch(/Normal +Sized +widget\/a +It has a size/);
    expect(await kubectl('get ns --chunk-size=1 -o name')).toMatch(/^(?:namespace\/.*\n){4}$/);
    expect(await kubectl('describe widget a')).toMatch(/Size: +3[^]*It has a size/);
    expect(await kubectl('describe deployment a')).toMatch(/2 desired \| 2 updated/);
    expect(await kubectl('describe pod a')).toMatch(/Status: +Running/);
    expect(await kubectl('describe namespace default')).toMatch(/Status: +Active/);
    expect(await kubectl('explain widget.spec.size')).toMatch(/size <integer>[^]*How many there are/);
    expect(await kubectl('explain deployment.spec.template.spec.containers')).toMatch(
      /containers <\[\]Container>[^]*name\t<string> -required-/,
    );
    expect(await kubectl('api-resources')).toMatch(/widgets +example.com\/v1 +true +Widget/);
    expect(await kubectl('version')).toContain('Server Version: v1.34');
    expect(await kubectl('auth can-i delete pods')).toBe('yes\n');
  });

  test('patches, labels and scales', async () => {
    const { kubectl, read } = await cluster();
    await kubectl('create -f -', WIDGETS);
    await kubectl('create -f -', widget({ size: 1 }));
    await kubectl('create -f -', deployment('a'));
    await kubectl('patch deploy a -p {"spec":{"template":{"spec":{"containers":[{"name":"side","image":"side:1"}]}}}}');
    await kubectl('patch deploy a --type=json -p [{"op":"add","path":"/spec/minReadySeconds","value":5}]');
    await kubectl('patch widget a --type=merge --subresource=status -p {"status":{"size":1}}');
    await kubectl('label widget a tier=web');
    await kubectl('scale deploy a --replicas=3');
    await kubectl('scale widget a --current-replicas=1 --replicas=4');
    expect((await read('deploy a')).spec).toMatchObject({
      replicas: 3,
      minReadySeconds: 5,
      template: { spec: { containers: [{ name: 'side' }, { name: 'web' }] } },
    });
    expect(await read('widget a')).toMatchObject({
      metadata: { labels: { tier: 'web' } },
      spec: { size: 4 },
      status: { size: 1 },
    });
  });

  test('watches and waits', async () => {
    const { kubectl, argsOf } = await cluster();
    await kubectl('create -f -', WIDGETS);
    await kubectl('wait --for=condition=Established crd/widgets.example.com');
    await kubectl('create -f -', widget({ size: 1 }));
    const watcher = spawn(asset('kubectl'), argsOf('get widgets -w'));
    const ended = once(watcher, 'exit');
    onTestFinished(() => (watcher.kill(), ended));
    let shown = '';
    watcher.stdout.on('data', (chunk) => (shown += chunk));
    await expect.poll(() => shown).toMatch(/a +1\n/);
    const waiting = kubectl('wait --for=jsonpath={.spec.size}=2 widget/a');
    await kubectl('scale widget a --replicas=2');
    expect(await waiting).toContain('condition met');
    await expect.poll(() => shown).toMatch(/^NAME +SIZE\na +1\na +2\n$/);
    await kubectl('create -f -', deployment('a'));
    await kubectl('wait --for=condition=Available deploy/a');
    expect(await kubectl('rollout status deploy/a')).toContain('successfully rolled out');
  });

  test('deletes with each kind of cascade, and waits for the object to go', async () => {
    const { kubectl, call } = await cluster();
    const path = '/apis/apps/v1/namespaces/default/deployments';
    for (const [cascade, finalizers] of [
      ['background'],
      ['foreground', ['foregroundDeletion']],
      ['orphan', ['orphan']],
    ]) {
      call('POST', path, deployment('a'));
      const deleting = kubectl(`delete deploy a --cascade=${String(cascade)}`);
      if (finalizers) {
        await expect.poll(() => call('GET', `${path}/a`).body.metadata.finalizers).toEqual(finalizers);
        // This is the garbage collector's part.
        call('PATCH', `${path}/a`, { metadata: { finalizers: null } });
      }
      expect(await deleting).toContain('"a" deleted');
      expect(call('GET', `${path}/a`).status).toBe(404);
    }
    await kubectl('create namespace b');
    await kubectl('create configmap a -n b');
    await kubectl('delete namespace b');
    expect(call('GET', '/api/v1/configmaps').body.items).toEqual([]);
  });
});
