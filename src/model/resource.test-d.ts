import { expectTypeOf } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import type { CustomResourceDefinitionSpec } from '../kinds.ts';
import type { Condition, Conditioned } from './condition.ts';
import type { Draft, Frozen } from './json.ts';
import type { Kind, ObjectOf } from './kind.ts';
import type { ObjectMeta } from './object.ts';
import { defineResource, type Resource } from './resource.ts';

const names = { apiVersion: 'example.com/v1', kind: 'Website' };
const spec = z.object({ image: z.string(), replicas: z.int().default(1), tag: z.string().optional() });
const Website = defineResource({ ...names, spec, status: z.object({ url: z.string() }) });
type Website = Draft<ObjectOf<typeof Website>>;

expectTypeOf<Website['spec']>().toEqualTypeOf<{ image: string; replicas: number; tag?: string | undefined }>();
expectTypeOf<Website['metadata']>().toEqualTypeOf<ObjectMeta>();
expectTypeOf<NonNullable<Website['status']>['url']>().toEqualTypeOf<string | undefined>();
expectTypeOf<NonNullable<Website['status']>['conditions']>().toEqualTypeOf<Condition[] | undefined>();
expectTypeOf<Website>().toExtend<Conditioned>();
expectTypeOf(Website).toExtend<Kind>();
expectTypeOf(Website).toExtend<Resource>();
expectTypeOf(Website.crd.spec).toExtend<Frozen<CustomResourceDefinitionSpec>>();

const Bare = defineResource({ ...names, spec: mini.object({ size: mini.int() }) });
expectTypeOf<ObjectOf<typeof Bare>['spec']>().toEqualTypeOf<{ readonly size: number }>();
expectTypeOf<keyof NonNullable<ObjectOf<typeof Bare>['status']>>().toEqualTypeOf<'conditions'>();

const Optional = defineResource({ ...names, spec: z.object({ size: z.int() }).optional() });
expectTypeOf<ObjectOf<typeof Optional>['spec']>().toEqualTypeOf<{ readonly size: number } | undefined>();

// @ts-expect-error A spec is an object.
defineResource({ ...names, spec: z.string() });
// @ts-expect-error A spec is a schema, not a shape.
defineResource({ ...names, spec: { image: z.string() } });
// @ts-expect-error There is no such option.
defineResource({ ...names, spec, version: 'v1' });

const [size, count] = [z.object({ size: z.int() }), z.object({ count: z.int() })];
defineResource({
  ...names,
  spec: size,
  versions: {
    v1alpha1: {
      spec: count,
      toCurrent: (old) => ({ spec: { size: old.spec.count } }),
      // @ts-expect-error The older version has no size.
      fromCurrent: (current) => ({ spec: { size: current.spec.size } }),
    },
  },
});
