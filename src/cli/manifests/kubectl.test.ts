import { execFileSync } from 'node:child_process';
import { Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { asset, lacks } from '../../../test/support/assets.ts';
import { scratchFolder } from '../../../test/support/scratch-folder.ts';
import { readManifests } from './read.ts';

const head = 'apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: a\n';
const thing = (name) => ({ apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name }, text: 'é😀}{"\\' });
const text = `${head}block: |\n  é😀\n  two\nfolded: >-\n  one\n  two\n---\n${head}`;
const scalars =
  `y n Y yes No ON off oN True tRUE ~ null NULL nULL 0644 0o17 089 0x1F 0X1f -0x1f 0b11 -0b11 1_000 +1 -0 00
  1e3 1E-3 1.5 1. .5 +.5 ._5 .5_0 1_0.5 1.2.3 1e999 0x 1:30 190:20:30.15 2001-01-01 2001-12-14T21:59:43Z = 500m 1Gi
  9007199254740991 123456789012345678901234567890 0xFFFFFFFFFFFFFFFFFF 'on' "0644" .infinity`.split(/\s+/);

const samples = {
  scalars: `${head}list:\n${scalars.map((scalar) => `- ${scalar}\n`).join('')}empty:\n`,
  tags: `${head}list: [!!str 1, !!int "2", !!float 3, !!bool "yes", !!null "", !!binary aGk=, !own 4, !!set {a}]`,
  'keys that are not strings': `${head}map: {on: a, n: b, 0x10: c, 1.50: d, 2001-01-01: e, "<<": f, __proto__: g}`,
  'anchors and merges': `${head}a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc: {<<: [*a, *b], r: 3}\nd: {p: 4, <<: *a}\ne: &a 5\nf: *a`,
  'a key repeated with its value': `${head}a: 1\na: 1`,
  'empty documents': `---\n# note\n---\n${head}...\n---\n\n--- # more\n${head}---\nnull\n---\n`,
  'brackets whose lines are not indented': `${head}a: [\n"x", # ]\ny\n]\nb:\n  - c: {\n  "d": [1,\n2]\n}\n    e: |\n      [\n      "\nf: 1`,
  'quotes whose lines are not indented': `${head}a:\n  b: "one\ntwo\\\nthree\n\nfour"\n  c: 'it''s\n  here' # note\nd: "x"#note`,
  'JSON with tabs': JSON.stringify(thing('a'), null, '\t'),
  'a stream of JSON': `${JSON.stringify(thing('a'))}${JSON.stringify(thing('b'))}\n${JSON.stringify(thing('c'), null, 2)}`,
  'JSON between separators': `${JSON.stringify(thing('a'))}\n---\n${JSON.stringify(thing('b'))}\n---\n${head}`,
  'a List': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [thing('a'), thing('b')] }),
  'a typed list': 'apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}\n- metadata: {name: b}',
  CRLF: text.replaceAll('\n', '\r\n'),
  'a byte-order mark': `\uFEFF${text}`,
  'UTF-16, little-endian': Buffer.from(`\uFEFF${text}`, 'utf16le'),
  'Latin-1, in a comment and in a value': Buffer.from(`${head}# café\na: café\n`, 'latin1'),
  'UTF-16, big-endian': Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
};

describe.skipIf(lacks(asset('kubectl')))('manifests mean what they mean to kubectl', () => {
  it.each(Object.entries(samples))('with %s', async (_, content) => {
    const path = scratchFolder({ 'a.yaml': content });
    const args = ['patch', '--local', '--type=merge', '-p', '{}', '-f', path('a.yaml'), '-o', 'jsonpath={@}{"\\n"}'];
    const printed = execFileSync(asset('kubectl'), args, { encoding: 'utf8', env: { HOME: path() } });
    const documents = await readManifests([path('a.yaml')], Readable.from([]));
    const lines = printed.trim().split('\n');
    expect(documents.map(({ object }) => object)).toEqual(lines.map((line) => JSON.parse(line)));
  });
});
