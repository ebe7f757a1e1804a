// Each template with what Go 1.26 and Sprig 3.3 make of it. table.test.ts checks that against Go, if it is there.

export const DATA = {
  s: 'héllo',
  n: 3,
  big: 1000000,
  v: 'v1.30.2',
  null: null,
  l: ['x', 'y'],
  m: { b: { c: true }, a: 'z' },
  mixed: [1.5, null, '', {}],
};
const NO_PARSE = { failed: 'parse' };
const NO_RENDER = { failed: 'render' };

export const TABLE = [
  // Fields
  ['{{ .s }} {{ .m.b.c }} {{ $.n }} {{ (.m).a }}', 'héllo true 3 z'],
  [
    '{{ .missing }} {{ .missing.deeper }} {{ .null }} {{ .constructor }} {{ .m.__proto__ }}',
    '<no value> <no value> <no value> <no value> <no value>',
  ],
  ['{{ if .missing }}a{{ else }}b{{ end }} {{ ne .missing "" }}', 'b true'],
  ['{{ .null.a }}', NO_RENDER],
  ['{{ .s.a }}', NO_RENDER],
  ['{{ upper .missing }}', NO_RENDER],
  [
    '{{ .l }} {{ .m }} {{ .mixed }} {{ .big }} {{ 0.00001 }} {{ 123456.0 }}',
    '[x y] map[a:z b:map[c:true]] [1.5 <nil>  map[]] 1e+06 1e-05 123456',
  ],
  ['{{ index .m "b" "c" }} {{ index .l 1 }} {{ index .s 0 }} {{ index .m "none" }}', 'true y 104 <no value>'],
  ['{{ index .l 2 }}', NO_RENDER],
  ['{{ index .l .n }}', NO_RENDER],
  // Syntax
  ['a {{- 1 -}} b {{-3}} {{/* c */}} {{- /* }} */ -}} d', 'a1b -3 d'],
  [
    '{{ "\\u00e9\\x41\\101\\n" }}{{ `a\\n` }} {{ \'a\' }} {{ 0x1F }} {{ 010 }} {{ 1_000 }} {{ 1e3 }} {{ .5 }}',
    'éAA\na\\n 97 31 8 1000 1000 0.5',
  ],
  ['{{ .a-b }}', NO_PARSE],
  ['{{ 08 }}', NO_PARSE],
  ['{{ if .s }}', NO_PARSE],
  ['{{ end }}', NO_PARSE],
  ['{{ break }}', NO_PARSE],
  ['{{ $x }}', NO_PARSE],
  ['{{ (1 }}', NO_PARSE],
  ['{{ 1 | 2 }}', NO_PARSE],
  ['{{ "a }}', NO_PARSE],
  ['{{ toYaml . }}', NO_PARSE],
  ['{{ nil }}', NO_RENDER],
  ['{{ .s 1 }}', NO_RENDER],
  // Control
  ['{{ if eq .s "a" }}1{{ else if eq .s "b" "héllo" }}2{{ else }}3{{ end }}', '2'],
  ['{{ with .missing }}1{{ else with $b := .m.b }}{{ .c }}{{ $b }}{{ end }}', 'truemap[c:true]'],
  [
    '{{ range $k, $v := .m }}{{ $k }}={{ $v }};{{ end }}{{ range $i, $v := .l }}{{ $i }}{{ . }}{{ end }}',
    'a=z;b=map[c:true];0x1y',
  ],
  ['{{ range 5 }}{{ if eq . 1 }}{{ continue }}{{ end }}{{ if eq . 3 }}{{ break }}{{ end }}{{ . }}{{ end }}', '02'],
  ['{{ range .missing }}a{{ else }}none{{ end }}', 'none'],
  ['{{ range .n }}{{ end }}', NO_RENDER],
  ['{{ $x := 1 }}{{ range .l }}{{ $x = . }}{{ end }}{{ if true }}{{ $x := 2 }}{{ end }}{{ $x }}', 'y'],
  [
    '{{ define "down" }}{{ if . }}{{ . }}{{ template "down" (sub . 1) }}{{ end }}{{ end }}{{ template "down" 3 }}',
    '321',
  ],
  ['{{ block "b" .m }}{{ $.a }}{{ end }}', 'z'],
  ['{{ define "a" }}1{{ end }}{{ define "a" }}2{{ end }}', NO_PARSE],
  ['{{ template "none" }}', NO_RENDER],
  ['{{ and 1 0 (fail "x") }} {{ or "" .s (fail "x") }} {{ not .l }}', '0 héllo false'],
  // Comparisons
  ['{{ eq .n 3 }}', NO_RENDER],
  [
    '{{ eq .n 3.0 }} {{ eq (int .n) 3 }} {{ lt "a" "b" }} {{ le 2 2 }} {{ gt 2.5 .n }} {{ ge (len .s) 6 }} {{ eq .null nil }}',
    'true true true true false true true',
  ],
  ['{{ eq .l .l }}', NO_RENDER],
  ['{{ lt .missing 1 }}', NO_RENDER],
  // Printing
  [
    '{{ printf "%q %s %5.2s|%-7s|%x %+q %#q" .s .s .s .s .s .s .s }}',
    '"héllo" héllo    hé|héllo  |68c3a96c6c6f "h\\u00e9llo" `héllo`',
  ],
  [
    '{{ printf "%d %03d %+d %#x %o %b %c %U %q %*d" 1 -2 3 255 8 5 233 233 233 3 1 }}',
    "1 -02 +3 0xff 10 101 é U+00E9 'é'   1",
  ],
  [
    '{{ printf "%v %.2f %.0f %.0f %e %g %08.3f %.3g %.1f" .n 0.125 0.5 1.5 .big .big -1.5 1234.5 1e22 }}',
    '3 0.12 0 2 1.000000e+06 1e+06 -001.500 1.23e+03 10000000000000000000000.0',
  ],
  [
    '{{ printf "%d %s %t %T %%" .n .missing true .m }} {{ printf "%d" }} {{ printf "a" 1 }} {{ printf "%[2]s%[1]s" "a" "b" }}',
    '%!d(float64=3) %!s(<nil>) true map[string]interface {} % %!d(MISSING) a%!(EXTRA int=1) ba',
  ],
  [
    '{{ printf "%q %#v" .l .mixed }}',
    '["x" "y"] []interface {}{1.5, interface {}(nil), "", map[string]interface {}{}}',
  ],
  ['{{ print 1 2 "a" 3 nil }}{{ println "a" 1 }}', '1 2a3 <nil>a 1\n'],
  [
    '{{ html "<a&\'>" }} {{ js "<\'é\\n" }} {{ urlquery "a b/é" }}',
    "&lt;a&amp;&#39;&gt; \\u003C\\'é\\u000A a+b%2F%C3%A9",
  ],
  // Strings
  ['{{ trunc 2 "日本" }}', '\ufffd\ufffd'],
  [
    '{{ .v | replace "." "-" | upper }} {{ lower "ÀB" }} {{ upper "ß" }} {{ title "a b-c_d" }} {{ replace "" "-" "aé" }}',
    'V1-30-2 àb ß A B-C_d -a-é-',
  ],
  [
    '{{ trunc 3 .s }} {{ trunc -3 .s }} {{ trunc 9 .s }} {{ substr 1 3 .s }} {{ abbrev 5 "abcdefg" }}',
    'hé llo héllo é ab...',
  ],
  [
    '{{ trim " a\\n" }} {{ trimAll "é-" "é-a-é" }} {{ trimPrefix "v" .v }} {{ trimSuffix ".2" .v }} {{ nospace "a b" }}',
    'a a 1.30.2 v1.30 ab',
  ],
  [
    '{{ contains "ll" .s }} {{ hasPrefix "h" .s }} {{ hasSuffix "h" .s }} {{ repeat 2 "ab" }} {{ plural "a" "b" 2 }}',
    'true true false abab b',
  ],
  ['{{ repeat .n "a" }}', NO_RENDER],
  ['{{ repeat (add 1 1) "a" }}', NO_RENDER],
  [
    '{{ quote .s .missing 1 }} {{ squote .n }} {{ cat "a" nil 1 }} {{ toString .l }}{{ nindent 2 "a\\nb" }}{{ indent 1 "c" }}',
    '"héllo" "1" \'3\' a 1 [x y]\n  a\n  b c',
  ],
  [
    '{{ splitList "," "a,,b," | toJson }} {{ (split "." .v)._1 }} {{ splitn "." 2 .v }} {{ join "+" .mixed }}',
    '["a","","b",""] 30 map[_0:v1 _1:30.2] 1.5++map[]',
  ],
  [
    '{{ base "a/b.c/" }} {{ dir "/a/b" }} {{ ext "a/b.c" }} {{ clean "a//b/../c/" }} {{ isAbs "a" }}',
    'b.c /a .c a/c false',
  ],
  [
    '{{ b64enc .s }} {{ b64enc .s | b64dec }} {{ sha1sum .s }} {{ sha256sum .s | trunc 8 }} {{ sha512sum .s | trunc 8 }}',
    'aMOpbGxv héllo 35b5ea45c5e41f78b46a937cc74d41dfea920890 3c48591d a67e8310',
  ],
  // Defaults and types
  [
    '{{ .missing | default "a" }} {{ default 1 0 }} {{ coalesce .missing "" .s }} {{ empty .m }} {{ ternary 1 2 false }} {{ all 1 0 }} {{ any 1 0 }}',
    'a 1 héllo false 2 false true',
  ],
  [
    '{{ typeOf .n }} {{ kindOf .l }} {{ kindIs "map" .m }} {{ typeIs "int64" (add 1) }} {{ deepEqual .l (list "x" "y") }}',
    'float64 slice true true true',
  ],
  // Lists
  [
    '{{ append .l 1 }} {{ prepend .l 1 }} {{ first .l }} {{ last .l }} {{ rest .l }} {{ initial .l }} {{ mustReverse .l }}',
    '[x y 1] [1 x y] x y [y] [x] [y x]',
  ],
  [
    '{{ compact .mixed }} {{ uniq (list 1 1.0 1) }} {{ without .l "x" }} {{ has "y" .l }} {{ concat .l .l | chunk 3 }} {{ slice .l 1 }}',
    '[1.5] [1 1] [y] true [[x y x] [y]] [y]',
  ],
  [
    '{{ sortAlpha (list "b" 10 9) }} {{ toStrings .mixed }} {{ until 3 }} {{ untilStep 5 0 -2 }} {{ seq 2 2 6 }} {{ rest list | toJson }}',
    '[10 9 b] [1.5  map[]] [0 1 2] [5 3 1] 2 4 6 null',
  ],
  // Dicts
  [
    '{{ $d := dict "a" 1 "b" }}{{ $_ := set $d "c" 2 }}{{ unset $d "a" }} {{ get $d "c" }} {{ hasKey $d "a" }} {{ keys $d | sortAlpha }}',
    'map[b: c:2] 2 false [b c]',
  ],
  [
    '{{ pick .m "a" }} {{ omit .m "a" }} {{ pluck "a" .m .m }} {{ values .m.b }} {{ dig "b" "c" 0 .m }} {{ dig "z" "c" 0 .m }}',
    'map[a:z] map[b:map[c:true]] [z z] [true] true 0',
  ],
  [
    '{{ merge (dict "a" 0 "b" (dict "c" 1 "d" 2)) .m }} {{ mergeOverwrite (deepCopy .m) (dict "b" (dict "c" false "e" 1)) }} {{ .m }}',
    'map[a:z b:map[c:1 d:2]] map[a:z b:map[c:false e:1]] map[a:z b:map[c:true]]',
  ],
  // Numbers
  [
    '{{ add .n "4" 1.9 }} {{ sub 1 2 }} {{ mul 4611686018427387904 2 }} {{ div -7 2 }} {{ mod -7 2 }} {{ max 1 .n }} {{ min 1 .n }} {{ add1 1 }}',
    '8 -1 -9223372036854775808 -3 -1 3 1 2',
  ],
  ['{{ div 1 0 }}', NO_RENDER],
  [
    '{{ int "010" }} {{ int "x" }} {{ int64 .big }} {{ atoi "010" }} {{ float64 "1.5" }} {{ toDecimal "644" }}',
    '8 0 1000000 10 1.5 420',
  ],
  [
    '{{ addf 0.1 0.2 }} {{ subf 1 0.9 }} {{ mulf 1.1 3 }} {{ divf 2 3 }} {{ maxf 1 1.5 }} {{ ceil 1.2 }} {{ floor -1.2 }} {{ round 1.256 2 }}',
    '0.3 0.1 3.3 0.6666666666666667 1.5 2 -2 1.26',
  ],
  // JSON
  [
    '{{ toJson .m }} {{ toJson "<é\\u2028>" }} {{ toRawJson "<>" }} {{ toJson .big }} {{ toJson .missing }}',
    '{"a":"z","b":{"c":true}} "\\u003cé\\u2028\\u003e" "<>" 1000000 null',
  ],
  ['{{ toPrettyJson (dict "l" .l "e" list) }}', '{\n  "e": [],\n  "l": [\n    "x",\n    "y"\n  ]\n}'],
  ['{{ (fromJson `{"a":[1,null]}`).a }} {{ fromJson "{" }}', '[1 <nil>] <no value>'],
  ['{{ mustFromJson "{" }}', NO_RENDER],
  // Regular expressions
  [
    '{{ regexReplaceAll "(?m)^(.)(?P<r>.*)$" "ab\\néd" "${r}$1 $1x$$" }} {{ regexReplaceAllLiteral "a*" "baé" "$1" }}',
    'ba $\ndé $ $1b$1é$1',
  ],
  [
    '{{ regexMatch "^v1" .v }} {{ regexMatch "(" "" }} {{ regexFind "\\\\d\\\\d" .v }} {{ regexFindAll "\\\\d+" .v 2 }} {{ regexSplit "\\\\." .v -1 }} {{ regexQuoteMeta .v }}',
    'true false 30 [1 30] [v1 30 2] v1\\.30\\.2',
  ],
  ['{{ regexFind "(?=a)" "a" }}', NO_RENDER],
  // Versions
  [
    '{{ semverCompare "< v1.25-0" "v1.24.0-rc.1" }} {{ semverCompare "< v1.25" "v1.24.0-rc.1" }} {{ semverCompare "^1.29" .v }} {{ semverCompare "~1.29" .v }}',
    'true false true false',
  ],
  [
    '{{ semverCompare "1.30.x" .v }} {{ semverCompare "> 1.30" .v }} {{ semverCompare "!=1.30.1, <=1.30" .v }} {{ semverCompare "1.1 - 1.2 || >=2" .v }}',
    'true false true false',
  ],
  [
    '{{ $v := semver "v1.30.2-rc.10+b" }}{{ $v }} {{ $v.Minor }} {{ $v.Prerelease }} {{ ge $v.Minor 30 }} {{ semver "1.30.2-rc.9" | $v.Compare }}',
    '1.30.2-rc.10+b 30 rc.10 true 1',
  ],
  ['{{ semverCompare "newest" .v }}', NO_RENDER],
  ['{{ semver "1.2.3.4" }}', NO_RENDER],
];
