import { z } from 'zod';
import { invalidData } from '../host-error.ts';
import { type CloudConfig, parseYaml } from './cloud-config.ts';

const API_VERSION = 'kubeadm.k8s.io/v1beta4';
const CONFIG_FILES = ['/run/kubeadm/kubeadm.yaml', '/run/kubeadm/kubeadm-join-config.yaml'];

const Args = z.array(z.object({ name: z.string(), value: z.string().default('') }));
const Taint = z.object({ key: z.string(), value: z.string().optional(), effect: z.string() });
const Listener = z.looseObject({ bindPort: z.int().min(0).max(65_535).optional() });
const Discovery = z.object({ token: z.string(), apiServerEndpoint: z.string() }).partial();
const NodeConfiguration = z.looseObject({
  kind: z.string(),
  nodeRegistration: z
    .looseObject({ name: z.string().optional(), taints: z.array(Taint).nullish(), kubeletExtraArgs: Args.nullish() })
    .optional(),
  localAPIEndpoint: Listener.optional(),
  controlPlane: z.looseObject({ localAPIEndpoint: Listener.optional() }).nullish(),
  discovery: z.object({ bootstrapToken: Discovery.nullish() }).optional(),
  bootstrapTokens: z.array(z.unknown()).optional(),
});
const Component = z.looseObject({
  extraArgs: Args.nullish(),
  extraEnvs: z.array(z.unknown()).nullish(),
  extraVolumes: z.array(z.looseObject({ hostPath: z.string(), mountPath: z.string() })).nullish(),
});
const ClusterConfiguration = z.looseObject({
  controlPlaneEndpoint: z.string().optional(),
  certificatesDir: z.string().optional(),
  featureGates: z.record(z.string(), z.boolean()).optional(),
  apiServer: Component.extend({ certSANs: z.array(z.string()).optional() }).optional(),
  controllerManager: Component.optional(),
  scheduler: Component.optional(),
  etcd: z
    .looseObject({
      external: z.unknown().optional(),
      local: Component.extend({
        dataDir: z.string().optional(),
        serverCertSANs: z.array(z.string()).optional(),
        peerCertSANs: z.array(z.string()).optional(),
      }).optional(),
    })
    .optional(),
});
export type ClusterConfiguration = z.infer<typeof ClusterConfiguration>;
export type ComponentConfiguration = z.infer<typeof Component>;

/** How a host registers as a Node. */
export interface Registration {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly z.infer<typeof Taint>[];
}

/** What the kubeadm config in the bootstrap data tells a host to do. */
export interface Instructions {
  readonly role: 'init' | 'join' | 'worker';
  readonly node: Registration;
  readonly port?: number | undefined;
  /** Set only for `init`. A member that joins reads the ClusterConfiguration from the cluster. */
  readonly cluster?: ClusterConfiguration | undefined;
  readonly bootstrapTokens?: readonly unknown[] | undefined;
  readonly discovery?: z.infer<typeof Discovery> | undefined;
  readonly skipped: readonly string[];
}

const CONTROL_PLANE_ROLE = 'node-role.kubernetes.io/control-plane';
/** The fields that are applied, or that need no action here. Any other field is reported as skipped. */
const UNDERSTOOD = [
  'apiVersion',
  'kind',
  'nodeRegistration',
  'localAPIEndpoint',
  'controlPlane',
  'bootstrapTokens',
  'discovery',
  'timeouts',
];
const UNDERSTOOD_OF_NODE = [
  'name',
  'taints',
  'kubeletExtraArgs',
  'imagePullPolicy',
  'imagePullSerial',
  'ignorePreflightErrors',
];

/** Data with no kubeadm config makes a worker. */
export function instructionsIn({ files }: CloudConfig, hostname: string): Instructions {
  const text = CONFIG_FILES.map((path) => files.get(path)?.toString()).find(Boolean) ?? '';
  const documents = text.split(/^---\s*$/m).flatMap((part) => {
    const document = parseYaml(part, 'the kubeadm config');
    return document ? shaped(z.looseObject({ kind: z.string() }), document) : [];
  });
  const own = documents.find(({ kind }) => kind === 'InitConfiguration' || kind === 'JoinConfiguration');
  const cluster = documents.find(({ kind }) => kind === 'ClusterConfiguration');
  if (own) checkVersion(own);
  const config = shaped(NodeConfiguration, own ?? { kind: '' });
  const role = cluster || config.kind === 'InitConfiguration' ? 'init' : config.controlPlane ? 'join' : 'worker';

  const { name, taints, kubeletExtraArgs } = config.nodeRegistration ?? {};
  const pairs = (kubeletExtraArgs ?? []).flatMap((arg) => (arg.name === 'node-labels' ? arg.value.split(',') : []));
  const labels = Object.fromEntries(
    pairs.filter(Boolean).map((pair) => [pair.split('=')[0] ?? '', pair.split('=')[1] ?? '']),
  );
  const isWorker = role === 'worker';
  return {
    role,
    node: {
      name: (name || hostname).toLowerCase(),
      labels: isWorker ? labels : { ...labels, [CONTROL_PLANE_ROLE]: '' },
      taints: taints ?? (isWorker ? [] : [{ key: CONTROL_PLANE_ROLE, effect: 'NoSchedule' }]),
    },
    port: (config.controlPlane ?? config).localAPIEndpoint?.bindPort || undefined,
    cluster: cluster && clusterConfigurationOf(cluster),
    bootstrapTokens: config.bootstrapTokens,
    discovery: config.discovery?.bootstrapToken ?? undefined,
    skipped: [
      ...documents.filter((each) => each !== own && each !== cluster).map(({ kind }) => kind),
      ...keysBeyond(config, UNDERSTOOD),
      ...keysBeyond(config.nodeRegistration ?? {}, UNDERSTOOD_OF_NODE).map((key) => `nodeRegistration.${key}`),
      ...(kubeletExtraArgs ?? [])
        .filter((arg) => arg.name !== 'node-labels')
        .map((arg) => `the kubelet's --${arg.name}`),
      ...((config.controlPlane ?? config).localAPIEndpoint?.advertiseAddress ? ['advertiseAddress'] : []),
    ],
  };
}

export function clusterConfigurationOf(document: unknown): ClusterConfiguration {
  checkVersion(shaped(z.looseObject({}), document));
  return shaped(ClusterConfiguration, document);
}

/** A document for kubeadm. */
export function documentOf(kind: string, fields: object): string {
  return `---\n${JSON.stringify({ ...fields, apiVersion: API_VERSION, kind }, undefined, 2)}\n`;
}

function keysBeyond(object: object, known: readonly string[]): string[] {
  const isSet = (value: unknown): boolean =>
    typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : Boolean(value);
  return Object.entries(object).flatMap(([key, value]) => (!known.includes(key) && isSet(value) ? key : []));
}

function checkVersion({ apiVersion }: Readonly<Record<string, unknown>>): void {
  if (apiVersion !== API_VERSION)
    throw invalidData(`the kubeadm config is not of ${API_VERSION}; use Kubernetes 1.31 or later`);
}

function shaped<T>(schema: z.ZodType<T>, document: unknown): T {
  const parsed = schema.safeParse(document);
  if (parsed.success) return parsed.data;
  const place = parsed.error.issues[0]?.path.join('.') || 'a document';
  throw invalidData(`in the kubeadm config, ${place} is malformed; fix the bootstrap config, and replace the Machine`);
}
