import { parseAllDocuments } from 'yaml';

/** What a component needs to run outside the cluster. The rest is for its Pod and for cert-manager. */
const DEFINITIONS = /^(?:Namespace|CustomResourceDefinition|\w+WebhookConfiguration)$/;

/**
 * The objects of a component's kustomized manifests, with every webhook sent to `origin` and trusting `ca`. They have
 * the label that `clusterctl init` adds. Those of cert-manager are left out, and so are the Pod's, unless `all` is set.
 */
export function componentObjects(manifests: string, { origin, ca, all = false }) {
  const redirect = (holder) => {
    holder.clientConfig = { url: origin + holder.clientConfig.service.path, caBundle: btoa(ca) };
  };
  const objects = parseAllDocuments(withDefaults(manifests))
    .map((document) => document.toJS())
    .filter(({ apiVersion, kind }) => (all ? !apiVersion.startsWith('cert-manager.io/') : DEFINITIONS.test(kind)));
  for (const object of objects) {
    object.metadata.labels = { ...object.metadata.labels, 'clusterctl.cluster.x-k8s.io': '' };
    object.webhooks?.forEach(redirect);
    if (object.spec?.conversion?.webhook) redirect(object.spec.conversion.webhook);
  }
  return objects;
}

/** Gives each of clusterctl's variables its default. */
function withDefaults(manifests: string): string {
  return manifests.replaceAll(/\$\{\w+:=([^}]*)\}/g, '$1');
}
