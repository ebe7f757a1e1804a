// Templates that would loop, recurse or grow without end, each with the limit that stops it.

const STEPS = 'more than 100000 steps';
const SIZE = 'larger than 1 MiB';
const DEPTH = 'nested more than 100 deep';

const forever = (action, first = '') => `${first}{{ range 9999999999 }}{{ $_ := ${action} }}{{ end }}`;
const text = (unit, count) => `{{ $s := repeat ${count} "${unit}" }}`;
const CYCLE = '{{ $d := dict }}{{ $_ := set $d "d" $d }}';
/** A list of 2^60 items that takes no room, since its halves are the same list. */
const doubled = (name) => `{{ ${name} := list 1 }}{{ range 60 }}{{ ${name} = list ${name} ${name} }}{{ end }}`;

export const RUNAWAYS = [
  ['an empty loop', '{{ range 9999999999 }}{{ end }}', STEPS],
  ['recursion', '{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', DEPTH],
  [
    'recursion that forks',
    '{{ define "a" }}{{ if . }}{{ template "a" (sub . 1) }}{{ template "a" (sub . 1) }}{{ end }}{{ end }}{{ template "a" 40 }}',
    STEPS,
  ],
  ['output', `{{ range 9999 }}${'a'.repeat(1000)}{{ end }}`, SIZE],
  ['a string that doubles', '{{ $s := "a" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}', SIZE],
  ['a list that doubles', '{{ $l := list 1 }}{{ range 99 }}{{ $l = concat $l $l }}{{ end }}', STEPS],
  ['repeat', '{{ repeat 9999999999 "a" }}', SIZE],
  ['indent', `${text('\\n', 9999)}{{ indent 9999 $s }}`, SIZE],
  ['replace', `${text('a', 9999)}{{ replace "" $s $s }}`, SIZE],
  ['join', `${text('a', 9999)}{{ join $s (until 9999) }}`, SIZE],
  ['widths', `{{ printf "${'%999999[1]d'.repeat(9)}" 1 }}`, SIZE],
  ['until', '{{ until 9999999999 }}', STEPS],
  ['seq', '{{ seq 9999999999 }}', STEPS],
  ['uniq', '{{ uniq (until 9999) }}', STEPS],
  ...['print', 'toJson', 'deepCopy', 'merge $d'].map((name) => [
    `${name} of a cycle`,
    `${CYCLE}{{ ${name} $d }}`,
    DEPTH,
  ]),
  ...['print', 'toJson', 'deepCopy', 'deepEqual $b'].map((name) => [
    `${name} of shared lists`,
    `${doubled('$a')}${doubled('$b')}{{ ${name} $a }}`,
    STEPS,
  ]),
  ['deep JSON', '{{ fromJson (print (repeat 9999 "[") (repeat 9999 "]")) }}', DEPTH],
  ...[
    'quote',
    'upper',
    'title',
    'toJson',
    'js',
    'sha512sum',
    'b64enc',
    'fromJson',
    'clean',
    'int',
    'atoi',
    'splitList ""',
    'printf "%x"',
    'printf "%9s"',
    'trimAll "é"',
  ].map((name) => [`${name} of long text`, forever(`${name} $s`, text('é', 9999)), STEPS]),
  ['a slow search', forever('contains (print (trunc 9999 $s) "b" (trunc 9999 $s)) $s', text('a', 999999)), STEPS],
  ['long floats', forever('printf "%.999f" 5e-324'), STEPS],
  ['long decimals', forever(`mulf ${'1.234567e300 '.repeat(999)}`), STEPS],
  ['versions', forever('semverCompare ">=1.2.3-a" "1.2.3-b"'), STEPS],
  ['a large pattern', '{{ regexMatch (repeat 99 "a{1000}") "" }}', STEPS],
  ['a pattern of large classes', '{{ regexMatch (repeat 99 `(?i)[b-\\x{1e000}]`) "" }}', STEPS],
  ['many patterns', '{{ range 9999999999 }}{{ regexMatch (print `(?i)\\pL` .) "" }}{{ end }}', STEPS],
  ['a slow match', forever('regexFind "(a*){50}b" $s', text('a', 300)), STEPS],
  ['matches that each read to the end', `${text('a', 50000)}{{ regexReplaceAll "a*b|a" $s "" }}`, STEPS],
  ['many variables', `${'{{ $a := 1 }}'.repeat(3000)}${forever('$')}`, STEPS],
  ['parentheses', `{{ ${'('.repeat(5000)}1${')'.repeat(5000)} }}`, DEPTH],
  ['blocks', '{{ if 1 }}'.repeat(5000), DEPTH],
  ['a chain of else', `{{ if 1 }}${'{{ else if 1 }}'.repeat(4000)}{{ end }}`, DEPTH],
  ['a long name', `{{ $${'a'.repeat(600)} := 1 }}`, 'longer than 512 bytes'],
  ['a long name of a template', `{{ template "${'a'.repeat(600)}" }}`, 'longer than 512 bytes'],
  ['tokens', '{{ 1 }}'.repeat(10_001), 'more than 20000 tokens'],
  ['a long template', 'a'.repeat(2 ** 20 + 1), SIZE],
];
