import { describe, expect, test } from 'vitest';
import { lacksControlPlane } from '../support/assets.ts';
import { few, integer, keyed, list, object, ruled, short, text, widgets } from './widgets.ts';

/** For each field: its schema, the values that pass, and those that do not. */
async function expectVerdicts(cases, options) {
  const { verdict } = await widgets(
    object(Object.fromEntries(Object.entries(cases).map(([key, [schema]]) => [key, schema]))),
  );
  for (const [key, [, valid, invalid]] of Object.entries(cases)) {
    for (const value of valid)
      expect.soft(await verdict({ [key]: value }, options), `${key} ${JSON.stringify(value)}`).toBe(201);
    for (const value of invalid)
      expect.soft(await verdict({ [key]: value }, options), `${key} ${JSON.stringify(value)}`).toBe(422);
  }
}

describe.skipIf(lacksControlPlane())('both servers', () => {
  test('enforce each kind of schema constraint in the same words', async () => {
    const format = (name, valid, invalid) => [{ ...text, format: name }, valid, invalid];
    await expectVerdicts({
      text: [text, ['', null], [1, true, {}, []]],
      integer: [integer, [1, -1], ['1']],
      number: [{ type: 'number', minimum: 0.5, maximum: 2, exclusiveMaximum: true }, [0.5, 1], [0.25, 2, 'x']],
      bounded: [{ ...integer, minimum: 0, exclusiveMinimum: true, maximum: 6, multipleOf: 3 }, [3, 6], [0, 4, 9]],
      flag: [{ type: 'boolean' }, [false], ['true']],
      choice: [{ ...text, enum: ['a', 'b'] }, ['a'], ['c']],
      sized: [{ ...text, minLength: 2, maxLength: 3 }, ['ab', '😀😀😀'], ['a', 'abcd']],
      pattern: [{ ...text, pattern: '(?i)^[[:alpha:]]+\\z' }, ['aB'], ['a1', 'a\n']],
      items: [list(integer, { minItems: 1, maxItems: 2 }), [[1]], [[], [1, 2, 3], ['a'], [null], {}]],
      set: [list(text, { 'x-kubernetes-list-type': 'set' }), [['a', 'b']], [['a', 'b', 'a', 'a']]],
      keyed: [keyed(object({ name: text })), [[{ name: 'a' }]], [[{ name: 'a' }, { name: 'a' }], [{}]]],
      map: [
        { type: 'object', additionalProperties: integer, minProperties: 1, maxProperties: 2 },
        [{ a: 1 }],
        [{}, { a: 'x' }, { a: 1, b: 1, c: 1 }],
      ],
      needs: [object({ a: text }, { required: ['a'] }), [{ a: '' }], [{}, { a: null }]],
      either: [{ 'x-kubernetes-int-or-string': true }, [1, '1%'], [true, {}]],
      oneOf: [
        object({ a: text, b: text }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
        [{ a: '' }],
        [{}, { a: '', b: '' }],
      ],
      anyOf: [{ ...text, anyOf: [{ pattern: '^a' }, { pattern: 'b$' }] }, ['a', 'b'], ['c']],
      allOf: [{ ...text, allOf: [{ pattern: '^a' }, { pattern: 'b$' }] }, ['ab'], ['a', 'c']],
      not: [{ ...text, not: { enum: ['a'] } }, ['b'], ['a']],
      time: format(
        'date-time',
        ['2019-01-01T00:00:00Z', '2019-01-01T00:00:00.5+01:00'],
        ['2019-01-01', '2019-02-30T00:00:00Z'],
      ),
      date: format('date', ['2019-01-01'], ['2019-13-01']),
      bytes: format('byte', ['YQ=='], ['YQ', '']),
      uuid: format('uuid', ['123e4567-e89b-12d3-a456-426614174000'], ['123']),
      ipv4: format('ipv4', ['10.0.0.1'], ['10.0.0.256', '::1']),
      ipv6: format('ipv6', ['::1'], ['10.0.0.1']),
      cidr: format('cidr', ['10.0.0.0/8'], ['10.0.0.0/33', '10.0.0.0']),
      hostname: format('hostname', ['a.example.com', 'a'], ['-a', 'a b']),
      email: format('email', ['a@example.com'], ['a']),
      uri: format('uri', ['https://example.com', '/a'], ['a']),
      mac: format('mac', ['00:11:22:33:44:55'], ['00:11']),
      duration: format('duration', ['1h30m', '2 days'], ['soon']),
      password: format('password', ['anything'], []),
    });
  });

  test('refuse fractions for integers, and embedded objects without a kind', async () => {
    const inner = {
      type: 'object',
      'x-kubernetes-embedded-resource': true,
      'x-kubernetes-preserve-unknown-fields': true,
    };
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a', colour: 'red' }, spec: { a: 1 } };
    await expectVerdicts(
      {
        whole: [integer, [], [1.5]],
        small: [{ ...integer, format: 'int32' }, [2 ** 31], []],
        inner: [inner, [pod], [{ apiVersion: 'v1' }]],
      },
      { view: (body) => body.spec ?? body.reason },
    );
  });

  test('prune and default alike', async () => {
    const free = { 'x-kubernetes-preserve-unknown-fields': true };
    const { both, path, widget } = await widgets(
      object({
        mode: { ...text, default: 'fast' },
        maybe: { ...text, nullable: true, default: 'x' },
        deep: object({ size: { ...integer, default: 1 } }, { default: {} }),
        items: list(object({ port: { ...integer, default: 80 } })),
        byName: { type: 'object', additionalProperties: object({ on: { type: 'boolean', default: true } }) },
        open: object({ closed: object({ a: text }) }, free),
        anything: free,
        opaque: { type: 'object' },
      }),
    );
    expect((await both.post(path, widget({}))).body.spec).toEqual({ mode: 'fast', maybe: 'x', deep: { size: 1 } });
    await both.post(
      path,
      widget({ mode: null, maybe: null, items: [{ x: 1 }], byName: { a: { x: 1 }, b: null }, opaque: { x: 1 } }, 'b'),
    );
    await both.post(path, {
      ...widget({ open: { x: { y: null }, closed: { a: '', x: 1 } }, anything: [{ a: null }] }, 'c'),
      status: { a: 1 },
      surplus: 1,
    });
    await both.apply('m', `${path}/d`, widget({ mode: null, open: { x: [1] }, anything: 1 }, 'd'));
    await both.apply('m', `${path}/d`, widget({ items: null }, 'd'));
    await both.apply('m', `${path}/d`, widget({ opaque: { x: 1 } }, 'd'), { warnings: false });
  });

  test("evaluate CEL rules with Kubernetes' libraries", async () => {
    const holds = (schema, rule, valid, invalid) => [ruled(schema, rule), [valid], [invalid]];
    await expectVerdicts({
      ints: holds(
        object({ min: integer, max: integer }),
        'self.min <= self.max && self.max % 2 == 0',
        { min: 1, max: 2 },
        { min: 3, max: 2 },
      ),
      doubles: holds({ type: 'number' }, 'self * 2.0 < 5.0 && self > 0', 2, 2.5),
      absent: holds(object({ a: integer }), 'self.a > 0', { a: 1 }, {}),
      escaped: holds(
        object({ 'a-b': integer, namespace: short }),
        'self.a__dash__b == 1 && has(self.__namespace__)',
        { 'a-b': 1, namespace: '' },
        { 'a-b': 1 },
      ),
      optional: holds(object({ a: short }), "self.?a.orValue('x') == 'x'", {}, { a: 'y' }),
      map: holds(
        { type: 'object', additionalProperties: short, maxProperties: 5 },
        "self.all(k, self[k] != '') && !('x' in self)",
        { constructor: 'a' },
        { x: 'a' },
      ),
      unique: holds(
        few(object({ name: short })),
        'self.all(x, self.exists_one(y, x.name == y.name))',
        [{ name: 'a' }],
        [{ name: 'a' }, { name: 'a' }],
      ),
      either: holds(
        { 'x-kubernetes-int-or-string': true },
        "type(self) == int ? self < 5 : self.endsWith('%')",
        '5%',
        5,
      ),
      lists: holds(
        few(integer),
        'self.isSorted() && self.sum() == 6 && self.min() == 1 && self.max() == 3 && self.indexOf(2) == 1',
        [1, 2, 3],
        [3, 2, 1],
      ),
      sets: holds(
        few(short),
        "sets.contains(['a', 'b'], self) && sets.intersects(self, ['a']) && sets.equivalent(self, ['a'])",
        ['a', 'a'],
        ['b'],
      ),
      regex: holds(
        short,
        "self.matches('(?i)^a') && self.find('[0-9]+') == '12' && self.findAll('[0-9]').size() == 2",
        'A12',
        'b12',
      ),
      strings: holds(
        short,
        "self.replace('a', 'b') == 'b-b' && self.split('-').size() == 2 && self.charAt(0) == 'a' && self.upperAscii() == 'A-A'",
        'a-a',
        'b-a',
      ),
      url: holds(
        short,
        "isURL(self) && url(self).getScheme() == 'https' && url(self).getPort() == '443' && url(self).getHostname() == 'a.io'",
        'https://a.io:443/x',
        'a.io',
      ),
      ip: holds(
        short,
        "isIP(self) && ip(self).family() == 4 && cidr('10.0.0.0/8').containsIP(self)",
        '10.1.1.1',
        '11.1.1.1',
      ),
      cidr: holds(
        short,
        "isCIDR(self) && cidr('10.0.0.0/8').containsCIDR(self) && cidr(self).prefixLength() == 16",
        '10.1.0.0/16',
        '10.0.0.0/7',
      ),
      quantity: holds(
        short,
        "isQuantity(self) && quantity(self).isLessThan(quantity('1Gi')) && quantity(self).add(1).asInteger() == 1025",
        '1Ki',
        '2Gi',
      ),
      time: holds(
        { ...text, format: 'date-time' },
        "self < timestamp('2019-06-01T00:00:00Z')",
        '2019-01-01T00:00:00Z',
        '2019-07-01T00:00:00Z',
      ),
      duration: holds({ ...short, format: 'duration' }, "self <= duration('1h')", '30m', '2h'),
      message: holds(integer, { rule: 'self > 0', message: 'must be positive' }, 1, 0),
      computed: holds(integer, { rule: 'self > 0', messageExpression: "'%d is too small'.format([self])" }, 1, 0),
      reason: holds(
        object({ a: integer }),
        { rule: '!has(self.a)', reason: 'FieldValueForbidden', fieldPath: '.a' },
        {},
        { a: 1 },
      ),
      blocked: holds(object({ a: integer }, { required: ['a'] }), 'self.a > 0', { a: 1 }, {}),
    });
  });

  test('evaluate rules about transitions', async () => {
    const fixed = (schema) => ruled(schema, 'self == oldSelf');
    const { both, path, widget } = await widgets(
      object({
        id: fixed(short),
        set: fixed(few(short, { 'x-kubernetes-list-type': 'set' })),
        ports: keyed(object({ name: short, port: ruled(integer, 'self >= oldSelf') }), { maxItems: 5 }),
        born: ruled(integer, { rule: 'oldSelf.hasValue() || self == 0', optionalOldSelf: true }),
      }),
    );
    const change = async (spec) => (await both.patch('merge', `${path}/a`, { spec })).status;
    expect((await both.post(path, widget({ born: 1 }))).status).toBe(422);
    await both.post(path, widget({ id: 'a', set: ['a', 'b'], ports: [{ name: 'a', port: 2 }], born: 0 }));
    expect([
      await change({ id: 'b' }),
      await change({ set: ['a'] }),
      await change({
        ports: [
          { name: 'b', port: 9 },
          { name: 'a', port: 1 },
        ],
      }),
    ]).toEqual([422, 422, 422]);
    expect([
      await change({ set: ['b', 'a'] }),
      await change({ ports: [{ name: 'b', port: 0 }] }),
      await change({ born: 1, id: null }),
    ]).toEqual([200, 200, 200]);
  });
});
