import { describe, expect, it } from 'vitest';
import { createMatcher } from '../../../src/validation/patterns.ts';
import { validateSchema } from '../../../src/validation/validate.ts';
import { VERSIONED_KINDS } from '../../../src/cluster-api/versions/index.ts';
import { converterFor } from '../../../src/model/resource.ts';
import { providerCrd, randomObject, upstreamCrdOf } from './random-objects.ts';

const SEEDS = Array.from({ length: 30 }, (_, seed) => seed);
const DATA = 'cluster.x-k8s.io/conversion-data';
const kindNamed = (name) => VERSIONED_KINDS.find(({ kind }) => kind === name);
const convert = (object, version: string) =>
  converterFor(kindNamed(object.kind))(object, object.apiVersion.replace(/[^/]+$/, version), providerCrd);

const matches = createMatcher();
/** What a CRD's schema finds wrong with an object, but for patterns, which random texts do not follow. */
function errorsIn(value, crd) {
  const { schema } = crd.spec.versions.find(({ name }) => value.apiVersion.endsWith(`/${name}`));
  return validateSchema({ value, schema: schema.openAPIV3Schema, path: '' }, matches)
    .map((error) => JSON.stringify(error))
    .filter((error) => !error.includes('should match'));
}

const isEmpty = (value) => typeof value === 'object' && Object.values(value).every(isEmpty);
/** A spec or a status that holds no value is the same as none. */
const tidied = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => !isEmpty(value)));

describe.for(VERSIONED_KINDS.flatMap((kind) => kind.crd.spec.versions.slice(1).map(({ name }) => [kind.kind, name])))(
  'A random %s, by way of %s,',
  ([name, version]) => {
    const kind = kindNamed(name);

    it("comes back whole, and meanwhile fits our schema and upstream's", () => {
      for (const seed of SEEDS) {
        const object = randomObject(kind, 'v1beta2', seed);
        const older = convert(object, version);
        expect(tidied(convert(older, 'v1beta2')), `seed ${seed}`).toEqual(tidied(object));
        for (const crd of [kind.crd, upstreamCrdOf(kind)])
          if (errorsIn(object, crd).length === 0) expect(errorsIn(older, crd), `seed ${seed}`).toEqual([]);
      }
    });

    it('converts without its conversion data to an object that then stays the same', () => {
      for (const seed of SEEDS) {
        const stored = convert(randomObject(kind, version, seed), 'v1beta2');
        const older = convert(stored, version);
        delete older.metadata.annotations?.[DATA];
        expect(convert(older, 'v1beta2').spec, `seed ${seed}`).toEqual(stored.spec);
        expect(errorsIn(stored, upstreamCrdOf(kind)).filter((error) => /at least 1 prop/.test(error))).toEqual([]);
      }
    });
  },
);

