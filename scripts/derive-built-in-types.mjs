// Writes the tables of facts that the embedded API server has about built-in kinds. Names, schemas and merge rules come
// from a real server; protobuf field numbers, and what Go does with a zero value, come from the struct tags of the
// Go modules of the same release. It needs Go and scripts/install-assets.sh: npx jiti scripts/derive-built-in-types.mjs
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startControlPlane } from '../test/support/control-plane.ts';
import { call } from '../test/support/server.ts';

const SERVED = {
  v1: `configmaps endpoints events limitranges namespaces nodes persistentvolumeclaims persistentvolumes pods
    podtemplates replicationcontrollers resourcequotas secrets serviceaccounts services`,
  'apps/v1': 'controllerrevisions daemonsets deployments replicasets statefulsets',
  'authentication.k8s.io/v1': 'tokenreviews',
  'authorization.k8s.io/v1': 'selfsubjectaccessreviews subjectaccessreviews',
  'autoscaling/v2': 'horizontalpodautoscalers',
  'batch/v1': 'cronjobs jobs',
  'networking.k8s.io/v1': 'ingressclasses ingresses ipaddresses networkpolicies servicecidrs',
  'policy/v1': 'poddisruptionbudgets',
  'rbac.authorization.k8s.io/v1': 'clusterrolebindings clusterroles rolebindings roles',
  'storage.k8s.io/v1':
    'csidrivers csinodes csistoragecapacities storageclasses volumeattachments volumeattributesclasses',
  'admissionregistration.k8s.io/v1': `mutatingwebhookconfigurations validatingadmissionpolicies
    validatingadmissionpolicybindings validatingwebhookconfigurations`,
  'apiextensions.k8s.io/v1': 'customresourcedefinitions',
  'scheduling.k8s.io/v1': 'priorityclasses',
  'coordination.k8s.io/v1': 'leases',
  'discovery.k8s.io/v1': 'endpointslices',
  'apiregistration.k8s.io/v1': 'apiservices',
  'certificates.k8s.io/v1': 'certificatesigningrequests',
  'flowcontrol.apiserver.k8s.io/v1': 'flowschemas prioritylevelconfigurations',
  'node.k8s.io/v1': 'runtimeclasses',
  'resource.k8s.io/v1': 'deviceclasses resourceclaims resourceclaimtemplates resourceslices',
  'autoscaling/v1': 'horizontalpodautoscalers',
  'events.k8s.io/v1': 'events',
};
const SUBRESOURCES = ['binding', 'eviction', 'finalize', 'scale', 'status'];
const OTHER_TYPES = [
  'autoscaling.v1.Scale',
  'core.v1.Binding',
  'policy.v1.Eviction',
  'meta.v1.DeleteOptions',
  'meta.v1.ListMeta',
];

const short = (name) => name.split('.').slice(-3).join('.');
const models = new Map();
const resources = [];
const types = {};

const plane = await startControlPlane();
const get = async (path) => (await call(plane, 'GET', path)).body;
const version = await get('/version');
for (const [apiVersion, plurals] of Object.entries(SERVED)) {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  const { schemas } = (await get(`/openapi/v3${root}`)).components;
  for (const [name, schema] of Object.entries(schemas)) models.set(short(name), { name, schema });
  const listed = (await get(root)).resources;
  for (const plural of plurals.split(/\s+/)) {
    const { kind, namespaced, verbs, shortNames, categories } = listed.find(({ name }) => name === plural);
    const isKind = (id) => id.kind === kind && [id.group, id.version].filter(Boolean).join('/') === apiVersion;
    const type = Object.keys(schemas).find((name) => schemas[name]['x-kubernetes-group-version-kind']?.some(isKind));
    const subresources = SUBRESOURCES.filter((part) => listed.some(({ name }) => name === `${plural}/${part}`));
    const names = { apiVersion, kind, plural, shortNames, categories };
    resources.push({ ...names, type: short(type), namespaced, verbs: verbs.join(' '), subresources });
  }
}
await plane.stop();

const packages = new Map();
function goSource(name) {
  const [module, ...folders] = name.split('.').slice(2, -1);
  const id = [module, ...folders].join('/');
  if (!packages.has(id)) {
    const release = `k8s.io/${module}@${version.gitVersion.replace('v1.', 'v0.')}`;
    const { Dir } = JSON.parse(execFileSync('go', ['mod', 'download', '-json', release], { cwd: tmpdir() }));
    const files = readdirSync(join(Dir, ...folders)).filter((file) => /^types.*(?<!_test)\.go$/.test(file));
    packages.set(id, files.map((file) => readFileSync(join(Dir, ...folders, file), 'utf8')).join('\n'));
  }
  return packages.get(id);
}

