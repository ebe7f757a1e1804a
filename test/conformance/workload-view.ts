const COLLECTIONS = [
  ...['pods', 'persistentvolumeclaims', 'endpoints'].map((plural) => ['api/v1', plural]),
  ...['deployments', 'replicasets', 'statefulsets', 'daemonsets', 'controllerrevisions'].map((plural) => [
    'apis/apps/v1',
    plural,
  ]),
  ['apis/batch/v1', 'jobs'],
  ['apis/batch/v1', 'cronjobs'],
  ['apis/policy/v1', 'poddisruptionbudgets'],
  ['apis/discovery.k8s.io/v1', 'endpointslices'],
];
/** Bookkeeping, and what the controllers write for their own use. */
const HIDDEN = new Set([
  'resourceVersion',
  'managedFields',
  'creationTimestamp',
  'lastProbeTime',
  'lastUpdateTime',
  'lastTransitionTime',
  ...['desired-replicas', 'max-replicas', 'revision-history'].map((name) => `deployment.kubernetes.io/${name}`),
  'endpoints.kubernetes.io/last-change-trigger-time',
  'pv.kubernetes.io/bound-by-controller',
  'volume.beta.kubernetes.io/storage-provisioner',
  'volume.kubernetes.io/storage-provisioner',
]);
/** Lists whose order means nothing. */
const UNORDERED = new Set(['conditions', 'addresses', 'notReadyAddresses', 'endpoints', 'subsets', 'ports', 'volumes']);
const byJson = (a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1);

/** The part of an object that is compared. */
function shown(object, kind) {
  const { metadata, spec, status } = object;
  // How many steps a rollout takes depends on timing.
  if (kind === 'replicasets')
    return {
      ...object,
      metadata: { ...metadata, generation: undefined },
      status: { ...status, observedGeneration: status.observedGeneration === metadata.generation },
    };
  if (kind === 'endpointslices')
    return {
      ...object,
      metadata: { ...metadata, generation: undefined },
      endpoints: object.endpoints?.map((each) => ({ ...each, nodeName: undefined })),
    };
  if (kind === 'controllerrevisions') return { ...object, data: object.data.spec.template.spec };
  if (kind !== 'pods') return object;
  // The real DaemonSet controller leaves the binding to the scheduler, with an affinity and tolerations.
  const term = spec.affinity?.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0];
  const node = metadata.labels?.['pod-template-generation'] && (spec.nodeName ?? term.matchFields[0].values[0]);
  return {
    metadata: {
      ...metadata,
      finalizers:
        metadata.finalizers?.filter((name) => name !== 'batch.kubernetes.io/job-tracking').join() || undefined,
    },
    spec: { ...spec, affinity: undefined, tolerations: undefined, nodeName: node },
    status: [status.phase, status.conditions?.find(({ type }) => type === 'Ready')?.status],
  };
}

/** All workloads of a namespace and what they have made, with names in place of what each cluster chooses freely. */
export async function workloadView(ask, namespace) {
  const lists = await Promise.all(
    COLLECTIONS.map(([root, plural]) => ask('GET', `/${root}/namespaces/${namespace}/${plural}`)),
  );
  const all = lists.flatMap(({ body }, index) => body.items.map((object) => ({ object, kind: COLLECTIONS[index][1] })));
  const names = [];
  for (const { object, kind } of all) {
    const { name, generateName, labels = {} } = object.metadata;
    if (generateName && !labels['apps.kubernetes.io/pod-index']) names.unshift([name, `${generateName}*`]);
    const template = kind === 'replicasets' ? object.spec.template : object.data?.spec.template;
    if (template) names.push([name.split('-').at(-1), `(${template.spec.containers[0].image})`]);
  }
  const plain = (text) =>
    names
      .reduce((result, [name, alias]) => result.replaceAll(name, alias), text)
      .replaceAll(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g, '(uid)')
      .replaceAll(/^20\d\d-.*Z$/g, '(time)')
      .replaceAll(/^10\.244\..*/g, '(address)')
      .replaceAll(/-\d{8}\b/g, '-(minute)');
  const clean = (value, key) => {
    if (typeof value === 'string') return plain(value);
    if (Array.isArray(value)) return UNORDERED.has(key) ? value.map(clean).sort(byJson) : value.map(clean);
    if (typeof value !== 'object' || value === null) return value ?? undefined;
    const entries = Object.entries(value).filter(([name]) => !HIDDEN.has(name));
    const kept = entries.map(([name, part]) => [name, clean(part, name)]).filter(([, part]) => part !== undefined);
    return kept.length === 0 && key === 'annotations' ? undefined : Object.fromEntries(kept.sort(byJson));
  };
  const view = {};
  for (const { object, kind } of all) {
    const { apiVersion: _, kind: __, ...rest } = shown(object, kind);
    const id = `${kind}/${plain(object.metadata.name)}`;
    view[id] = [...(view[id] ?? []), clean(rest)].sort(byJson);
  }
  return view;
}
