import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { Website } from '../../examples/website/operator.ts';
import { asset, lacksControlPlane } from '../support/assets.ts';
import { evenkeel, launch } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { uniqueName, world } from '../support/world.ts';

const WEBSITE = 'examples/website/operator.ts';

const CONFIGURED = `
  import { defineController, defineOperator, defineResource } from 'evenkeel';
  import { z } from 'zod';
  console.log('loading');
  export default ({ config }) => {
    const spec = z.object({ on: z.enum(config.values) });
    const Own = defineResource({ apiVersion: config.group + '/v1', kind: 'Website', spec });
    return defineOperator({ name: 'own', controllers: [defineController({ name: 'own', for: Own, reconcile() {} })] });
  };`;

function configured(config: object): string[] {
  const operator = CONFIGURED.replace(`'zod'`, JSON.stringify(import.meta.resolve('zod')));
  const path = scratchFolder({ 'operator.ts': operator, 'config.json': JSON.stringify(config) });
  return [path('operator.ts'), '--config', path('config.json')];
}

describe('evenkeel crds', () => {
  it('leaves out the versions that withVersions adds, since it has no address for their conversion', async () => {
    const { stdout } = await evenkeel(['crds', 'cluster-api']);
    expect(new Set(stdout.match(/strategy: [A-Z]\w+|name: v1\w+/g))).toEqual(
      new Set(['strategy: None', 'name: v1beta2']),
    );
  });

  it('prints each CRD once', async () => {
    const { status, stdout } = await evenkeel(['crds', WEBSITE, WEBSITE]);
    expect([status, parse(stdout)]).toEqual([0, Website.crd]);
  });

  it.skipIf(lacksControlPlane())('prints only YAML, from which kubectl gives the server the very values', async () => {
    const values = ['y', 'off', '0644', '0o17', '1e3', '1_0', 'null', '<<', 'a\nb: c', '\u0085\u2028\u001b'];
    const { stdout, stderr } = await evenkeel(['crds', ...configured({ group: `${uniqueName('g')}.test`, values })]);
    expect(stderr).toBe('loading\n');
    const flags = ['--kubeconfig', (await world()).server.kubeconfig, '--dry-run=server', '-o', 'json', '-f', '-'];
    const stored = await launch(asset('kubectl'), ['create', ...flags], { input: stdout }).ended;
    expect(stored.stderr).toBe('');
    const { spec } = JSON.parse(stored.stdout).spec.versions[0].schema.openAPIV3Schema.properties;
    expect(spec.properties.on.enum).toEqual(values);
  });

  it.each([
    [() => ['garbage-collector'], /no kind from defineResource/],
    [() => [WEBSITE, '--config', 'package.json'], /the operator takes none/],
    [() => [WEBSITE, ...configured({ group: 'example.com', values: ['a'] })], /defined twice, and differently/],
  ])('refuses wrong use (%#)', async (args, message) => {
    const result = await evenkeel(['crds', ...args()]);
    expect(result).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});
