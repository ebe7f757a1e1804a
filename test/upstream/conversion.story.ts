import { request } from 'node:https';
import { json } from 'node:stream/consumers';
import { Secret } from 'evenkeel/kinds';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { VERSIONED_KINDS } from '../../src/cluster-api/versions/index.ts';
import { PROVIDERS, randomObject } from '../cluster-api/versions/random-objects.ts';
import { Management } from './management.ts';
import { lacksUpstream, MANAGERS } from './programs.ts';

const SEEDS = Array.from({ length: Number(process.env.CONVERSION_SEEDS ?? 300) }, (_, seed) => seed);
const DATA = 'cluster.x-k8s.io/conversion-data';
const PAIRS = VERSIONED_KINDS.flatMap((kind) =>
  kind.crd.spec.versions.slice(1).map(({ name }) => [kind.kind, name, kind]),
);

/** Here an empty object or list has a meaning. */
const KEPT = /\.(?:joinConfiguration\.controlPlane|nodeRegistration\.taints|(?:machines|pods)\.\w*[sS]elector)$/;

/**
 * A copy without nulls, empty objects and empty lists, which Go writes for some fields that are not set. It also lacks
 * the conversion data, which is compared by its effect.
 */
function comparable(value, path = '') {
  if (typeof value !== 'object' || value === null) return value ?? undefined;
  if (/\.(?:value|default|example|enum)$/.test(path)) return value;
  if (Array.isArray(value))
    return value.length > 0 || KEPT.test(path) ? value.map((item) => comparable(item, path)) : undefined;
  const entries = Object.entries(value)
    .map(([key, item]) => [key, comparable(item, `${path}.${key}`)])
    .filter(([key, item]) => item !== undefined && key !== DATA);
  return entries.length > 0 || KEPT.test(path) ? Object.fromEntries(entries) : undefined;
}

describe.skipIf(lacksUpstream(...MANAGERS))("Our conversion webhook, beside upstream's", () => {
  let management: Management;
  let ourCa: string;

  beforeAll(async () => {
    management = await Management.create();
    await management.install(MANAGERS);
    const schema = { openAPIV3Schema: { type: 'object' } };
    await management.apply(
      PROVIDERS.map(({ group, kind, plural, labels }) => ({
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `${plural}.${group}`, labels },
        spec: {
          group,
          names: { kind, plural },
          scope: 'Namespaced',
          versions: [{ name: 'v1', served: true, storage: true, schema }],
        },
      })),
    );
    for (const program of [...MANAGERS, 'cluster-api']) await management.start(program);
    ourCa = atob((await management.admin.get(Secret, 'cluster-api-webhook-cert')).data['tls.crt']);
  });
  afterAll(() => management?.close());

  async function review(program, ca, objects, desiredAPIVersion) {
    const url = `${await management.webhookOrigin(program)}/convert`;
    const body = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'ConversionReview',
      request: { uid: 'a', desiredAPIVersion, objects },
    };
    const { response } = await new Promise((resolve, reject) => {
      const headers = { 'content-type': 'application/json' };
      request(url, { method: 'POST', ca, headers }, (reply) => resolve(json(reply)))
        .on('error', reject)
        .end(JSON.stringify(body));
    });
    expect(response.result, program).toMatchObject({ status: 'Success' });
    expect(response.convertedObjects).toHaveLength(objects.length);
    return response.convertedObjects;
  }

  describe.for(PAIRS)('for a %s at %s', ([, version, kind]) => {
    const { group } = kind.crd.spec;
    const [older, current] = [[group, version].join('/'), kind.apiVersion];
    const manager = { bootstrap: 'bootstrap-manager', controlplane: 'control-plane-manager' }[group.split('.')[0]];
    const theirs = (objects, to) => review(manager ?? 'core-manager', management.ca, objects, to);
    const ours = (objects, to) => review('cluster-api', ourCa, objects, to);
    const objectsAt = (name) => SEEDS.map((seed) => randomObject(kind, name, seed));
    const expectSame = (actual, expected) => {
      for (const seed of SEEDS) expect(comparable(actual[seed]), `seed ${seed}`).toEqual(comparable(expected[seed]));
    };

    it('gives the same v1beta2', async () => {
      const objects = objectsAt(version);
      expectSame(await ours(objects, current), await theirs(objects, current));
    });

    it('gives the same older version', async () => {
      const objects = objectsAt('v1beta2');
      expectSame(await ours(objects, older), await theirs(objects, older));
    });

    it('writes conversion data from which upstream restores what it does from its own', async () => {
      const objects = objectsAt('v1beta2');
      const [fromOurs, fromTheirs] = [await ours(objects, older), await theirs(objects, older)];
      expectSame(await theirs(fromOurs, current), await theirs(fromTheirs, current));
    });

    it("restores an object from upstream's conversion data", async () => {
      const objects = objectsAt('v1beta2');
      const converted = await theirs(objects, older);
      const own = await theirs(converted, current);
      const expected = converted.map(({ metadata }, seed) => {
        const data = metadata.annotations?.[DATA];
        return data ? { ...own[seed], spec: undefined, status: undefined, ...JSON.parse(data) } : own[seed];
      });
      expectSame(await ours(converted, current), expected);
    });
  });
});
