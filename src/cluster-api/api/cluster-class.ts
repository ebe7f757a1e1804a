import { defineResource } from 'evenkeel';
import { z } from 'zod';
import { CORE, gates, observed } from './parts.ts';
import { fields, opaque, optional, texts } from './schema.ts';

/** A blueprint for Clusters with a `spec.topology`. It is stored and converted, and nothing acts on it. */
export const ClusterClass = defineResource({
  ...CORE,
  kind: 'ClusterClass',
  shortNames: ['cc'],
  spec: fields(
    { infrastructure: opaque, controlPlane: opaque },
    {
      workers: opaque,
      variables: z.array(opaque),
      patches: z.array(opaque),
      availabilityGates: gates,
      upgrade: opaque,
      kubernetesVersions: texts,
    },
  ),
  status: optional({ ...observed, variables: z.array(opaque) }),
});
