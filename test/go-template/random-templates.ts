// Makes random templates and data. Most expressions have the type that their place needs, so that most templates render.

import { seeded } from '../support/seeded.ts';

const TEXTS = [
  '',
  'a',
  'b',
  'ab,c,,a',
  ' x y\n',
  'Hello wörld',
  '日本😀',
  '<a href="x">&\'',
  '\t\0\x7f\u2028',
  'a.b/../c//d.e/',
  '12',
  '-3.7',
  '010',
  '0x1f',
  '1e3',
  'ß\\`',
];
const FLOATS = [0, 1, 2, 3, -1, 0.1, 0.5, 2.5, -1.25, 0.125, 99.995, 1e6, 123456, 1234567, 1e-5, 0.0001, 2 ** 53, 1e15];
const KEYS = ['a', 'b', 'c', 'é', 'Z'];
const NUMBERS = ['0', '1', '2', '3', '5', '-1', '-2', '+4', '010', '0x10', '0b11', '1_0', "'\\n'"];
const PATTERNS = [
  'a',
  'a*',
  '',
  '(\\w)(\\w)?',
  '^.',
  '(?P<n>[a-c]+),',
  '\\s+|$',
  '\\b',
  '.',
  '(?i)H|ö',
  '(',
  '[^a]{1,2}',
];
const REPLACEMENTS = ['', '-', '$1', '${1}x$2', '$1x', '$$$', '$n$0', '${', '$01'];
const OPERATORS = ['', '=', '!=', '>', '<', '>=', '<= ', '=>', '=<', '~', '~>', '^', '> '];
/** `name:result:parameters`. The letters are those of `expression`; `*` repeats the one before it. */
const BUILT_IN = `and:A:AA* or:A:AA* not:B:A len:I:S len:I:L len:I:M index:A:MK index:A:LI index:A:SI index:A:MKK eq:B:SSS* eq:B:AA
  eq:B:FF ne:B:AA ne:B:II lt:B:SS le:B:II gt:B:FF ge:B:SS print:S:A* println:S:A* html:S:A* js:S:A* urlquery:S:A* printf:S:%A printf:S:%A*
  printf:S:%F printf:S:%I printf:S:%S`;
const SPRIG = `toString:S:A upper:S:S lower:S:S title:S:S trim:S:S trimAll:S:SS trimPrefix:S:SS trimSuffix:S:SS trunc:S:IS abbrev:S:IS
  substr:S:IIS repeat:S:IS contains:B:SS hasPrefix:B:SS hasSuffix:B:SS quote:S:A* squote:S:A* cat:S:A* indent:S:IS nindent:S:IS
  replace:S:SSS plural:S:SSI splitList:L:SS split:A:SS splitn:A:SIS base:S:S dir:S:S clean:S:S ext:S:S isAbs:B:S b64enc:S:S sha1sum:S:S
  sha256sum:S:S sha512sum:S:S default:A:AA empty:B:A coalesce:A:A* all:B:A* any:B:A* ternary:A:AAB typeOf:S:A kindOf:S:A kindIs:B:SA
  deepEqual:B:AA dict:M:KAKA dict:M:A* get:A:MK set:M:CKA unset:M:CK hasKey:B:MK pluck:L:KM* pick:M:MK* omit:M:MK* merge:M:CC* mergeOverwrite:M:CC*
  deepCopy:A:A dig:A:KAM dig:A:KKAM list:L:A* append:L:LA mustPush:L:LA prepend:L:LA first:A:L last:A:L rest:L:L initial:L:L reverse:L:L
  compact:L:L uniq:L:L without:L:LA* has:B:AL concat:L:L* chunk:L:IL toStrings:L:A join:S:SA sortAlpha:L:A until:L:I untilStep:L:III
  seq:S:I* int:A:A int64:A:A float64:F:A atoi:A:S toDecimal:A:A add:A:A* add1:A:A sub:A:FI div:A:FI mod:A:IF mul:A:FF* max:A:AA* min:A:AA*
  addf:F:F* add1f:F:A subf:F:FF* mulf:F:FF* divf:F:FF maxf:F:FA* minf:F:FA* ceil:F:A floor:F:F round:F:FI round:F:FIF toJson:S:A toPrettyJson:S:A
  toRawJson:S:A fromJson:A:J mustFromJson:A:J regexMatch:B:PS mustRegexMatch:B:PS regexFind:S:PS regexFindAll:L:PSI regexReplaceAll:S:PSR
  regexReplaceAllLiteral:S:PSR regexSplit:L:PSI regexQuoteMeta:S:S semverCompare:B:WV semverCompare:B:WV semverCompare:B:WV`;
const signatures = (text) => text.split(/\s+/).map((each) => each.split(':'));
const FUNCTIONS = { plain: signatures(`${BUILT_IN} slice:S:SI*`), sprig: signatures(`${BUILT_IN} ${SPRIG}`) };

