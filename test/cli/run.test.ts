import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMap, Deployment, Namespace, Service } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { Website } from '../../examples/website/operator.ts';
import { CRD } from '../support/admin.ts';
import { projectRoot } from '../support/assets.ts';
import { EVENKEEL, evenkeel, launch } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { kubeconfigFor } from '../support/server.ts';
import { lacksServer, newKind, uniqueName, Widget, world } from '../support/world.ts';

const operatorWith = (reconcile: string, options = '') => `
import { defineController, defineOperator, kind, TerminalError } from 'evenkeel';
import { ConfigMap } from 'evenkeel/kinds';
const Widget = kind('test.example.com/v1', 'Widget');
const operator = (config) => defineOperator({ name: 'op', controllers: [defineController({ name: 'op', for: Widget, ${options} async reconcile(widget, ctx) { ${reconcile} } })] });
`;
const plain = (reconcile = '', options = '') => `${operatorWith(reconcile, options)}export default operator();`;
const widget = (name: string) => `apiVersion: test.example.com/v1\nkind: Widget\nmetadata:\n  name: ${name}\n`;
const linesOf = (stderr: string) =>
  stderr
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

/** A world, a folder of files with a kubeconfig for its proxy, and `evenkeel run` in that folder and namespace. */
async function project(files = {}) {
  const w = await world();
  const path = scratchFolder({ kubeconfig: kubeconfigFor(w.proxy.endpoint), ...files });
  symlinkSync(join(projectRoot, 'node_modules'), path('node_modules'));
  const args = (...rest) => ['run', '--kubeconfig', path('kubeconfig'), '--namespace', w.namespace, ...rest];
  const run = (rest: string[], options = {}) => evenkeel(args(...rest), { cwd: path(), ...options });
  return { w, path, args, run };
}

