/** Stands for data in objects. No output may hold it. */
export const VALUE = 'hunter2 hunter2';

/** An object named `NAMESPACE/NAME` or `NAME`. */
export function object(apiVersion: string, kind: string, id: string, { metadata = {}, ...fields } = {}) {
  const [name, namespace] = id.split('/').toReversed();
  return { apiVersion, kind, metadata: { name: name || undefined, namespace, ...metadata }, ...fields };
}

export const namespace = (name: string, fields = {}) => object('v1', 'Namespace', name, fields);
export const configMap = (id: string, fields = {}) => object('v1', 'ConfigMap', id, fields);
export const gadget = (id: string, fields = {}) => object('example.com/v1', 'Gadget', id, fields);
export const ownedBy = (...ownerReferences: object[]) => ({ metadata: { ownerReferences } });

export function referenceTo({ apiVersion, kind, metadata: { name, uid } }) {
  return { apiVersion, kind, name, uid };
}

/** `status` is the default for that of its objects. */
export function crd(kind: string, { versions = ['v1'], status, ...spec } = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const schema = { openAPIV3Schema: { ...open, properties: status && { status: { ...open, default: status } } } };
  return object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.example.com`, {
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        schema,
        subresources: { status: {} },
      })),
      ...spec,
    },
  });
}

export function podTemplate(app: string, container = {}, spec = {}) {
  return {
    metadata: { labels: { app } },
    spec: { containers: [{ name: 'app', image: 'localhost/app:1', ...container }], ...spec },
  };
}

export function deployment(id: string, spec = {}, container = {}) {
  const app = id.split('/')[1];
  return object('apps/v1', 'Deployment', id, {
    spec: { selector: { matchLabels: { app } }, template: podTemplate(app, container), ...spec },
  });
}

/** It guards the creation of one resource in one namespace. */
export function webhook(name: string, clientConfig: object, where: string, resource: string) {
  return object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name, {
    webhooks: [
      {
        name: `${name}.example.com`,
        clientConfig,
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': where } },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: [resource] }],
      },
    ],
  });
}

export function lease(id: string, spec = {}, metadata = {}) {
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  return object('coordination.k8s.io/v1', 'Lease', id, {
    metadata,
    spec: { holderIdentity: VALUE, leaseDurationSeconds: 15, renewTime, ...spec },
  });
}
