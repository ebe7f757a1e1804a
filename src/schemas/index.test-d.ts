import { expectTypeOf } from 'vitest';
import { z } from 'zod';
import type { Frozen } from '../model/json.ts';
import type * as kinds from '../model/builtin/index.generated.ts';
import * as schemas from './index.ts';

type Names = Exclude<keyof typeof schemas, 'parseQuantity' | 'compareQuantities' | 'createValidator'>;
type Output<Name extends Names> = z.output<(typeof schemas)[Name]>;

expectTypeOf<Output<'ResourceRequirements'>>().toEqualTypeOf<kinds.ResourceRequirements>();
expectTypeOf<Output<'Affinity'>>().toEqualTypeOf<kinds.Affinity>();
expectTypeOf<Output<'Container'>>().toEqualTypeOf<kinds.Container>();
expectTypeOf<Output<'PodTemplateSpec'>>().toEqualTypeOf<kinds.PodTemplateSpec>();
expectTypeOf<Output<'ServicePort'>>().toEqualTypeOf<kinds.ServicePort>();
expectTypeOf<Output<'Quantity'>>().toEqualTypeOf<kinds.Quantity>();
expectTypeOf<Output<'IntOrString'>>().toEqualTypeOf<kinds.IntOrString>();
expectTypeOf<Frozen<Output<'PodSpec'>>>().toExtend<Frozen<kinds.PodSpec>>();
expectTypeOf<schemas.Toleration>().toEqualTypeOf<kinds.Toleration>();

const picked = schemas.Container.pick({ name: true, image: true }).extend({ size: z.int() });
expectTypeOf<z.output<typeof picked>>().toEqualTypeOf<{ name: string; image?: string; size: number }>();
