import type { Column } from 'evenkeel';
import { z } from 'zod';

export const text = z.string().min(1);
export const count = z.int32().min(0);
const textMap = z.record(z.string(), z.string());
export const endpoint = z.object({ host: text, port: z.int32().min(1).max(65_535) });
export const failureDomains = z.array(
  z.object({ name: text, controlPlane: z.boolean().optional(), attributes: textMap.optional() }),
);
export const provisioned = z.object({ provisioned: z.boolean() });

/** Core finds a provider's version by this label of its CRD. */
export function inGroup(group: 'infrastructure' | 'controlplane' | 'bootstrap') {
  return {
    apiVersion: `${group}.cluster.x-k8s.io/v1alpha1`,
    labels: { 'cluster.x-k8s.io/v1beta2': 'v1alpha1' },
    categories: ['cluster-api'],
  };
}

export function templateOf<Spec extends z.ZodType>(spec: Spec) {
  const metadata = z.object({ labels: textMap, annotations: textMap }).partial();
  return z.object({ template: z.object({ metadata, spec }).partial() });
}

export const columns: Column[] = [
  { name: 'Ready', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
  { name: 'Reason', jsonPath: '.status.conditions[?(@.type=="Ready")].reason' },
];
