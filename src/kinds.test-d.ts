import { expectTypeOf } from 'vitest';
import type * as all from './kinds.ts';
import { Deployment, Event, EventsV1Event, HorizontalPodAutoscaler, type PodTemplateSpec } from './kinds.ts';
import type { Condition, Conditioned } from './model/condition.ts';
import type { Draft, Frozen } from './model/json.ts';
import type { Kind, ObjectOf } from './model/kind.ts';
import type { KubeObject, ObjectMeta } from './model/object.ts';
import type { Labels } from './model/selector.ts';

type AnyBuiltin = Draft<ObjectOf<(typeof all)[keyof typeof all]>>;
type WithConditions<T> = T extends { status?: infer Status } ? ('conditions' extends keyof Status ? T : never) : never;

expectTypeOf(Deployment).toEqualTypeOf<Kind<Deployment>>();
expectTypeOf(Deployment).not.toExtend<Kind<all.Pod>>();
expectTypeOf<Deployment['metadata']>().toEqualTypeOf<ObjectMeta>();
expectTypeOf<AnyBuiltin>().toExtend<KubeObject>();

expectTypeOf<all.Pod>().toExtend<WithConditions<AnyBuiltin>>();
expectTypeOf<WithConditions<AnyBuiltin>>().toExtend<Conditioned>();
expectTypeOf<all.ServiceStatus['conditions']>().toEqualTypeOf<Condition[] | undefined>();
expectTypeOf<all.DeploymentSpec['selector']>().toExtend<Labels>();
expectTypeOf<Frozen<all.LabelSelector>>().toExtend<Labels>();

expectTypeOf<all.ServicePort['targetPort']>().toEqualTypeOf<number | string | undefined>();
expectTypeOf<all.Secret['data']>().toEqualTypeOf<Record<string, string> | undefined>();
expectTypeOf<all.ResourceRequirements['limits']>().toEqualTypeOf<Record<string, string> | undefined>();
expectTypeOf<all.LeaseSpec['renewTime']>().toEqualTypeOf<string | undefined>();
expectTypeOf<all.EndpointSlice['endpoints']>().toEqualTypeOf<all.Endpoint[] | null>();

expectTypeOf<ObjectOf<typeof Event>>().toHaveProperty('involvedObject');
expectTypeOf<ObjectOf<typeof EventsV1Event>>().toHaveProperty('regarding');
expectTypeOf<NonNullable<ObjectOf<typeof HorizontalPodAutoscaler>['spec']>>().toHaveProperty('metrics');

export const template: PodTemplateSpec = { metadata: { labels: { app: 'a' } }, spec: { containers: [{ name: 'a' }] } };
export const claims: all.StatefulSetSpec['volumeClaimTemplates'] = [{ metadata: { name: 'data' }, spec: {} }];
// @ts-expect-error A container needs a name.
export const nameless: all.Container = { image: 'a' };
// @ts-expect-error There is no such protocol.
export const port: all.ContainerPort = { containerPort: 80, protocol: 'HTTP' };
