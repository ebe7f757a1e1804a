import { describe, expect, it } from 'vitest';
import { contentOf } from './add-ons.ts';

const yamlOf = (kinds) => kinds.map((kind) => `apiVersion: v1\nkind: ${kind}\nmetadata: { name: a }\n`).join('---\n');
const kindsIn = (data) => contentOf({ kind: 'ConfigMap', data }, 'it').objects.map(({ kind }) => kind);

describe('The objects of an add-on', () => {
  it('come with what others depend on first, and the rest as they are written', () => {
    const first =
      'Namespace CustomResourceDefinition StorageClass PersistentVolume PersistentVolumeClaim Secret ConfigMap ServiceAccount LimitRange Pod ReplicaSet'.split(
        ' ',
      );
    expect(kindsIn({ all: yamlOf(['Service', ...first.toReversed(), 'Role']) })).toEqual([...first, 'Service', 'Role']);
  });

  it('are sorted within each value only, and a value may be short or empty', () => {
    expect(kindsIn({ b: yamlOf(['Namespace']), a: yamlOf(['Pod']), c: '# none', d: '[]', e: '' })).toEqual([
      'Pod',
      'Namespace',
    ]);
  });
});
