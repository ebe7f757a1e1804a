import { inspect } from 'node:util';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { messageOf } from './errors.ts';
import { secretTexts, withoutSecrets, withoutValues } from './redaction.ts';

const scrub = (text, value, names = [], key = 'password') =>
  withoutSecrets(text, secretTexts({ data: { [key]: Buffer.from(value).toString('base64') } }), (n) =>
    names.includes(n),
  );
const encoded = (value, encoding) => Buffer.from(value).toString(encoding);

describe("A Secret's value is blotted out", () => {
  it.each([
    ['as it is', (v) => v],
    ['by encodeURIComponent', encodeURIComponent],
    ['by encodeURI', encodeURI],
    ['with lower-case escapes', (v) => encodeURIComponent(v).replaceAll(/%../g, (escape) => escape.toLowerCase())],
    ['twice', (v) => encodeURIComponent(encodeURIComponent(v))],
    ['in a form', (v) => new URLSearchParams({ v }).toString().slice(2)],
    ['in JSON', (v) => JSON.stringify(v).slice(1, -1)],
    ["in Go's JSON", (v) => JSON.stringify(v).slice(1, -1).replaceAll('&', '\\u0026')],
    ['in JSON in a URL', (v) => encodeURIComponent(JSON.stringify(v).slice(1, -1))],
    ['by inspect', (v) => inspect(v).slice(1, -1)],
    ['in HTML', (v) => v.replaceAll('&', '&amp;').replaceAll('"', '&#34;').replaceAll("'", '&#x27;')],
    ['in base64url', (v) => encoded(v, 'base64url')],
    ['in basic authentication', (v) => encoded(`user:${v}`, 'base64')],
    ['in base64 in a URL', (v) => encodeURIComponent(encoded(`me:${v}:x`, 'base64'))],
    ['in hex', (v) => encoded(v, 'hex').toUpperCase()],
    ['as a Buffer', (v) => inspect(Buffer.from(v)).slice(8, -1)],
  ])('when it is written %s', (_, encode) => {
    const unit = fc.constantFrom(...'aZ7 /+%&"\'\\@:?é€'.split(''), '😀');
    const values = fc.string({ unit, minLength: 5, maxLength: 10 }).map((middle) => `P${middle}q`);
    fc.assert(
      fc.property(values, (value) => {
        expect(scrub(`50% of "a\\n" [${encode(value)}] &amp; on`, value)).toBe('50% of "a\\n" [[redacted]] &amp; on');
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  it.each([
    ['postgres://shop:Tr0ub4dor@db/shop', 'Tr0ub4dor'],
    ['{"auths":{"r":{"username":"shop","password":"Tr0ub 4dor"}}}', 'Tr0ub 4dor'],
    ['users:\n- user:\n    token: Tr0ub4dor\n', 'Tr0ub4dor'],
    ['[default]\naws_secret_access_key = Tr0ub4dor\n', 'Tr0ub4dor'],
    ['mysql://shop:p%40ssw0rd!x@db/shop', 'p@ssw0rd!x'],
    ['https://db/?password=p%40ss+w0rd', 'p@ss w0rd'],
    ['https://ghp_0123456789abcdef@git/shop', 'ghp_0123456789abcdef'],
    ['{"password":"Tr0ub\\u0026\\"4dor"}', 'Tr0ub&"4dor'],
    [`{"auths":{"r":{"auth":"${btoa('admin:Tr0ub4dor')}"}}}`, 'admin:Tr0ub4dor'],
    [`{"auths":{"r":{"auth":"${btoa('admin:Tr0ub4dor')}"}}}`, 'Tr0ub4dor'],
    ['Bearer sk_live_abcdef', 'sk_live_abcdef'],
    ['headers:\n  Authorization: token sk_live_abcdef\n', 'sk_live_abcdef'],
    [`Basic ${btoa('admin:Tr0ub4dor')}`, 'Tr0ub4dor'],
    [`-----BEGIN KEY-----\n${'Ab1/'.repeat(16)}\n-----END KEY-----`, 'Ab1/'.repeat(16)],
  ])('when only its credential is shown (%#)', (value, part) => {
    expect(scrub(`shop refuses ${part}.`, value)).toBe('shop refuses [redacted].');
  });

  it('wherever a long message is cut', () => {
    const value = 'correct horse battery staple';
    for (let length = 2360; length < 2400; length++)
      expect(scrub(messageOf(new Error(`${'x'.repeat(length)} ${value} and more text`)), value)).not.toContain('cor');
  });
});

describe('The name of an object', () => {
  it.each([
    ['postgres', 'StatefulSet postgres-main is not ready', []],
    ['postgres', 'Database shop/main-postgres.', []],
    ['postgres', 'StatefulSet default/postgres does not exist', []],
    ['postgres', 'Pod postgres/main-0', []],
    ['postgres', 'waiting for postgres-main, at postgres-main.shop.svc', ['postgres-main']],
    ['shop2024', 'Database shop2024', ['shop2024']],
    ['postgres', 'statefulsets.apps "postgres-main" is forbidden', []],
    ['postgres', 'services "postgres" not found', []],
    ['postgres', 'statefulset/postgres-main', []],
    ['postgres', 'statefulset.apps/postgres', []],
    ['postgres', 'Pods postgres-0, postgres-1 and postgres-2', []],
  ])('stays whole beside the value %s: %s', (value, text, names) => {
    expect(scrub(text, value, names)).toBe(text);
  });

  it.each(['waiting for postgres-main', 'main-postgres:5432', 'at postgres.shop.svc.'])(
    "stays whole beside a user's name, and not beside a password: %s",
    (text) => {
      expect(scrub(text, 'postgres', [], 'user')).toBe(text);
      expect(scrub(text, 'postgres', [], 'DB_PASS')).toBe(text.replace('postgres', '[redacted]'));
      expect(scrub(text, 'mysql://u:postgres@db', [], 'url')).toBe(text.replace('postgres', '[redacted]'));
    },
  );

  it.each([
    ['postgres', 'it is postgres.'],
    ['postgres', 'mysql -ppostgres'],
    ['k3j4h5g6', 'waiting for k3j4h5g6-main'],
    ['xkqjzmwp', 'waiting for xkqjzmwp-main'],
    ['correcthorsebattery', 'waiting for correcthorsebattery-main'],
  ])('is no excuse for the value %s of any key in: %s', (value, text) => {
    expect(scrub(text, value, [], 'v')).toBe(text.replace(value, '[redacted]'));
  });

  it.each([
    ['postgres', 'the password is postgres', ['postgres']],
    ['postgres', 'Bearer postgres', []],
    ['postgres', 'key-postgres-1', []],
    ['k3j4h5g6', 'ConfigMap default/k3j4h5g6-main does not exist', []],
  ])('is no excuse for the value %s in: %s', (value, text, names) => {
    expect(scrub(text, value, names)).toBe(text.replace(value, '[redacted]'));
  });
});

describe('A refusal of several lines', () => {
  it.each([
    'admission webhook "policy" denied the request: \n\nblocked by:\n- require-labels: no team\n- no-latest: tag',
    'failed to create typed patch object: errors:\n  .spec.a: field not declared\n  .spec.b: field not declared',
  ])('is kept whole (%#)', (message) => {
    expect(withoutValues(message)).toBe(message);
  });

  it.each([
    '\n@@ -1,3 +1,3 @@\n {\n- "a": "hush"\n+ "a": "hush"\n }\n',
    '\n  core.PodSpec{\n  \tA: "hush",\n- \tB: "hush",\n  }\n',
    '\n\u00a0\u00a0&core.Spec{\n+\u00a0\tB: "hush",\n\u00a0\u00a0}\n',
  ])('loses its diff, and keeps what follows (%#)', (diff) => {
    expect(withoutValues(`[spec: Forbidden: immutable${diff}, b: Required value]`)).toBe(
      '[spec: Forbidden: immutable\n, b: Required value]',
    );
  });
});