export function randomCase(seed) {
  const random = seeded(seed);
  const chance = (share) => random() < share;
  const pick = (items) => items[Math.floor(random() * items.length)];
  const some = (most, make) => Array.from({ length: Math.floor(random() * (most + 1)) }, make);
  const sprig = chance(0.75);
  const functions = sprig ? FUNCTIONS.sprig : FUNCTIONS.plain;

  const float = () => (chance(0.8) ? pick(FLOATS) : (random() - 0.5) * 10 ** Math.floor(random() * 24 - 10));
  const text = () => pick(TEXTS) + (chance(0.2) ? pick(TEXTS) : '');
  const list = (depth) => some(3, () => value(depth - 1));
  const map = (depth) => Object.fromEntries(some(4, () => [pick(KEYS), value(depth - 1)]));
  const value = (depth) =>
    pick([text, text, float, () => chance(0.5), () => null, ...(depth > 0 ? [list, map] : [])])(depth);

  const version = (parts) =>
    pick(['', 'v']) +
    [pick(parts), ...some(2, () => pick(parts))].join('.') +
    pick(['', '', '', '-0', '-rc.1', '-rc.10', '-a', '+b']);
  const bound = () => pick(OPERATORS) + version([0, 0, 1, 1, 2, 'x', '*']);
  const constraint = () => bound() + (chance(0.3) ? pick([', ', ' ', ' || ', ',']) + bound() : '');
  const directive = () =>
    `%${some(2, () => pick('+-# 0')).join('')}${pick(['', '', '7', '12', '*'])}${pick(['', '', '.0', '.2', '.', '.20'])}` +
    `${pick(['', '', '', '', '[1]', '[2]'])}${pick('vvvssddqqxXoObcUeEfgGtT%z')}`;
  const quoted = (make) => () => JSON.stringify(make());
  const LEAVES = {
    S: () => pick([quoted(text), () => '$.s', () => '`a\\n`', () => '"\\u00e9\\x41\\101"'])(),
    I: () => pick(NUMBERS),
    F: () => (chance(0.6) ? pick(['$.f', '$.g']) : pick(['1.0', '2.5', '.5', '1e2', '-0.75'])),
    B: () => pick(['true', 'false', '$.yes']),
    L: () => pick(['$.l', '$.k']),
    M: () => pick(['$.m', '$.n']),
    C: () => `(deepCopy ${pick(['$.m', '$.n'])})`,
    K: quoted(() => pick(KEYS)),
    J: quoted(() => (chance(0.9) ? JSON.stringify(value(2)) : text())),
    P: quoted(() => pick(PATTERNS)),
    R: quoted(() => pick(REPLACEMENTS)),
    V: quoted(() => version([0, 1, 2])),
    W: quoted(() => (chance(0.1) ? `${version([0, 1])} - ${version([1, 2])}` : constraint())),
    '%': quoted(() => directive() + (chance(0.3) ? pick(['|', 'é']) + directive() : '')),
    A: () =>
      chance(0.6)
        ? LEAVES[pick('SIFBLM')]()
        : pick(['.', '.a', '$.m.a', '$.m.a.b', '$.missing', '$.missing.x', '$.null', '$x', '$y', 'nil']),
  };

  function expression(type, depth) {
    const fitting = functions.filter(([, result]) => type === 'A' || result === type);
    if (depth === 0 || fitting.length === 0 || chance(0.3)) return LEAVES[type]();
    const [name, , parameters] = pick(fitting);
    const types = parameters.match(/.\*?/g).flatMap(([each, many]) => (many ? some(3, () => each) : [each]));
    const args = types.map((each) => expression(chance(0.02) && 'SFBLM'.includes(each) ? 'A' : each, depth - 1));
    if (args.length > 0 && chance(0.3)) return `(${args.pop()} | ${[name, ...args].join(' ')})`;
    return `(${[name, ...args].join(' ')})${chance(0.02) ? '.a' : ''}`;
  }

  const tag = (inner) => `${pick(['{{', '{{ ', '{{- ', '{{\n'])}${inner}${pick(['}}', ' }}', ' -}}', '  -}}'])}`;
  function block(depth, isInRange) {
    const any = () => expression('A', 2);
    const inner = (inRange = isInRange) => block(depth - 1, inRange);
    const rest = (chained) =>
      (chained && chance(0.3) ? tag(`else ${chained} ${any()}`) + inner() : '') +
      (chance(0.5) ? tag('else') + inner() : '') +
      tag('end');
    const simple = [
      () => pick([' a ', '\n', 'é}', '-', '{{/* c */}}', '{{- /* }} */ -}}']),
      () => tag(any()),
      () => tag(any()),
      () => tag(`${pick(['$x', '$y'])} ${pick([':=', '='])} ${any()}`),
      () => tag(pick(['$x', '$y', '.'])),
      () => (isInRange ? tag(pick(['break', 'continue'])) : ''),
      () => tag(`template "t" ${pick(['', '.', '$.m'])}`),
    ];
    const controls = [
      () => tag(`if ${any()}`) + inner() + rest('if'),
      () => tag(`with ${pick(['', '$x := '])}${any()}`) + inner() + rest('with'),
      () =>
        tag(`range ${pick(['', '$x := ', '$x, $y := ', '$x = ', '$y, $x = '])}${expression(pick('LLMMI'), 1)}`) +
        inner(true) +
        rest(),
      () => tag(`block "${pick('uvwxyz')}" ${any()}`) + pick(['', ' ', '{{ $ }}']) + tag('end'),
    ];
    return some(3, () => pick(depth > 0 && chance(0.5) ? controls : simple)()).join('');
  }

  /** Drops or adds one character, to test what is refused. */
  function damaged(template) {
    const characters = Array.from(template);
    characters.splice(Math.floor(random() * characters.length), pick([0, 1]), pick(['', ...Array.from(' ()|.$"-,=')]));
    return characters.join('');
  }

  const body = chance(0.5) ? tag(expression('A', 3)) : block(2, false) + block(2, false);
  const template = `{{$x := 1}}{{$y := .m}}{{define "t"}}<{{.}}>{{end}}${chance(0.1) ? damaged(body) : body}`;
  const data = {
    s: text(),
    f: float(),
    g: float(),
    yes: true,
    null: null,
    a: value(1),
    l: list(2),
    k: list(1),
    m: map(2),
    n: map(2),
  };
  return { template, data, sprig, missingKey: chance(0.1) ? 'error' : undefined };
}
