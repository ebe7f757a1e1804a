import { defineResource, type Frozen, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { conditionColumn, PAUSED_COLUMN } from './columns.ts';
import { CORE, selector } from './parts.ts';
import { fields, keyedBy, opaque, optional, text, textMap } from './schema.ts';

/** One hook that an extension serves. */
export const extensionHandler = fields(
  { name: text, requestHook: fields({ apiVersion: text, hook: text }) },
  { timeoutSeconds: z.int32().min(0).max(30), failurePolicy: z.enum(['Ignore', 'Fail']) },
);
export type ExtensionHandler = Frozen<z.infer<typeof extensionHandler>>;

/** Registers an extension of the Runtime SDK. */
export const ExtensionConfig = defineResource({
  ...CORE,
  apiVersion: 'runtime.cluster.x-k8s.io/v1beta2',
  kind: 'ExtensionConfig',
  scope: 'Cluster',
  shortNames: ['ext'],
  spec: fields(
    {
      clientConfig: optional({
        url: text,
        service: fields({ namespace: text, name: text }, { path: text, port: z.int32().min(1).max(65_535) }),
        caBundle: z.string(),
      }),
    },
    { namespaceSelector: selector, settings: textMap },
  ),
  status: optional({ handlers: keyedBy('name', extensionHandler).max(512), deprecated: opaque }),
  columns: [PAUSED_COLUMN, conditionColumn('Discovered')],
});
export type ExtensionConfig = ObjectOf<typeof ExtensionConfig>;
