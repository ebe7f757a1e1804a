import { listAt, member, textAt } from '../../model/json.ts';
import type { ServedKind } from '../../model/kind.ts';
import { idOf, type ObjectName } from '../../model/object.ts';
import type { Reader } from './observe/reader.ts';
import { Recorder, writtenAt } from './observe/record.ts';

export interface ServicePort extends ObjectName {
  readonly port?: number;
}

/** Why a Service takes no connections. */
export interface Outage {
  /** Such as `does not exist`. */
  readonly problem: string;
  /** When it or its endpoints last changed; 0 if it does not exist. */
  readonly changedAt: number;
}

export const ENDPOINT_SLICE = 'EndpointSlice.discovery.k8s.io';

/** The Service in the `clientConfig` of a webhook, or in the `spec` of an APIService. */
export function serviceIn(config: unknown): ServicePort | undefined {
  const service = member(config, 'service');
  const [namespace, name] = [textAt(service, 'namespace'), textAt(service, 'name')];
  return name ? { namespace, name, port: Number(member(service, 'port') ?? 443) } : undefined;
}

export function serviceTitle(service: ObjectName): string {
  return `Service ${idOf(service)}`;
}

/** Gives `false` if something is behind the Service. */
export async function outageOf(
  reader: Reader,
  kindOf: (name: string) => ServedKind | undefined,
  { namespace, name, port }: ServicePort,
): Promise<Outage | false> {
  const [services, slices, recorder] = [kindOf('Service'), kindOf(ENDPOINT_SLICE), new Recorder()];
  if (!services || !slices) throw new Error('the server does not serve both Services and EndpointSlices');
  const service = await reader.get({ kind: services, namespace, name });
  if (!service) return { problem: 'does not exist', changedAt: 0 };
  const spec = member(service, 'spec');
  if (textAt(spec, 'type') === 'ExternalName') return false;
  let changedAt = writtenAt(recorder.record(services, service));
  if (port !== undefined && !listAt(spec, 'ports').some((each) => member(each, 'port') === port))
    return { problem: 'lacks the port that is called', changedAt };
  let isServed = false;
  await reader.list(
    { kind: slices, namespace },
    {
      metadataOnly: false,
      query: { labelSelector: `kubernetes.io/service-name=${name}` },
      onItem(slice) {
        changedAt = Math.max(changedAt, writtenAt(recorder.record(slices, slice)));
        isServed ||= listAt(slice, 'endpoints').some((each) => member(member(each, 'conditions'), 'ready') !== false);
      },
    },
  );
  return !isServed && { problem: 'has no ready endpoint', changedAt };
}
