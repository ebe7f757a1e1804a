import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { lacks, projectRoot } from '../../../test/support/assets.ts';
import { scratchFolder } from '../../../test/support/scratch-folder.ts';
import { UsageError } from '../../model/errors.ts';
import { readConfig, readManifests } from './read.ts';

const map = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const json = (name) => JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const piped = (content) => readManifests(['-'], Readable.from([content]));
const places = (documents) => documents.map(({ object, line }) => `${object.metadata.name}:${line}`);

describe('reading manifests', () => {
  it('gives the objects of files, folders and standard input in order, with their files', async () => {
    const path = scratchFolder({
      'one.txt': map('one'),
      'all/b.yml': map('b'),
      'all/a.json': json('a'),
      'all/empty.yaml': '',
      'all/README.md': 'not: [yaml',
      'all/deeper.yaml/c.yaml': map('c'),
    });
    const documents = await readManifests([path('one.txt'), '-', path('all')], Readable.from([map('piped')]));
    expect(documents.map(({ object, file }) => [object.metadata.name, file])).toEqual([
      ['one', path('one.txt')],
      ['piped', '<stdin>'],
      ['a', path('all/a.json')],
      ['b', path('all/b.yml')],
    ]);
  });

  it('gives the line where each object starts', async () => {
    const list = `apiVersion: v1\nkind: List\nitems:\n- ${json('b')}\n- ${json('c')}\n`;
    expect(places(await piped(`# note\n${map('a')}---\n---\n${list}`))).toEqual(['a:2', 'b:11', 'c:12']);
    expect(places(await piped(`${json('a')}\n\n${json('b')}${json('c')}\n`))).toEqual(['a:1', 'b:3', 'c:3']);
  });

  it('keeps a named object whole, though it looks like a list', async () => {
    const [{ object }] = await piped('{apiVersion: a.io/v1, kind: AllowList, metadata: {name: a}, items: [x]}');
    expect(object.items).toEqual(['x']);
  });

  it('takes an empty namespace for none', async () => {
    const [{ object }] = await piped(`${map('a')}  namespace: ""\n`);
    expect(object.metadata).toStrictEqual({ name: 'a' });
  });

  it.each([
    ...['a/b', '..', '.', 'a%2Fb'].map((name) => [map(name), ':4: metadata.name may not be']),
    [`${map('a')}  namespace: ../b`, ':5: metadata.namespace may not be'],
    [map('123'), ':4: metadata.name is not a string'],
    [`${map('a')}  labels:\n    x: "1"\n    y: on`, ':7: a value of metadata.labels is not a string'],
    [map('a').replace('name', 'generateName'), ':3: the object has no metadata.name; generateName cannot'],
    [map('a').replace('v1', 'a/../v1'), ':1: apiVersion is malformed'],
    [`${map('a')}---\napiVersion: v1\n`, ':6: the object has no kind'],
    ['apiVersion: v1\nkind: List\nitems:\n- metadata: {name: a}', ':4: the object has no kind'],
    ['apiVersion: v1\nkind: List\nitems: 3', ':3: items is not a list'],
    [`[${json('a')}]`, ':1: this is not a Kubernetes object; separate objects with ---'],
    [map('a') + map('b'), ':7: a key is repeated'],
    [Buffer.from(map('a'), 'utf16le'), ':1: '],
    ['# nothing\n---\n', ': there is no object to apply'],
  ])('refuses broken input with its line, cause and remedy (%#)', async (content, message) => {
    await expect(piped(content)).rejects.toThrow(`<stdin>${message}`);
    await expect(piped(content)).rejects.toBeInstanceOf(UsageError);
  });

  it('refuses sources that cannot be read', async () => {
    const path = scratchFolder({ 'top/below/a.yaml': map('a') });
    const read = (...sources) => readManifests(sources, Readable.from([]));
    await expect(read(path('absent.yaml'))).rejects.toThrow(`${path('absent.yaml')}: there is no such file`);
    await expect(read(path('top'))).rejects.toThrow('this folder has no .yaml, .yml or .json file');
    const samples = scratchFolder({ 'kustomization.yaml': 'resources: [one.yaml]', 'one.yaml': map('one') })();
    await expect(read(samples)).rejects.toThrow(`give -f <(kubectl kustomize ${samples})`);
    await expect(read('-', '-')).rejects.toThrow('only once');
    await expect(read('https://127.0.0.1/a.yaml')).rejects.toThrow('takes no URL');
  });

  it('stops reading endless input', async () => {
    const endless = new Readable({ read: () => endless.push(Buffer.alloc(65_536, '#')) });
    await expect(readManifests(['-'], endless)).rejects.toThrow('<stdin>: it is larger than 16 MiB');
    expect(endless.destroyed).toBe(true);
  });
});

describe('reading a config file', () => {
  it('gives its one document, or nothing if it is empty', async () => {
    const path = scratchFolder({ yaml: 'debug: on\n', json: '\uFEFF[1]', empty: '# none\n', two: 'a: 1\n---\nb: 2' });
    expect(await readConfig(path('yaml'))).toEqual({ debug: true });
    expect(await readConfig(path('json'))).toEqual([1]);
    expect(await readConfig(path('empty'))).toBeUndefined();
    await expect(readConfig(path('two'))).rejects.toThrow(`${path('two')}:3: a second document`);
    await expect(readConfig(path())).rejects.toThrow('this is a folder');
  });
});

const upstream = ['cluster-api', 'openstack'].map((name) => join(projectRoot, '../shared/upstream', name));

describe.skipIf(lacks(...upstream))('the upstream CRDs', () => {
  it('are all read', async () => {
    const documents = await readManifests(upstream, Readable.from([]));
    const files = upstream.flatMap((folder) => readdirSync(folder).filter((name) => name.endsWith('.yaml')));
    expect(documents.map(({ object }) => object.kind)).toEqual(files.map(() => 'CustomResourceDefinition'));
  });
});
