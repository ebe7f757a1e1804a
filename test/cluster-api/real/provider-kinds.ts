import { uniqueName } from '../../support/world.ts';

/** The highest version that the contract label lists. It is neither the last as text, nor the one that discovery prefers. */
export const VERSION = 'v1beta10';

const LABELS = {
  v1beta1: { 'cluster.x-k8s.io/v1beta1': 'v1beta9_v1beta10' },
  v1beta2: { 'cluster.x-k8s.io/v1beta1': 'v1beta9', 'cluster.x-k8s.io/v1beta2': 'v1beta10_v1beta9' },
};

/** The kinds of a provider that nobody has heard of, by their roles, in groups with random names. */
export function providerKinds(contract) {
  const domain = `${uniqueName('farm')}.example.org`;
  const define = (area, kind, plural = `${kind.toLowerCase()}s`) => {
    const group = `${area}.${domain}`;
    const versions = ['v1', 'v1beta9', VERSION].map((name) => ({
      name,
      served: true,
      storage: name === VERSION,
      subresources: { status: {} },
      schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
    }));
    const crd = {
      metadata: { name: `${plural}.${group}`, labels: LABELS[contract] },
      spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
    };
    return { apiVersion: `${group}/${VERSION}`, group, kind, plural, crd };
  };
  return {
    InfraCluster: define('land', 'Farm'),
    InfraMachine: define('land', 'Ox', 'oxen'),
    InfraTemplate: define('land', 'OxTemplate'),
    InfraPool: define('land', 'Herd'),
    Remediation: define('land', 'Cure'),
    RemediationTemplate: define('land', 'CureTemplate'),
    ControlPlane: define('house', 'Farmer'),
    Config: define('barn', 'Ration'),
    ConfigTemplate: define('barn', 'RationTemplate'),
  };
}

export function referenceTo({ group, kind }, name) {
  return { apiGroup: group, kind, name };
}