describe('A conversion', () => {
  const objectOf = (kind, version, spec, status) => ({
    apiVersion: kindNamed(kind).apiVersion.replace('v1beta2', version),
    kind,
    metadata: { name: 'a', namespace: 'default' },
    spec,
    status,
  });
  /** The v1beta2 spec after a v1beta1 client has edited it. */
  function edited(kind, spec, edit) {
    const older = convert(objectOf(kind, 'v1beta2', spec), 'v1beta1');
    edit(older.spec);
    return convert(older, 'v1beta2').spec;
  }
  const args = (...names) => names.map((name) => ({ name, value: '' }));

  it("gives the fields of kubeadm's configuration their places", () => {
    const spec = {
      clusterConfiguration: {
        apiServer: { timeoutForControlPlane: '1h2m3.9s', extraArgs: { b: '', a: '' } },
        networking: { dnsDomain: 'gone' },
        etcd: {},
      },
      initConfiguration: { nodeRegistration: { name: '', taints: [] } },
      joinConfiguration: { controlPlane: {}, discovery: { timeout: '90s' } },
    };
    const timeouts = { controlPlaneComponentHealthCheckSeconds: 3723 };
    expect(convert(objectOf('KubeadmConfig', 'v1beta1', spec), 'v1beta2').spec).toEqual({
      clusterConfiguration: { apiServer: { extraArgs: args('a', 'b') } },
      initConfiguration: { nodeRegistration: { taints: [] }, timeouts },
      joinConfiguration: { controlPlane: {}, timeouts: { ...timeouts, tlsBootstrapSeconds: 90 } },
    });
  });

  it("lets a client's edits win over the conversion data, and restores the rest", () => {
    const spec = {
      files: ['/a', '/b'].map((path) => ({ path, append: false })),
      clusterConfiguration: { scheduler: { extraArgs: [{ name: 'v', value: '1' }, ...args('v')] } },
      joinConfiguration: {
        discovery: { bootstrapToken: { token: 't', unsafeSkipCAVerification: false } },
        timeouts: { tlsBootstrapSeconds: 5, discoverySeconds: 6 },
      },
    };
    const result = edited('KubeadmConfig', spec, (older) => {
      older.files = [{ path: '/b', owner: 'me' }];
      older.clusterConfiguration.scheduler.extraArgs.w = '';
      older.joinConfiguration.discovery = { file: { kubeConfigPath: '/c' } };
    });
    expect(result).toEqual({
      files: [{ path: '/b', owner: 'me', append: false }],
      clusterConfiguration: { scheduler: { extraArgs: [{ name: 'v', value: '1' }, ...args('v', 'w')] } },
      joinConfiguration: { discovery: { file: { kubeConfigPath: '/c' } }, timeouts: { discoverySeconds: 6 } },
    });
  });

  it('keeps an unknown field, for the admission webhook to warn of', () => {
    const object = objectOf('MachineDeployment', 'v1beta1', { strategy: { tpye: 'OnDelete' }, replicsa: 1 });
    expect(convert(object, 'v1beta2').spec).toEqual({ rollout: { strategy: { tpye: 'OnDelete' } }, replicsa: 1 });
  });

  it('names a stored value that v1beta1 cannot show, and does not lose it', () => {
    const spec = { topology: { controlPlane: { deletion: { nodeDrainTimeoutSeconds: 'soon' } } } };
    const older = convert(objectOf('Cluster', 'v1beta2', spec), 'v1beta1');
    expect(older.metadata.annotations['evenkeel/conversion-problems']).toMatch(
      /^spec\.topology\.controlPlane\.nodeDrainTimeout is left out/,
    );
    expect(convert(older, 'v1beta2')).toEqual(objectOf('Cluster', 'v1beta2', spec, undefined));
  });

  it.for([
    { nodeDrainTimeout: 'ten' },
    { nodeDrainTimeout: '10m' },
    { infrastructureRef: { apiGroup: 'a.example.com', apiVersion: 'a/b/c', kind: 'Host' } },
    { infrastructureRef: { apiGroup: 'a.example.com/v1', kind: 'Host' } },
  ])('reads a stored object with the mistake %j, and lets a v1beta1 client correct it', (mistake) => {
    const infrastructureRef = { apiVersion: 'b.example.com/v1', kind: 'Host' };
    const { template } = edited('MachineSet', { template: { spec: mistake } }, ({ template: { spec } }) => {
      expect(spec.nodeDrainTimeout).toBeUndefined();
      spec.infrastructureRef = infrastructureRef;
    });
    expect([template.spec.infrastructureRef.apiGroup, template.spec.deletion]).toEqual(['b.example.com', undefined]);
  });

  it('stays within the limit of annotations, and restores what it has room for', () => {
    const files = [{ path: '/a', append: false, content: 'x'.repeat(300_000) }];
    const older = convert(objectOf('KubeadmConfig', 'v1beta2', { files }), 'v1beta1');
    expect(older.metadata.annotations[DATA].length).toBeLessThan(1000);
    expect(convert(older, 'v1beta2').spec).toEqual({ files });
  });

  it.for(['', '10', '1d', '5 m', 'm', '1e3s', 600])('refuses the duration %j, and names its field', (timeout) => {
    const object = objectOf('MachineHealthCheck', 'v1beta1', { unhealthyConditions: [{ timeout: '0' }, { timeout }] });
    expect(() => convert(object, 'v1beta2')).toThrow('spec.unhealthyConditions[1].timeout is not a duration');
  });

  it('refuses conversion data that is not JSON', () => {
    const object = { ...objectOf('Cluster', 'v1beta1', {}), metadata: { annotations: { [DATA]: '{' } } };
    expect(() => convert(object, 'v1beta2')).toThrow(`the annotation ${DATA} is not a JSON object; remove it`);
  });
});
