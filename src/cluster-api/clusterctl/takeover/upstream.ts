// Finds what upstream's three managers have installed, in a form that is enough to put it back.

import type { CustomResourceDefinition, Deployment } from 'evenkeel/kinds';
import { z } from 'zod';
import { LABEL } from '../../api/names.ts';
import { type ApiClient, CRD, DEPLOYMENT, type Stored, WEBHOOK_CONFIGURATIONS } from '../api-client.ts';

/** The name of our Deployment and of our webhook configurations. */
export const OURS = 'cluster-api';

/** By this annotation, cert-manager keeps putting upstream's CA into a CRD. */
export const INJECT_CA = 'cert-manager.io/inject-ca-from';

const LABELS = `${LABEL.provider} in (cluster-api,bootstrap-kubeadm,control-plane-kubeadm)`;

export const Name = z.object({ name: z.string(), namespace: z.string().optional() });

export const Upstream = z.object({
  deployments: z.array(Name.extend({ replicas: z.number() })),
  webhooks: z.array(z.looseObject({ apiVersion: z.string(), kind: z.string(), metadata: Name.loose() })),
  conversions: z.array(z.object({ name: z.string(), conversion: z.unknown(), injectCa: z.string().optional() })),
});
export type Upstream = z.infer<typeof Upstream>;

/** What the cluster has now of either side. */
export interface Installed {
  /** Upstream's. */
  readonly deployments: readonly Deployment[];
  /** Upstream's. */
  readonly webhooks: readonly Stored[];
  readonly ourDeployment: Deployment | undefined;
  readonly hasOurWebhooks: boolean;
}

export async function readInstalled(client: ApiClient): Promise<Installed> {
  // Ours has the same label if clusterctl or a takeover has installed it.
  const isTheirs = ({ metadata }: Pick<Stored, 'metadata'>) => metadata.name !== OURS;
  const labelled = await Promise.all(WEBHOOK_CONFIGURATIONS.map((kind) => client.list(kind, { labels: LABELS })));
  const ours = await Promise.all(WEBHOOK_CONFIGURATIONS.map((kind) => client.get(kind, { name: OURS })));
  const named = await client.list<Deployment>(DEPLOYMENT, { labels: `app.kubernetes.io/name=${OURS}` });
  return {
    deployments: (await client.list<Deployment>(DEPLOYMENT, { labels: LABELS })).filter(isTheirs),
    webhooks: labelled.flat().filter(isTheirs),
    ourDeployment: named.find((deployment) => !isTheirs(deployment)),
    hasOurWebhooks: ours.some(Boolean),
  };
}

/** What to save of upstream's installation. `converted` names the CRDs that we can convert. */
export async function readUpstream(
  client: ApiClient,
  { deployments, webhooks }: Installed,
  converted: readonly string[],
  earlier: Upstream | undefined,
): Promise<Upstream> {
  const crds = await Promise.all(converted.map((name) => client.get<CustomResourceDefinition>(CRD, { name })));
  // An interrupted takeover may have stopped the managers.
  const savedReplicas = (namespace: string | undefined, name: string) =>
    earlier?.deployments.find((each) => each.namespace === namespace && each.name === name)?.replicas;
  return {
    // Somebody who has stopped a manager by hand wants it to run after going back.
    deployments: deployments.map(({ metadata: { namespace, name }, spec }) => ({
      namespace,
      name,
      replicas: spec?.replicas || savedReplicas(namespace, name) || 1,
    })),
    webhooks: webhooks.map(({ metadata: { name, labels, annotations }, ...rest }) => ({
      ...rest,
      metadata: { name, labels, annotations },
    })),
    conversions: crds.flatMap((crd) =>
      crd && crd.spec.versions.length > 1
        ? { name: crd.metadata.name, conversion: crd.spec.conversion, injectCa: crd.metadata.annotations?.[INJECT_CA] }
        : [],
    ),
  };
}
