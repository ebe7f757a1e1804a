import { defineResource, type ObjectOf } from 'evenkeel';
import type {
  Affinity,
  EnvVar,
  PersistentVolumeClaimSpec,
  PodSecurityContext,
  ResourceRequirements,
  Toleration,
} from 'evenkeel/kinds';
import { z } from 'zod';

/**
 * A part of a Pod or a claim that we store without validation. The API server validates it when the Pod or claim is
 * created.
 */
const passedOn = <T>() => z.looseObject({}) as unknown as z.ZodType<T>;
const texts = z.record(z.string(), z.string());
const secret = (keys: string) => z.string().min(1).describe(`The name of a Secret with ${keys}`);

const pod = z
  .object({
    labels: texts,
    annotations: texts,
    nodeSelector: texts,
    affinity: passedOn<Affinity>(),
    antiAffinity: z.boolean().describe('Allows one member on each node'),
    resources: passedOn<ResourceRequirements>(),
    tolerations: z.array(passedOn<Toleration>()),
    etcdEnv: z.array(z.looseObject({ name: z.string() }) as unknown as z.ZodType<EnvVar>),
    securityContext: passedOn<PodSecurityContext>(),
    busyboxImage: z.string().describe('The image that waits for DNS'),
    DNSTimeoutInSecond: z.int().min(0).describe('How long it waits. The default, 0, is for ever'),
    persistentVolumeClaimSpec: passedOn<PersistentVolumeClaimSpec>().describe('Without it, data is on an emptyDir'),
  })
  .partial();

const tls = z.object({
  static: z
    .object({
      member: z
        .object({
          peerSecret: secret('peer.crt, peer.key and peer-ca.crt'),
          serverSecret: secret('server.crt, server.key and server-ca.crt'),
        })
        .partial(),
      operatorSecret: secret('etcd-client.crt, etcd-client.key and etcd-client-ca.crt'),
    })
    .partial()
    .optional(),
});

/** A cluster of etcd, with a Pod for each member. */
export const EtcdCluster = defineResource({
  apiVersion: 'etcd.database.coreos.com/v1beta2',
  kind: 'EtcdCluster',
  shortNames: ['etcd'],
  spec: z.object({
    size: z.int().describe('How many members, from 1 to 7'),
    // The server stores a default, so a newer operator upgrades no cluster by itself.
    version: z.string().default('3.6.16'),
    repository: z.string().min(1).default('gcr.io/etcd-development/etcd').describe('The image is REPOSITORY:vVERSION'),
    paused: z.boolean().optional().describe('Nothing is changed, and the status is still kept'),
    pod: pod.optional().describe('Changes reach new Pods only'),
    TLS: tls.optional(),
  }),
  status: z.object({
    phase: z.enum(['Creating', 'Running', 'Failed']),
    reason: z.string().describe('Why the phase is Failed'),
    controlPaused: z.boolean(),
    size: z.int().describe('How many members vote'),
    serviceName: z.string(),
    clientPort: z.int(),
    members: z.object({ ready: z.array(z.string()), unready: z.array(z.string()) }).partial(),
    currentVersion: z.string().describe('The last version that all members ran'),
    targetVersion: z.string().describe('The version of an upgrade that is under way'),
  }),
  scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' },
  columns: [
    { name: 'Size', jsonPath: '.status.size' },
    { name: 'Version', jsonPath: '.status.currentVersion' },
    { name: 'Available', jsonPath: '.status.conditions[?(@.type=="Available")].status' },
    { name: 'State', jsonPath: '.status.conditions[?(@.type=="Ready")].reason' },
  ],
});
export type EtcdCluster = ObjectOf<typeof EtcdCluster>;
