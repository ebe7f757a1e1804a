import { expect, test } from 'vitest';
import { askOurs } from './oracle.ts';
import { RUNAWAYS } from './runaways.ts';

test.each(RUNAWAYS)('stops %s', (_, template, limit) => {
  expect(askOurs({ template, sprig: true }).message).toContain(limit);
});

test('the limits leave room for large honest templates', () => {
  const files = Array.from({ length: 500 }, (_, at) => ({
    path: `/etc/${at}`,
    content: 'a line of text\n'.repeat(10),
  }));
  const bundle = `${'A'.repeat(64)}\n`.repeat(1000);
  const template = `{{ range .files }}- path: {{ quote .path }}\n  content: |{{ nindent 4 .content }}\n{{ end }}
    {{ b64enc .bundle }} {{ regexReplaceAll "\\n" .bundle " " }}`;
  expect(askOurs({ template, data: { files, bundle }, sprig: true }).output?.length).toBeGreaterThan(250_000);
  expect(askOurs({ template: '{{ . }}', data: 'a'.repeat(2 ** 20) }).output).toHaveLength(2 ** 20);
  expect(askOurs({ template: `{{ len "${'a'.repeat(1_000_000)}" }}` }).output).toBe('1000000');
});
