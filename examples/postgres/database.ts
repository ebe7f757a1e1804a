import { defineResource, defineWebhook, type ObjectOf } from 'evenkeel';
import { StorageClass } from 'evenkeel/kinds';
import { compareQuantities, Quantity, ResourceRequirements } from 'evenkeel/schemas';
import { z } from 'zod';

const shared = z.object({
  image: z.string().default('postgres:17'),
  resources: ResourceRequirements.optional(),
  settings: z
    .record(z.string(), z.string())
    .default({})
    .describe('As in postgresql.conf. A change restarts each server'),
  backup: z
    .object({
      endpoint: z.url(),
      region: z.string().default('us-east-1'),
      bucket: z.string(),
      credentials: z.string().describe('A Secret with accessKeyId and secretAccessKey'),
      everyHours: z.int().min(1).default(24),
      keep: z.int().min(1).max(500).default(7),
      deleteWithDatabase: z.boolean().default(false),
    })
    .optional(),
});

export const Database = defineResource({
  apiVersion: 'postgres.example.com/v1',
  kind: 'Database',
  spec: shared.extend({
    replicas: z.int().min(0).default(1).describe('How many read-only copies run beside the primary'),
    storage: z.object({ size: Quantity, className: z.string().max(253) }),
  }),
  status: z.object({
    readyServers: z.int(),
    passwordVersion: z.string().describe('The version of the Secret whose password the primary has'),
    lastBackup: z.iso.datetime(),
  }),
  columns: [
    { name: 'Ready', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
    { name: 'Backup', jsonPath: '.status.lastBackup' },
  ],
  rules: [
    { path: '.spec.storage.className', rule: 'self == oldSelf', message: 'is immutable' },
    {
      path: '.spec.storage.size',
      rule: 'quantity(string(self)).compareTo(quantity(string(oldSelf))) >= 0',
      message: 'may not shrink',
    },
  ],
  versions: {
    v1alpha1: {
      deprecated: 'use postgres.example.com/v1',
      spec: shared.extend({ instances: z.int().min(1).default(2), size: Quantity, storageClass: z.string().max(253) }),
      // Server-side apply also converts parts of objects, so any field may be absent.
      toCurrent: ({ spec: { instances, size, storageClass, ...rest } }) => ({
        spec: { ...rest, replicas: instances && instances - 1, storage: { size, className: storageClass } },
      }),
      fromCurrent: ({ spec: { replicas, storage, ...rest } }) => ({
        spec: {
          ...rest,
          instances: replicas === undefined ? replicas : replicas + 1,
          size: storage?.size,
          storageClass: storage?.className,
        },
      }),
    },
  },
});
export type Database = ObjectOf<typeof Database>;

/** A CEL rule cannot read the cluster, so this one is a webhook. */
export const storageWebhook = defineWebhook({
  for: Database,
  async validate({ spec: { storage } }, { old, get }) {
    if (!old || compareQuantities(storage.size, old.spec.storage.size) <= 0) return [];
    const storageClass = await get(StorageClass, storage.className);
    return storageClass?.allowVolumeExpansion ? [] : [`the StorageClass ${storage.className} cannot grow a volume`];
  },
});
