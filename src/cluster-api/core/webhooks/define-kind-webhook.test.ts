import { expect, it } from 'vitest';
import { Machine } from '../../api/machine.ts';
import { unknownFields } from './define-kind-webhook.ts';

it('gives the path of each field that the schema lacks, at any depth', () => {
  const schema = Machine.crd.spec.versions[0].schema.openAPIV3Schema.properties.spec;
  const spec = {
    verison: 'v1',
    bootstrap: { dataSecretName: 'a' },
    readinessGates: [{ conditionType: 'A', constructor: 1 }],
  };
  expect(unknownFields(spec, schema, 'spec')).toEqual(['spec.verison', 'spec.readinessGates[0].constructor']);
});
