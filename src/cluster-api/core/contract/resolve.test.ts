import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { contractOf } from './resolve.ts';

const [NEW, OLD] = ['cluster.x-k8s.io/v1beta2', 'cluster.x-k8s.io/v1beta1'];

describe('contractOf', () => {
  it.each([
    [
      { [NEW]: 'v1alpha1', [OLD]: 'v2' },
      { contract: 'v1beta2', version: 'v1alpha1' },
    ],
    [
      { [NEW]: '', [OLD]: 'v2' },
      { contract: 'v1beta1', version: 'v2' },
    ],
    [{ [OLD]: '', 'cluster.x-k8s.io/v1alpha4': 'v1' }, undefined],
    [undefined, undefined],
  ])('takes the newest contract that has a version: %j', (labels, expected) => {
    expect(contractOf(labels)).toEqual(expected);
  });

  it("takes the highest version in Kubernetes' order, wherever it stands", () => {
    const ranked = 'v10 v2 v1 v11beta2 v10beta3 v3beta10 v3beta2 v12alpha1 v11alpha2 foo1 foo10'.split(' ');
    const property = fc.property(fc.shuffledSubarray(ranked, { minLength: 1 }), (some) => {
      expect(contractOf({ [NEW]: some.join('_') }).version).toBe(ranked.find((version) => some.includes(version)));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