/** A struct's fields by their JSON names. Those of an inlined struct have its field number before their own. */
function goFields(source, struct, outer = []) {
  const body = new RegExp(`^type ${struct} struct \\{\\n([^]*?)^\\}`, 'm').exec(source)?.[1] ?? '';
  const fields = {};
  for (const [, declaration, tags] of body.matchAll(/^\t(\w[^`\n]*?)\s+`(.*)`/gm)) {
    const [name, ...options] = /json:"([^"]*)"/.exec(tags)[1].split(',');
    const number = /protobuf:"\w+,(\d+)/.exec(tags)?.[1];
    const tag = number ? [...outer, Number(number)] : undefined;
    const type = declaration.split(/\s+/).at(-1);
    if (name === '') Object.assign(fields, goFields(source, type, tag));
    else fields[name] = { tag, pointer: type.startsWith('*'), options };
  }
  return fields;
}

function typeOf(schema) {
  const reference = schema.$ref ?? schema.allOf?.[0].$ref;
  if (reference) return visit(short(reference));
  if (schema.type === 'array') return `[]${typeOf(schema.items)}`;
  if (schema.type === 'object') return `{}${typeOf(schema.additionalProperties)}`;
  return schema.format ?? schema.type;
}

function absenceOf(type, go) {
  if (!go) return undefined;
  const omitted = go.options.includes('omitempty');
  if (go.options.includes('omitzero') || (go.pointer && omitted)) return 'absent';
  if (go.pointer || /^(Micro)?Time$|^RawExtension$/.test(type)) return 'null';
  if (/^(\[\]|\{\}|byte$)/.test(type)) return omitted ? undefined : 'null';
  return omitted && /^(string|boolean|int32|int64|double)$/.test(type) ? undefined : 'zero';
}

function visit(id) {
  const { name, schema } = models.get(id);
  const struct = id.split('.').at(-1);
  // A type without properties has an encoding of its own, which the server knows by this name.
  if (!schema.properties) return struct;
  if (types[id]) return id;
  const fields = {};
  types[id] = { atomic: schema['x-kubernetes-map-type'] === 'atomic' || undefined, fields };
  const go = goFields(goSource(name), struct);
  const inherited = ['kind', 'apiVersion'].filter((key) => !go[key]);
  for (const key of new Set([...inherited, ...Object.keys(go), ...Object.keys(schema.properties)])) {
    const property = schema.properties[key];
    if (!property) continue;
    if (!go[key] && !inherited.includes(key)) throw new Error(`${name}.${key} has no struct tag`);
    const type = typeOf(property);
    const patch = property['x-kubernetes-patch-strategy'];
    const mergeKey = property['x-kubernetes-patch-merge-key'];
    const merged = patch?.includes('merge') ? (mergeKey ? 'map' : 'set') : undefined;
    const list = property['x-kubernetes-list-type'] ?? merged;
    fields[key] = {
      type,
      tag: go[key]?.tag,
      unset: absenceOf(type, go[key]),
      required: schema.required?.includes(key) || undefined,
      default: typeof property.default === 'object' ? undefined : property.default,
      enum: property.enum,
      list: list === 'atomic' ? undefined : list,
      keys: list === 'map' ? (property['x-kubernetes-list-map-keys'] ?? [mergeKey]) : undefined,
      map: property['x-kubernetes-map-type'],
      patch,
      mergeKey,
    };
  }
  return id;
}

for (const id of [...resources.map(({ type }) => type), ...OTHER_TYPES]) visit(id);

const header = `// Derived from Kubernetes ${version.gitVersion} by scripts/derive-built-in-types.mjs. Do not edit.\n`;
const typeLines = Object.keys(types)
  .toSorted()
  .map((id) => `'${id}': ${JSON.stringify(types[id])},`);
const { major, minor, gitVersion } = version;
const files = {
  'src/apiserver/schema/built-in-types.generated.ts': `import type { TypeFacts } from './type-facts.ts';

/** The Go types behind the built-in kinds. */
export const BUILT_IN_TYPES: Readonly<Record<string, TypeFacts>> = {\n${typeLines.join('\n')}\n};`,
  'src/apiserver/resources/built-in/resources.generated.ts': `import type { ResourceFacts } from '../../schema/type-facts.ts';

/** The release that these facts describe. */
export const RELEASE = ${JSON.stringify({ major, minor, gitVersion })};

/** The built-in kinds that are served. */
export const BUILT_IN_RESOURCES: readonly ResourceFacts[] = ${JSON.stringify(resources)};`,
};
for (const [file, text] of Object.entries(files)) writeFileSync(file, header + text);
execFileSync('npx', ['oxfmt', ...Object.keys(files)], { stdio: 'inherit' });
