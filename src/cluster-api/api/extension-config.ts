import { defineResource } from 'evenkeel';
import { z } from 'zod';
import { CORE, selector } from './parts.ts';
import { fields, opaque, optional, textMap } from './schema.ts';

/** Registers an extension of the Runtime SDK. It is stored and converted, and nothing acts on it. */
export const ExtensionConfig = defineResource({
  ...CORE,
  apiVersion: 'runtime.cluster.x-k8s.io/v1beta2',
  kind: 'ExtensionConfig',
  scope: 'Cluster',
  shortNames: ['ext'],
  spec: fields({ clientConfig: opaque }, { namespaceSelector: selector, settings: textMap }),
  status: optional({ handlers: z.array(opaque), deprecated: opaque }),
});
