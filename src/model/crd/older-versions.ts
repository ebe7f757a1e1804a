import { printerColumns } from './columns.ts';
import { type AnyVersion, hasOwnConditions } from './conversion.ts';
import { splitApiVersion } from './names.ts';
import { ensureSpec, rootSchema } from './root.ts';
import { scaleSubresource } from './scale.ts';
import type { Crd } from './types.ts';
import type { ZodSchema } from './zod.ts';

/** Until the webhook's address is known, this fails a conversion, where no conversion at all would lose fields. */
const NO_ADDRESS = { service: { namespace: 'system', name: 'webhook-service', path: '/convert', port: 443 } };

/** Adds older versions to a CRD that has only the current one. */
export function addVersions(
  { spec: crd }: Crd,
  versions: ReadonlyMap<string, AnyVersion>,
  currentStatus: ZodSchema | undefined,
): void {
  for (const [name, version] of versions) {
    const { spec, status = currentStatus, deprecated, columns = [], scale } = version;
    const root = rootSchema(spec as ZodSchema, status as ZodSchema | undefined, hasOwnConditions(version));
    ensureSpec(root, spec as ZodSchema);
    crd.conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig: NO_ADDRESS } };
    crd.versions.push({
      name: splitApiVersion(`${crd.group}/${name}`).version,
      served: true,
      storage: false,
      ...(deprecated && { deprecated: true }),
      ...(typeof deprecated === 'string' && { deprecationWarning: deprecated }),
      schema: { openAPIV3Schema: root },
      subresources: { status: {}, scale: scale === undefined ? undefined : scaleSubresource(root, scale) },
      additionalPrinterColumns: printerColumns(root, columns),
    });
  }
}