describe.skipIf(lacksServer())('evenkeel run', () => {
  it("creates the website example's children and exits 0, and a second run sends no write", async () => {
    const { w, run } = await project();
    const example = [
      'examples/website/operator.ts',
      '--install-crds',
      '-f',
      'examples/website/site.yaml',
      '--until-settled',
    ];
    expect(await run(example, { cwd: projectRoot })).toMatchObject({
      status: 0,
      stdout: 'Settled: 1 key, 0 parked, 0 findings\n',
    });
    expect([await w.names(Deployment), await w.names(Service)]).toEqual([['shop'], ['shop']]);
    expect((await w.get(Website, 'shop')).status).toMatchObject({
      replicas: 0,
      conditions: [{ type: 'Ready', reason: 'Starting' }],
    });

    const before = w.proxy.seen.length;
    expect(await run(example, { cwd: projectRoot })).toMatchObject({ status: 0 });
    expect(w.proxy.seen.slice(before).filter(({ body }) => body !== '')).toEqual([]);
  });

  it.each(['op.js', 'op.mjs', 'op.ts', 'op.mts'])('runs %s with this very instance of evenkeel', async (name) => {
    const { run } = await project({
      [name]: plain(`throw new TerminalError('never');`),
      'package.json': '{"type":"module"}',
      'w.yaml': widget('a'),
    });
    const { status, stdout, stderr } = await run([name, '-f', 'w.yaml', '--until-settled']);
    expect([status, stdout]).toEqual([
      1,
      expect.stringMatching(/Findings:\n {2}failing: Widget \S+\/a \(op\): never; /),
    ]);
    expect(linesOf(stderr).filter(({ finding }) => finding)).toMatchObject([
      { level: 'warn', finding: 'failing', controller: 'op', name: 'a' },
    ]);
  });

  it('gives the default export of a CommonJS package to every import, and loads a shared module once', async () => {
    const imports = `import greet from './greet.cjs'; import './shared.ts'; console.log(greet());`;
    const operator = (name) =>
      `${imports} import { defineController, defineOperator, kind } from 'evenkeel'; const controller = defineController({ name: '${name}', for: kind('v1', 'ConfigMap'), reconcile() {} }); export default defineOperator({ name: '${name}', controllers: [controller] });`;
    const { run } = await project({
      'greet.cjs': `module.exports = () => 'hello';`,
      'shared.ts': `import greet from './greet.cjs'; console.log('shared', greet());`,
      'a.ts': operator('a'),
      'b.ts': operator('b'),
    });
    const { status, stdout } = await run(['a.ts', 'b.ts', '--until-settled']);
    expect([status, stdout]).toEqual([0, expect.stringMatching(/^shared hello\nhello\nhello\n/)]);
  });

  it('loads compiled JavaScript without a loader, and still tells where it fails', async () => {
    const tell = `import { createRequire } from 'node:module';
      console.log('loader:', Object.keys(createRequire(import.meta.url).cache).some((file) => file.includes('jiti')));`;
    const { run, path } = await project({
      'package.json': readFileSync(join(projectRoot, 'package.json'), 'utf8'),
      'op.js': tell + plain(),
      'broken.js': `\nthrow new Error('no good');`,
    });
    symlinkSync(join(projectRoot, 'dist'), path('dist'));
    expect(await run(['op.js', '--until-settled'])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^loader: false\n/),
    });
    expect(await run(['broken.js'])).toMatchObject({ status: 2, stderr: 'evenkeel: broken.js:2: no good\n' });
  });

  it('loads a .js module outside a package of modules with no word from Node', async () => {
    const { type: _, ...own } = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8'));
    const { run, path } = await project({ 'package.json': JSON.stringify(own), 'op.js': plain() });
    symlinkSync(join(projectRoot, 'dist'), path('dist'));
    const { status, stderr } = await run(['op.js', '--until-settled']);
    expect([status, linesOf(stderr)]).toMatchObject([0, [{ msg: 'started' }]]);
  });

  it('lists parked keys, and exits 0 with them', async () => {
    const { run } = await project({ 'op.ts': plain(`ctx.wait('the \\u001b[31mmoon\\nto rise');`) });
    const { status, stdout } = await run(['op.ts', '-f', '-', '--until-settled'], { input: widget('a') });
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(/Parked:\n {2}Widget \S+\/a \(op\): the \\u001b\[31mmoon\\nto rise\n$/),
    ]);
  });

  it('exits 1 at the timeout, naming what is not settled', async () => {
    const { w, run } = await project({ 'op.ts': plain(`throw new Error('no');`) });
    await w.create(Widget, 'a');
    const { status, stdout } = await run(['op.ts', '--until-settled', '--timeout', '8s']);
    expect([status, stdout]).toEqual([
      1,
      expect.stringMatching(/^Not settled after 8s[^]*due to run:\n {2}Widget \S+\/a/),
    ]);
  });

  it('says that the cluster is unreachable when that is why it did not settle', async () => {
    const { w, run } = await project({ 'op.ts': plain(), 'w.yaml': widget('a') });
    await w.proxy.close();
    const { status, stdout } = await run(['op.ts', '-f', 'w.yaml', '--until-settled', '--timeout', '3s']);
    expect([status, stdout]).toEqual([1, expect.stringContaining('the cluster is unreachable')]);
  });

  it('gives --config and the rest of the outside to an operator that is a function, and runs several operators', async () => {
    const { w, run } = await project({
      'one.ts': `${operatorWith('await ctx.status({ config });')}
        export default async ({ config, clock, random, fetch, signal }) => operator({ ...config, types: [typeof clock.now(), typeof random(), typeof fetch, signal.aborted] });`,
      'two.js': plain('await ctx.status({ second: true });').replaceAll(`'op'`, `'two'`),
      'config.yaml': 'region: north\nverbose: on\n',
    });
    await w.create(Widget, 'a');
    expect(await run(['one.ts', 'two.js', '--config', 'config.yaml', '--until-settled'])).toMatchObject({ status: 0 });
    expect((await w.get(Widget, 'a')).status).toEqual({
      second: true,
      config: { region: 'north', verbose: true, types: ['number', 'number', 'function', false] },
    });
  });

  it('uses the context that --context names', async () => {
    const { w, path } = await project({ 'op.ts': plain() });
    const config = JSON.parse(readFileSync(path('kubeconfig'), 'utf8'));
    config.contexts = [{ name: 'chosen', context: { cluster: 'test', user: 'test', namespace: w.namespace } }];
    const env = { KUBECONFIG: scratchFolder({ config: JSON.stringify(config) })('config') };
    const none = scratchFolder({ 'op.ts': plain('', `labels: 'none',`) })('op.ts');
    expect(
      await evenkeel(['run', none, '--context', 'chosen', '-f', '-', '--until-settled'], { env, input: widget('a') }),
    ).toMatchObject({ status: 0 });
    expect(await w.names(Widget)).toEqual(['a']);
  });

  it('applies a CRD, a namespace and their objects from one file, in whatever order, and from a folder', async () => {
    const Gadget = newKind();
    const namespace = uniqueName('made');
    const objects = [
      { apiVersion: Gadget.apiVersion, kind: 'Gadget', metadata: { name: 'g' } },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c', namespace } },
      Gadget.crd,
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    ];
    const utf16 = Buffer.from(`\ufeff---\n${widget('a')}---\n`.replaceAll('\n', '\r\n'), 'utf16le');
    const { w, run } = await project({
      'op.ts': plain(),
      'all/1.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }),
      'all/2.yaml': utf16,
    });
    expect(await run(['op.ts', '-f', 'all', '--until-settled'])).toMatchObject({ status: 0 });
    expect([await w.names(Gadget), await w.names(Widget), (await w.get(Namespace, namespace)).kind]).toEqual([
      ['g'],
      ['a'],
      'Namespace',
    ]);
  });

  it('updates a CRD that it installed, and never overwrites one that it did not', async () => {
    const [Ours, Theirs] = [newKind(), newKind()];
    const module = (
      field,
    ) => `import { defineController, defineOperator, defineResource } from 'evenkeel'; import { z } from 'zod';
      const [Ours, Theirs] = ['${Ours.apiVersion}', '${Theirs.apiVersion}'].map((apiVersion) => defineResource({ apiVersion, kind: 'Gadget', spec: z.object({ ${field}: z.string() }) }));
      export default defineOperator({ name: 'op', resources: [Theirs], controllers: [defineController({ name: 'op', for: Ours, reconcile() {} })] });`;
    const { w, run } = await project({ 'old.ts': module('before'), 'new.ts': module('after') });
    await w.install(Theirs);
    await run(['old.ts', '--install-crds', '--until-settled']);
    const { status, stderr } = await run(['new.ts', '--install-crds', '--until-settled']);
    const specOf = async ({ crd }) => (await w.get(CRD, crd.metadata.name)).spec;
    expect([status, await specOf(Theirs)]).toEqual([0, Theirs.crd.spec]);
    expect(Object.keys((await specOf(Ours)).versions[0].schema.openAPIV3Schema.properties.spec.properties)).toEqual([
      'after',
      'before',
    ]);
    await run(['new.ts', '--install-crds', '--allow-crd-narrowing', '--until-settled']);
    expect(JSON.stringify(await specOf(Ours))).not.toContain('before');
    expect(stderr).toContain(`${Theirs.crd.metadata.name} was not installed by op`);
  });

  it('logs as text and at the level that it is told', async () => {
    const { w, run } = await project({
      'op.ts': plain(`ctx.log.info('hidden'); ctx.log.warn('shown\\nforged', { why: 'a b' });`),
    });
    await w.create(Widget, 'a');
    const { stderr } = await run(['op.ts', '--until-settled', '--log-format', 'text', '--log-level', 'warn']);
    expect(stderr).toMatch(
      /^[\d:.]{12} WARN {2}shown\\nforged why="a b" controller=op kind=Widget namespace=\S+ name=a reconcileID=\w+\n$/,
    );
  });

  it('survives a rejection that a reconciler leaves unhandled, and logs it', async () => {
    const reconcile = `if (widget.metadata.name === 'a') Promise.reject(new Error('dropped')); await new Promise((resolve) => setTimeout(resolve, 20)); await ctx.status({ done: true });`;
    const { w, run } = await project({ 'op.ts': plain(reconcile) });
    await Promise.all([w.create(Widget, 'a'), w.create(Widget, 'b')]);
    const { status, stderr } = await run(['op.ts', '--until-settled']);
    expect([status, (await w.get(Widget, 'b')).status]).toEqual([0, { done: true }]);
    expect(stderr).toContain('nobody awaited it: dropped');
  });

  it('runs until SIGTERM, lets a run record what it made, and exits 0', async () => {
    const reconcile = `ctx.log.info('waiting'); await new Promise((resolve) => (ctx.signal.onabort = resolve)); await ctx.status({ recorded: true });`;
    const { w, path, args } = await project({ 'op.ts': plain(reconcile) });
    await w.create(Widget, 'a');
    const { child, output, ended } = launch(process.execPath, [EVENKEEL, ...args(path('op.ts'))]);
    await expect.poll(() => output.stderr).toContain('waiting');
    child.kill('SIGTERM');
    expect([(await ended).status, (await w.get(Widget, 'a')).status]).toEqual([0, { recorded: true }]);
  });

  it.each([
    [
      'a kind that is not served',
      'apiVersion: nowhere.example.com/v1\nkind: Thing\nmetadata: { name: a }',
      /^evenkeel: m.yaml:1: the cluster does not serve Thing/,
    ],
    [
      'a field that the kind lacks',
      'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\ndtaa: { a: b }',
      /^evenkeel: m.yaml:1: cannot apply ConfigMap .*dtaa/,
    ],
  ])('exits 2 with the place of a manifest that has %s', async (_, manifest, message) => {
    const { w, run } = await project({ 'op.ts': plain(), 'm.yaml': manifest });
    expect(await run(['op.ts', '-f', 'm.yaml'])).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
    expect(await w.names(ConfigMap)).toEqual([]);
  });

  it.each([
    [['op.ts', '--frobnicate'], /unknown option '--frobnicate'/],
    [['op.ts', '--timeout', 'soon', '--until-settled'], /'soon' is invalid.*such as 30s/],
    [['op.ts', '--timeout', '5s'], /--timeout limits --until-settled/],
    [['op.ts', '--log-level', 'loud'], /Allowed choices are debug/],
    [['op.ts', '--context', 'a', '--context', 'b'], /given twice/],
    [['op.ts', '--namespace', 'second', '--namespace', 'Third'], /"Third" is not the name of a namespace/],
    [['op.ts', '--context', 'absent'], /absent/],
    [['op.ts', '--config', 'good.yaml'], /the operator takes none/],
    [['op.ts', '-f', 'good.yaml', '-f', 'broken.yaml'], /^evenkeel: broken.yaml:7: /],
    [['op.ts', '-f', 'absent.yaml'], /absent.yaml/],
    [['op.ts', 'op.ts'], /two controllers are named op/],
    [[], /missing required argument/],
    [['absent.ts'], /^evenkeel: absent.ts: no such file/],
    [['good.yaml'], /manifests go after -f/],
    [['syntax.ts'], /^evenkeel: syntax.ts:3: .*Unexpected token/],
    [['imports.ts'], /^evenkeel: imports.ts(:1)?: Cannot find module 'left-padding'; install it/],
    [['throws.ts'], /^evenkeel: throws.ts:4: at the top/],
    [['option.ts'], /^evenkeel: option.ts:5: defineController "op": it has no option "concurency"/],
    [['exports.ts'], /^evenkeel: exports.ts: its default export is not an operator/],
    [['function.ts'], /function failed: no credentials/],
  ])('answers %j with one message and exit status 2, having sent nothing', async (rest, message) => {
    const { w, run } = await project({
      'op.ts': plain(),
      'good.yaml': widget('a'),
      'broken.yaml': `${widget('b')}---\nkind: Widget\n\tmetadata: {}\n`,
      'syntax.ts': 'const a = 1;\n\nconst b = ;\n',
      'imports.ts': `import 'left-padding';\n`,
      'throws.ts': `interface A {\n  a: string;\n}\nthrow new Error('at the top');\n`,
      'option.ts': plain('', 'concurency: 2,'),
      'exports.ts': 'export const operator = {};\n',
      'function.ts': `export default () => { throw new Error('no credentials'); };\n`,
    });
    const { status, stdout, stderr } = await run(rest);
    expect(stderr).toMatch(message);
    expect([status, stdout, stderr.trimEnd().split('\n').length, w.proxy.seen]).toEqual([2, '', 1, []]);
  });

  it('answers a broken kubeconfig with its place and exit status 2', async () => {
    const { run } = await project({ 'op.ts': plain(), kubeconfig: 'clusters:\n- name: a\n  cluster: [\n' });
    expect(await run(['op.ts'])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/^evenkeel: \S+kubeconfig:\d: [^\n]+\n$/),
    });
  });
});
