// Schemas with values on which checking would take far too long.

const TEXT = { type: 'string' };
const listOf = (items) => ({ type: 'array', items });
const ruled = (rule, schema) => ({ ...schema, 'x-kubernetes-validations': [{ rule }] });
const times = (length, make) => Array.from({ length }, (_, at) => make(at));
const nested = (depth, wrap, core) => times(depth, () => 0).reduce(wrap, core);
const WORDS = times(2000, (at) => `w${at}`);
const onWords = (rule) => [ruled(rule, listOf(TEXT)), WORDS];
const onText = (rule) => [ruled(rule, TEXT), 'a'.repeat(100_000)];
const doubling = (twice) => nested(40, (inner) => `cel.bind(a, ${twice}, ${inner})`, 'a == a');

export const COSTLY = [
  ['nested loops', ...onWords('self.all(a, self.all(b, self.all(c, true)))')],
  ['loops whose error is swallowed', ...onWords('self.all(a, self.all(b, self.all(c, true))) || true')],
  ['errors in a loop', ...onWords(`self.all(a, ${times(20, () => 'a.b').join(' || ')} || true)`)],
  ['cheap errors in nested loops', ...onWords('self.all(a, self.all(b, b.c))')],
  ['a string that doubles', ...onWords(`cel.bind(a, "a", ${doubling('a + a')})`)],
  ['lists that share their halves', ...onWords(`cel.bind(a, dyn(1), ${doubling('[a, a]')})`)],
  ['sets', ...onWords('sets.equivalent(self, self)')],
  ['distinct', ...onWords('self.map(a, [a]).distinct().size() > 0')],
  ['in', ...onWords('self.all(a, a in self)')],
  ['join', ...onWords('self.join(self.join()) != ""')],
  ['time zones', ...onWords('self.all(a, timestamp(0).getHours("CET") > 0)')],
  ['addresses', ...onWords('self.all(a, [1, 2, 3, 4, 5].all(b, cidr("::/0").containsIP("::1")))')],
  ['patterns from the value', ...onWords('self.all(a, a.matches(a))')],
  ['replace', ...onText('self.replace("", self) != ""')],
  ['lastIndexOf', ...onText('self.lastIndexOf(self.substring(50000) + "b") < 0')],
  ['findAll', ...onText('self.findAll("a*b|a").size() > 0')],
  ['a large pattern', { ...TEXT, pattern: 'a{1000}'.repeat(500) }, ''],
  ['a slow pattern', { ...TEXT, pattern: '(a*){500}b' }, 'a'.repeat(100_000)],
  ['branches', listOf({ ...TEXT, allOf: times(2000, () => ({ maxLength: 1 })) }), WORDS],
  ['an enum', listOf({ ...TEXT, enum: WORDS }), WORDS],
  ['required fields', listOf({ type: 'object', required: WORDS }), times(2000, () => ({}))],
  ['many rules', listOf({ ...TEXT, 'x-kubernetes-validations': times(2000, () => ({ rule: 'false' })) }), WORDS],
  [
    'rules to compile',
    { ...TEXT, 'x-kubernetes-validations': WORDS.map((word) => ({ rule: `self != "${word}"` })) },
    '',
  ],
  [
    'defaults within defaults',
    nested(9, (items) => ({ ...listOf(items), default: times(10, () => null) }), { ...TEXT, default: '' }),
    null,
  ],
  ['a deep schema', nested(5000, listOf, TEXT), []],
  ['a deep value', { 'x-kubernetes-preserve-unknown-fields': true }, nested(9000, (a) => ({ a }), 1)],
];
