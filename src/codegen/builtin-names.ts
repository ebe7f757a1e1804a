/** A name that several groups use goes to the one given here; the others get a prefix, as in `EventsV1Event`. */
const OWNERS: Readonly<Record<string, string>> = {
  CrossVersionObjectReference: 'autoscaling-v2',
  EndpointPort: 'discovery-v1',
  Event: 'core-v1',
  EventSeries: 'core-v1',
  HorizontalPodAutoscaler: 'autoscaling-v2',
  HorizontalPodAutoscalerSpec: 'autoscaling-v2',
  HorizontalPodAutoscalerStatus: 'autoscaling-v2',
  ResourceClaim: 'resource-v1',
  ServiceReference: 'admissionregistration-v1',
  Subject: 'rbac-v1',
  TokenRequest: 'authentication-v1',
  WebhookClientConfig: 'admissionregistration-v1',
};

/** The module that declares a schema's type: `apps-v1` for `io.k8s.api.apps.v1.Deployment`. */
export function moduleOf(schemaName: string): string {
  return schemaName.startsWith('io.k8s.apimachinery.') ? 'meta-v1' : schemaName.split('.').slice(-3, -1).join('-');
}

/** The exported name of a schema's type. It depends on no other schema, so a newer server renames nothing. */
export function typeNameOf(schemaName: string): string {
  const name = schemaName.slice(schemaName.lastIndexOf('.') + 1);
  const module = moduleOf(schemaName);
  if (!Object.hasOwn(OWNERS, name) || OWNERS[name] === module) return name;
  return module.replaceAll(/(?:^|-)(.)/g, (_match, initial: string) => initial.toUpperCase()) + name;
}

/** Throws if two schemas would be exported under one name. */
export function checkNames(schemaNames: Iterable<string>): void {
  const taken = new Map<string, string>();
  for (const schemaName of schemaNames) {
    const name = typeNameOf(schemaName);
    const rival = taken.get(name);
    if (rival) throw new Error(`${rival} and ${schemaName} are both named ${name}; add the older one to OWNERS`);
    taken.set(name, schemaName);
  }
}
