import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { applyMergePatch } from '../../src/model/merge-patch.ts';
import { lacks, lacksControlPlane, projectRoot } from '../support/assets.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { placesIn, probesFor, sample, VIOLATIONS } from './schema-samples.ts';
import { twins } from './twins.ts';

const FOLDER = join(projectRoot, '../shared/upstream');
const FILES = existsSync(FOLDER)
  ? readdirSync(FOLDER, { recursive: true }).filter((file) => file.endsWith('.yaml'))
  : [];

/** A copy of a schema that also requires what its CEL rules demand, so that its smallest object is valid. */
function withDemands(schema) {
  return JSON.parse(JSON.stringify(schema), (_, part) =>
    part?.properties?.flavorID && part.properties.flavor
      ? { ...part, required: [...(part.required ?? []), 'flavor'] }
      : part,
  );
}

/**
 * The causes of a refusal, word for word but for this: the real server says a wrong type in terms of Go's types, says
 * it once more under a path with a leading dot if a Scale reads the field, and leaves `status` out of some messages.
 */
const verdict = {
  view: (body) =>
    body.kind !== 'Status'
      ? body
      : {
          reason: body.reason,
          causes: body.details.causes
            .filter(({ field }) => !field.startsWith('.'))
            .map(({ field, reason, message }) => ({
              field,
              reason,
              message: reason === 'FieldValueTypeInvalid' ? '' : message.replace(/\S* in body/, ''),
            })),
        },
};

describe.skipIf(lacksControlPlane() || lacks(FOLDER))("Cluster API's and OpenStack's CRDs", () => {
  let real;
  const broken = new Set();
  // These groups are not this test's own, so it needs a server of its own.
  beforeAll(async () => void (real = await startControlPlane()));
  afterAll(() => real.stop());

  test.each(FILES)('get the same verdicts from both servers: %s', async (file) => {
    const definition = parse(readFileSync(join(FOLDER, file), 'utf8'));
    const { group, names, scope, versions } = definition.spec;
    const both = await twins({ real });
    await both.define(definition);
    const { name: version, schema } = versions.find(({ storage }) => storage);
    const path =
      scope === 'Cluster' ? `/apis/${group}/${version}/${names.plural}` : both.in(`${group}/${version}`, names.plural);
    const identity = (name) => ({ apiVersion: `${group}/${version}`, kind: names.kind, metadata: { name } });
    const root = withDemands(schema.openAPIV3Schema);
    const valid = sample(root);
    const created = await both.post(path, { ...valid, ...identity('valid') });
    expect([created.status, created.body.message]).toEqual([201, undefined]);

    const judge = ({ path: place, within }, value) =>
      place.startsWith('.status')
        ? both.patch('merge', `${path}/valid/status?dryRun=All`, { status: within(value).status }, verdict)
        : both.post(`${path}?dryRun=All`, { ...within(value), ...identity('probe') }, verdict);
    const places = [...placesIn(root)].filter((place) => /^\.(?!apiVersion|kind|metadata)/.test(place.path));
    const tried = new Set();
    const isNew = (...what) => !tried.has(JSON.stringify(what)) && tried.add(JSON.stringify(what));

    for (const place of places) {
      for (const [keyword, violate] of Object.entries(VIOLATIONS)) {
        const constraint = place.schema[keyword];
        const value = constraint === undefined ? undefined : violate(place.schema);
        if (
          value === undefined ||
          !isNew(keyword, /^(?:type|format|pattern|x-)/.test(keyword) && constraint, place.path.startsWith('.status'))
        )
          continue;
        if ((await judge(place, value)).status === 422) broken.add(keyword);
      }
      for (const { rule, message } of place.schema['x-kubernetes-validations'] ?? []) {
        if (!isNew(rule)) continue;
        const replies = [];
        if (rule.includes('oldSelf')) {
          const object = (value) => ({ ...applyMergePatch(valid, place.within(value)), ...identity('changing') });
          const [first, second] = probesFor(place.schema, rule);
          expect((await both.post(path, object(first))).body.message).toBeUndefined();
          replies.push(await both.patch('merge', `${path}/changing`, object(second), verdict));
        } else for (const value of probesFor(place.schema, rule)) replies.push(await judge(place, value));
        const refusals = replies.flatMap(({ body }) => body.causes ?? []).map((cause) => cause.message);
        expect
          .soft(refusals.join('\n'), `a violation of ${rule}`)
          .toContain(message ?? `Invalid value: "${place.schema.type}": `);
      }
    }
  });

  test('are twenty, and between them had each kind of constraint broken', () => {
    expect(FILES).toHaveLength(20);
    expect(broken).toEqual(new Set(Object.keys(VIOLATIONS)));
  });
});
