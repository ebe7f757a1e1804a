import { defineController, defineResource } from 'evenkeel';
import { Pod, Service, StatefulSet } from 'evenkeel/kinds';
import * as core from 'evenkeel/schemas';
import { z } from 'zod';

const Database = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Database',
  spec: z.object({
    selector: core.LabelSelector,
    template: core.PodTemplateSpec,
    claim: core.PersistentVolumeClaimSpec,
    service: core.ServiceSpec.optional(),
    resources: core.ResourceRequirements.optional(),
    tolerations: z.array(core.Toleration).optional(),
    password: core.SecretKeySelector,
    size: core.Quantity,
  }),
});

// A reconciler's object is frozen, and its fields still fit a write.
defineController({
  name: 'database',
  for: Database,
  async reconcile({ metadata: { name }, spec }, ctx) {
    const { selector, template, resources, tolerations } = spec;
    const claim = { ...spec.claim, resources: { requests: { storage: spec.size } } };
    await ctx.apply(StatefulSet, {
      metadata: { name },
      spec: { selector, template, volumeClaimTemplates: [{ spec: claim }] },
    });
    await ctx.apply(Service, { metadata: { name }, spec: spec.service });
    const env = [{ name: 'PASSWORD', valueFrom: { secretKeyRef: spec.password } }];
    await ctx.apply(Pod, { metadata: { name }, spec: { tolerations, containers: [{ name, resources, env }] } });
    await ctx.list(Pod, { labels: selector });
    // @ts-expect-error A claim's spec is not a Pod's.
    await ctx.apply(Pod, { metadata: { name }, spec: { containers: [spec.claim], tolerations: resources } });
  },
});
