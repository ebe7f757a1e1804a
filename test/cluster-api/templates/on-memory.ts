// Puts the memory provider in the place of a template's infrastructure provider.

const GROUP = 'infrastructure.cluster.x-k8s.io';
const API_VERSION = `${GROUP}/v1alpha1`;

export const isInfrastructure = ({ apiVersion }) => apiVersion.includes(GROUP);

/** Such as `MemoryMachineTemplate` for `AWSMachineTemplate`. It is undefined for a kind that Cluster API never sees. */
function memoryKind(kind: string): string | undefined {
  const role = /(?:Cluster|Machine|MachineTemplate|MachinePool)$/.exec(kind)?.[0];
  return role && `Memory${role}`;
}

function withMemoryReferences(value) {
  if (Array.isArray(value)) return value.map(withMemoryReferences);
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([key, item]) =>
    key === 'infrastructureRef'
      ? [
          key,
          {
            ...item,
            kind: memoryKind(item.kind),
            ...(item.apiVersion ? { apiVersion: API_VERSION } : { apiGroup: GROUP }),
          },
        ]
      : [key, withMemoryReferences(item)],
  );
  return Object.fromEntries(entries);
}

/** Everything but the infrastructure's objects, and the references to them, stays as it is. */
export function onMemory(objects) {
  return objects.flatMap((object) => {
    if (!isInfrastructure(object)) return withMemoryReferences(object);
    const kind = memoryKind(object.kind);
    const spec = kind === 'MemoryMachineTemplate' ? { template: { spec: {} } } : {};
    return kind ? { apiVersion: API_VERSION, kind, metadata: object.metadata, spec } : [];
  });
}
