import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { lacks, lacksControlPlane, projectRoot } from '../support/assets.ts';
import { evenkeel, launch } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { newKind, world } from '../support/world.ts';

const UPSTREAM = ['cluster-api', 'openstack'].map((name) => join(projectRoot, '../shared/upstream', name));

function crd(kind, group, spec = { type: 'object' }, versions = [{ name: 'v1', storage: true }]) {
  const schema = { openAPIV3Schema: { type: 'object', required: ['spec'], properties: { spec } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${kind.toLowerCase()}s.${group}` },
    spec: { group, names: { kind }, versions: versions.map((version) => ({ served: true, schema, ...version })) },
  };
}

function typesOf(objects, ...flags) {
  return evenkeel(['types', '-f', '-', ...flags], { input: objects.map((one) => JSON.stringify(one)).join('\n') });
}

/** What the compiler says to a generated module, as `kinds.ts`, and to code that uses it. */
async function complaints(kinds: string, use: string): Promise<string> {
  mkdirSync(join(projectRoot, '.tmp'), { recursive: true });
  const folder = mkdtempSync(join(projectRoot, '.tmp/types-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'kinds.ts'), kinds);
  writeFileSync(join(folder, 'use.ts'), use);
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ extends: '../../tsconfig.json', include: ['*.ts'] }));
  const { status, stdout } = await launch(join(projectRoot, 'node_modules/.bin/tsc'), ['-p', folder]).ended;
  return status === 0 ? '' : stdout || 'the compiler failed';
}

describe('evenkeel types', () => {
  it.skipIf(lacks(...UPSTREAM))('gives code that type-checks for Cluster API and its OpenStack provider', async () => {
    const { status, stdout, stderr } = await evenkeel(['types', '-f', ...UPSTREAM]);
    expect([status, stderr]).toEqual([0, '']);
    const kinds = new Set(stdout.match(/(?<== kind\(.*, ")\w+/g));
    expect(kinds.size).toBe(UPSTREAM.flatMap((folder) => readdirSync(folder)).length);
    const use = `
      import { defineController, setCondition } from 'evenkeel';
      import { Cluster, Machine, OpenStackMachine } from './kinds.ts';
      defineController({ name: 'use', for: Machine, async reconcile(machine, ctx) {
        const cluster = await ctx.need(Cluster, machine.spec.clusterName);
        await ctx.update(Cluster, cluster, (draft) => {
          setCondition(draft, { type: 'Used', status: true, reason: 'Used' }, ctx.now());
        }, { subresource: 'status' });
        await ctx.apply(OpenStackMachine, { metadata: { name: 'a' }, spec: { flavor: 'small' } });
        // @ts-expect-error
        await ctx.apply(OpenStackMachine, { metadata: { name: 'a' }, spec: { flavor: 1 } });
      } });`;
    expect(await complaints(stdout, use)).toBe('');
  });

  it("keeps a CRD's text as text, leaves out its descriptions, and gives every kind a name of its own", async () => {
    const odd = ['"; throw 1; //', '*/ ${x} `', 'a\nb\u001b[2J\u009b\u2028\u202e\\'];
    const properties = Object.fromEntries(odd.map((text) => [text, { type: 'string', enum: [text] }]));
    const versions = [{ name: 'v1alpha1', served: false }, { name: 'v1', storage: true }, { name: 'v2' }];
    const embedded = { type: 'object', 'x-kubernetes-embedded-resource': true, properties: { a: { type: 'string' } } };
    const all = [
      crd('Odd', 'example.com', { type: 'object', description: 'Prose', properties, required: odd }, versions),
      crd('Record', 'dns.example.com'),
      crd('Cluster', 'a.example.com'),
      crd('Cluster', '3.example.com'),
      crd('my-class', 'example.com', embedded),
    ];
    const { stdout } = await typesOf(all);
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u2028\u202e]|Prose/u);
    expect(stdout.match(/(?<=export const )\w+/g)).toEqual([
      '_3ExampleComCluster',
      'AExampleComCluster',
      'MyClass',
      'Odd',
      'OddV2',
      'DnsExampleComRecord',
    ]);
    const value = JSON.stringify(Object.fromEntries(odd.map((text) => [text, text])));
    const use = `
      import type { MyClass, Odd } from './kinds.ts';
      export const spec: Odd['spec'] = ${value};
      export const inner: MyClass['spec'] = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' } };`;
    expect(await complaints(stdout, use)).toBe('');
    expect((await typesOf([...all, ...all].toReversed())).stdout).toBe(stdout);
  });

  it('takes the chosen CRDs out of a whole release, and says what it left out', async () => {
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'a' } };
    const all = [account, crd('One', 'a.io'), crd('Two', 'b.io'), crd('Three', 'b.io'), crd('Four', 'c.a.io')];
    const { stdout, stderr } = await typesOf(all, '--crd', 'a.io', '--crd', 'twos.b.io');
    expect(stdout.match(/(?<=export const )\w+/g)).toEqual(['One', 'Two']);
    expect(stderr).toBe('Note: left out 1 object other than CRDs\n');
  });

  it.skipIf(lacksControlPlane())('gives the same from a cluster as from the file', async () => {
    const [w, Gadget] = [await world(), newKind()];
    await w.install(Gadget);
    const fromCluster = await evenkeel(['types', '--kubeconfig', w.server.kubeconfig, '--crd', Gadget.crd.spec.group]);
    expect(fromCluster).toMatchObject({ status: 0, stdout: expect.stringContaining(`"${Gadget.apiVersion}"`) });
    expect(fromCluster.stdout).toBe((await typesOf([Gadget.crd])).stdout);
  });

  it.each([
    [
      [crd('A', 'a.io', { properties: { size: null } })],
      [],
      /<stdin>:1: spec\.versions\[0\].*\.size: .*correct the CRD/,
    ],
    [[crd('A"', 'a.io')], [], /spec\.names\.kind: expected letters/],
    [[{ ...crd('A', 'a.io'), apiVersion: 'apiextensions.k8s.io/v1beta1' }], [], /take a newer release/],
    [[crd('A', 'a.io'), crd('A', 'a.io', { type: 'string' })], [], /<stdin>:2: .* differently at <stdin>:1/],
    [[crd('A', 'a.io')], ['--crd', 'b.io'], /--crd b.io: no CRD/],
    [[crd('A', 'a.io')], ['--context', 'east'], /give one or the other/],
    [[{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' } }], [], /there is no CRD/],
    [[], [], /there is no CRD to make types from in <stdin>; give files of CRDs/],
  ])('refuses bad input, and prints no code (%#)', async (objects, flags, message) => {
    expect(await typesOf(objects, ...flags)).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  });

  it('tells whoever leaves out -f', async () => {
    const { status, stderr } = await evenkeel(['types', 'crd.yaml'], { cwd: scratchFolder()() });
    expect([status, stderr]).toEqual([2, expect.stringContaining('put files after -f')]);
  });
});
