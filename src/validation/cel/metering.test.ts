import { expect, test } from 'vitest';
import { Meter } from '../meter.ts';
import { createMatcher } from '../patterns.ts';
import { createCelCompiler } from './compile.ts';

const plain = createCelCompiler(createMatcher());
const metered = createCelCompiler(createMatcher(), new Meter());
const self = new Map(Object.entries({ text: 'a-b', list: [3n, 1n, 2n], none: [], map: new Map([['k', 1.5]]) }));

test.each([
  '(1 + 2) * 3 - -4 % (5 - 2)',
  '[-9223372036854775807, 1u, 0x1F, 1.5e3, null, b"a", r"\\d", """a"b""", (("c"))]',
  '!(true || false) || !!false ? "a" : true ? "b" : "c"',
  'self.missing || true // a comment',
  '{"a": [1, 2]}["a"][1] in self.list',
  'has(self.map.k) && !has(self.missing)',
  '[self.?missing.orValue(1), self.map[?"k"].value(), optional.of(1).hasValue(), optional.none().or(self.?text).value()]',
  'self.list.filter(a, a > 1).map(a, a * 2) + self.list.map(a, a < 3, -a)',
  '[self.map.all(k, self.map[k] > 1), self.list.exists(a, a == 2), self.list.exists_one(a, a > 1), self.none.all(a, false)]',
  'cel.bind(a, self.text + "c", a + a)',
  '[size(self.text), self.list.size(), size({"a": 1}), size(b"ab")]',
  'self.text.split("-").join("+").replace("a", "x").upperAscii() + self.none.join()',
  '[self.text.matches("^a"), self.text.find("[b-z]"), self.text.findAll("\\\\w")]',
  '[sets.contains(self.list, [1]), self.list.sort(), self.list.sum(), [[1], [1]].distinct()]',
  '[quantity("1Gi").isGreaterThan(quantity("1G")), cidr("10.0.0.0/8").containsIP(ip("10.1.1.1")), url("https://a/b").getHost()]',
  '[duration("1h") > duration("1m"), (timestamp(0) + duration("1h")).getHours("UTC"), int("1"), type(self.text) == string]',
  '"%s has %d".format([self.text, 1])',
])('metering does not change the value of %s', (source) => {
  expect(metered(source).run({ self })).toEqual(plain(source).run({ self }));
});
