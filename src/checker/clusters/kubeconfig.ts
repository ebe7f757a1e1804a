import type { ScenarioCluster, ScenarioObject } from './scenario-objects.ts';

/** Uses the reserved `.invalid` domain, so that a kubeconfig from a simulation can never reach a real host. */
export function hostOf(cluster: string): string {
  return `${cluster}.invalid`;
}

/** The scenario's name for a cluster that the runtime knows by its Secret. */
export function clusterBehind(address: string): string {
  return /\/(.+)-kubeconfig$/.exec(address)?.[1] ?? address;
}

function simulatedKubeconfig(name: string): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster: { server: `https://${hostOf(name)}` } }],
    users: [{ name, user: { token: 'no-real-token' } }],
  });
}

/** The Secret through which the operator reaches a further cluster. */
export function kubeconfigSecret(
  name: string,
  { labels, namespace = 'default' }: ScenarioCluster,
  value = simulatedKubeconfig(name),
): ScenarioObject {
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: `${name}-kubeconfig`, namespace, labels },
    stringData: { value },
  };
}
