import { defineResource } from 'evenkeel';
import { PodTemplateSpec, Quantity, SecretKeySelector, Toleration } from 'evenkeel/schemas';
import fc from 'fast-check';
import { marked } from 'marked';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { code, table, text } from '../../src/codegen/reference/markdown.ts';
import { referenceText } from '../../src/codegen/reference/reference.ts';
import { evenkeel } from '../support/command.ts';

const ENTITIES = { amp: '&', lt: '<', gt: '>', quot: '"' };
/** What a browser shows of a cell. A tag that the page should not have is kept, and so fails a comparison. */
const shown = (html: string) =>
  html
    .replaceAll(/<\/?code>|<a href="(?:https?|mailto|#)[^"]*">|<\/a>/g, '')
    .replaceAll('<br>', '\n')
    .replaceAll('<', '[tag]')
    .replaceAll(/&#(\d+);|&(\w+);/g, (_, number, name) => ENTITIES[name] ?? String.fromCharCode(Number(number)));
const rowsOf = (markdown: string) =>
  [...marked.parse(markdown).matchAll(/<tr>([^]*?)<\/tr>/g)].map(([, row]) =>
    [...row.matchAll(/<t[dh]>(.*)<\/t[dh]>/g)].map(([, cell]) => shown(cell)),
  );

describe('evenkeel docs', () => {
  it("prints an operator's kinds, and links to each", async () => {
    const { status, stdout } = await evenkeel(['docs', 'examples/website/operator.ts', 'etcd']);
    expect(status).toBe(0);
    expect(stdout).toContain('| [Website](#website-examplecomv1) | `example.com/v1` | Namespaced | Current |');
    expect(stdout.match(/^## \w+/gm)).toEqual(['## Website', '## EtcdCluster']);
    expect((await evenkeel(['docs', 'garbage-collector'])).stderr).toContain('no kind from defineResource');
  });

  it('has each field of each version, with what the server demands of it', () => {
    const { crd } = defineResource({
      apiVersion: 'example.com/v1',
      kind: 'Database',
      spec: z.object({
        replicas: z.int().min(1).default(3).describe('How many'),
        size: Quantity.describe('Of each volume'),
        template: PodTemplateSpec.optional(),
        tolerations: z.array(Toleration).max(5).optional(),
        password: SecretKeySelector.optional(),
        users: z.array(z.object({ name: z.string().regex(/^a|b$/), role: z.enum(['read', 'write']).nullable() })),
        settings: z.record(z.string(), z.string().max(9)).optional(),
        target: z.discriminatedUnion('type', [
          z.object({ type: z.literal('s3'), bucket: z.string() }),
          z.object({ type: z.literal('none') }),
        ]),
      }),
      status: z.object({ primary: z.string() }),
      rules: [{ path: '.spec.size', rule: 'self == oldSelf', message: 'is immutable' }, { rule: 'has(self.spec)' }],
      versions: {
        v1alpha1: { spec: z.object({ count: z.int() }), toCurrent: (old) => old, fromCurrent: (now) => now },
      },
    });
    const page = referenceText([crd]);
    const rows = new Map(rowsOf(page).map(([field, ...cells]) => [field, cells.filter(Boolean).join(' | ')]));
    expect(Object.fromEntries([...rows].filter(([field]) => /^s\w+\./.test(field)))).toEqual({
      'spec.replicas': 'integer | 3 | How many | At least 1',
      'spec.size': 'Quantity | Yes | Of each volume | Rule self == oldSelf: is immutable',
      'spec.template': 'PodTemplateSpec',
      'spec.tolerations': 'list of Toleration | At most 5 items',
      'spec.password': 'object',
      'spec.password.key': 'string | Yes',
      'spec.password.name': 'string',
      'spec.password.optional': 'boolean',
      'spec.users': 'list of object | Yes',
      'spec.users[*].name': 'string | Yes | Matches ^a|b$',
      'spec.users[*].role': 'string or null | Yes | One of "read", "write"',
      'spec.settings': 'map of string',
      'spec.settings[*]': 'string | At most 9 characters',
      'spec.target': 'object | Yes | Has type and bucket, type (Exactly "s3"); or: Has type, type (Exactly "none")',
      'spec.target.type': 'string | Yes | One of "s3", "none"',
      'spec.target.bucket': 'string',
      'spec.count': 'integer | Yes',
      'status.primary': 'string',
      'status.conditions': expect.stringContaining('list of object'),
    });
    expect(page).toContain('v1.34/#podtemplatespec-v1-core)');
    expect(page).toContain('- Rule `has(self.spec)`');
  });

  it('keeps text as text', () => {
    const pieces = [
      '<b>',
      '<!--',
      '[a](b)',
      '![',
      '**',
      '_',
      '`',
      '|',
      '\\',
      '&amp;',
      '&#1;',
      '#',
      '- ',
      '1. ',
      '~~',
      '{{',
      '{%',
      '$',
      'a',
      ' ',
      '\n',
      'https://a.b/',
      'www.a.b/',
    ];
    const texts = fc
      .string({ unit: fc.constantFrom(...pieces), minLength: 1 })
      .map((inner) => inner.replaceAll(/ *\n */g, '\n').trim());
    fc.assert(
      fc.property(texts.filter(Boolean), (plain) => {
        const markdown = table(['a', 'b', 'c'], [[text(plain), code(plain), 'end']]);
        expect(rowsOf(markdown)[1]).toEqual([plain, plain, 'end']);
        expect(markdown).not.toMatch(/\{[{%]/);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  it('keeps it so in every place of the page', () => {
    const odd = '<img src=x> | *a*\n# b\u001b';
    const { crd } = defineResource({
      apiVersion: 'example.com/v1',
      kind: 'Odd',
      spec: z.object({ a: z.string(), [odd]: z.enum([odd]).default(odd).meta({ title: odd, description: odd }) }),
      columns: [{ name: 'A <img>', jsonPath: '.spec.a', description: odd }],
      rules: [{ rule: `'<img>|' != ''`, message: '<img>' }],
    });
    const page = referenceText([crd]);
    expect(marked.parse(page)).not.toMatch(/<img|<em>|<h1>b/);
    expect(page).not.toContain('\u001b');
    expect(rowsOf(page).flat()).toContain('<img src=x> | *a*\n# b\\u001b');
  });
});
