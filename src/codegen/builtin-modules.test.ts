import { describe, expect, it } from 'vitest';
import { builtinModules } from './builtin-modules.ts';

const ref = (name) => ({ allOf: [{ $ref: `#/components/schemas/${name}` }] });
const metadata = ref('io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta');
const object = (properties) => ({ type: 'object', properties });
const kind = (group, name, properties = {}) => ({
  ...object({ metadata, ...properties }),
  'x-kubernetes-group-version-kind': [{ group, version: 'v1', kind: name }],
});

const schemas = {
  'io.k8s.api.apps.v1.Set': kind('apps', 'Set', {
    template: ref('io.k8s.api.core.v1.Plan'),
    claim: ref('io.k8s.api.core.v1.Claim'),
  }),
  'io.k8s.api.apps.v1.SetList': kind('apps', 'SetList', { metadata: ref('ListMeta') }),
  'io.k8s.api.core.v1.Claim': kind('', 'Claim'),
  'io.k8s.api.core.v1.Plan': object({ metadata }),
  'io.k8s.api.core.v1.Unused': object({}),
};

describe('builtinModules', () => {
  it('exports each kind as a value and a type, and leaves out lists and unused schemas', () => {
    const files = builtinModules(schemas);
    expect([...files.keys()]).toEqual(['apps-v1.generated.ts', 'core-v1.generated.ts', 'index.generated.ts']);
    expect(files.get('index.generated.ts')).toContain(
      `export type Claim = coreV1.Claim;\nexport const Claim: Kind<Claim> = kind('v1', 'Claim');`,
    );
    expect([...files.values()].join()).not.toMatch(/SetList|Unused/);
  });

  it('makes metadata optional inside another object, and imports what other modules declare', () => {
    const files = builtinModules(schemas);
    expect(files.get('core-v1.generated.ts')).toContain('interface Plan {\n  metadata?: TemplateMeta;');
    expect(files.get('apps-v1.generated.ts')).toContain('claim?: Template<Claim>;');
    expect(files.get('apps-v1.generated.ts')).toContain(`import type { Claim, Plan } from './core-v1.generated.ts';`);
  });

  it('loads nothing but kind() at run time', () => {
    const loaded = [...builtinModules(schemas).values()].join('').match(/^(?:import|export \*)(?! type ).*/gm);
    expect(loaded).toEqual([`import { type Kind, kind } from '../kind.ts';`]);
  });

  it('writes the same whatever the order of the schemas', () => {
    const reversed = Object.fromEntries(Object.entries(schemas).toReversed());
    expect([...builtinModules(reversed)]).toEqual([...builtinModules(schemas)]);
  });

  it('prefixes a shared name even when its owner is absent', () => {
    const files = builtinModules({ 'io.k8s.api.events.v1.Event': kind('events.k8s.io', 'Event') });
    expect(files.get('index.generated.ts')).toContain(`EventsV1Event> = kind('events.k8s.io/v1', 'Event')`);
  });

  it('refuses a new clash of names rather than rename a type', () => {
    expect(() => builtinModules({ ...schemas, 'io.k8s.api.batch.v1.Set': kind('batch', 'Set') })).toThrow(
      'io.k8s.api.apps.v1.Set and io.k8s.api.batch.v1.Set are both named Set',
    );
  });

  it('refuses a reference to nothing', () => {
    expect(() => builtinModules({ 'a.v1.A': kind('a', 'A', { b: ref('a.v1.B') }) })).toThrow('a.v1.B is referred to');
  });
});
