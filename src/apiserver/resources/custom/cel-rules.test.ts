import { describe, expect, test } from 'vitest';
import { CRDS, embedded, widgetDefinition } from '../../../../test/support/embedded.ts';

function withRule(schema, rule) {
  const { call, warnings } = embedded();
  const defined = call(
    'POST',
    CRDS,
    widgetDefinition('example.com', { ...schema, 'x-kubernetes-validations': [{ rule }] }),
  );
  const create = (spec) =>
    call('POST', '/apis/example.com/v1/namespaces/default/widgets?dryRun=All', {
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      metadata: { name: 'a' },
      spec,
    });
  return { defined, create, warnings };
}

describe('a CEL rule', () => {
  test.each([
    [{ type: 'string' }, 'isSemver(self)', 'x'],
    [{ type: 'string' }, "strings.quote(self) == ''", 'x'],
    [{ type: 'string' }, 'url(self).getQuery().size() == 1', '/'],
    [{ type: 'string' }, 'ip.isCanonical(self)', 'x'],
    [{ type: 'string' }, 'ip(self).isGlobalUnicast()', '::1'],
    [{ type: 'array', items: { type: 'integer' } }, 'self.first().hasValue()', []],
    [{ type: 'array', items: { type: 'integer' } }, 'self.sortBy(x, -x) == self', [1, 2]],
    [{ type: 'string' }, '!format.dns1123Label().validate(self).hasValue()', 'X'],
    [{ type: 'object', additionalProperties: { type: 'string' } }, 'self.all(k, v, k == v)', { a: 'b' }],
    [{ type: 'array', items: { type: 'integer' } }, 'self.transformList(i, v, v).size() == 0', [1]],
  ])(
    'that cannot be evaluated is reported when it is defined, and on each write that meets it: %j, %s',
    (schema, rule, value) => {
      const { defined, create, warnings } = withRule(schema, rule);
      const notice = `the CEL rule \\"${rule}\\" cannot be evaluated`;
      for (const { status, headers } of [defined, create(value), create(value)])
        expect([status, headers.warning]).toEqual([201, expect.stringContaining(notice)]);
      expect(warnings).toEqual([expect.stringContaining(rule)]);
    },
  );

  test('that fails while it runs refuses the object', () => {
    expect(withRule({ type: 'integer' }, '1 / self == 1').create(0).body.message).toContain(
      'evaluating rule: 1 / self == 1',
    );
  });

  test('matches in linear time, and leaves alone the word in a string', () => {
    const { create } = withRule({ type: 'string' }, "self.matches('^(a+)+$') || self == '.matches('");
    expect([create('aa'), create('.matches('), create(`${'a'.repeat(100)}!`)].map(({ status }) => status)).toEqual([
      201, 201, 422,
    ]);
  });
});
