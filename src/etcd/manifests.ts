// The Services, and the Pod and the claim of a member.

import type { Frozen, Manifest } from 'evenkeel';
import type { Affinity, PersistentVolumeClaim, Pod, Service } from 'evenkeel/kinds';
import type { EtcdCluster } from './kind.ts';
import { clientServiceOf, hostOf, labelsOf, ANNOTATION, PORTS, ROLE, urlOf } from './names.ts';
import type { DesiredState } from './desired-state.ts';

/** A member's bootstrap settings. etcd ignores them if its volume has data. */
export interface Start {
  readonly name: string;
  readonly isFirstMember: boolean;
  readonly hasClaim: boolean;
  /** The other members, each as `name=peerURL`. Only a learner is told of any. */
  readonly peers: readonly string[];
}

const DATA = '/var/etcd';
const PEER_TLS = '/etc/etcdtls/member/peer-tls';
const SERVER_TLS = '/etc/etcdtls/member/server-tls';
/** Later versions of busybox have an nslookup that ignores the search domains. */
const BUSYBOX = 'busybox:1.28.0-glibc';
const AWAIT_DNS = `waited=0
until nslookup "$1"; do
  waited=$((waited + 1))
  if [ "$waited" -eq "$2" ]; then echo "$1 does not resolve after $2 s"; exit 1; fi
  sleep 1
done`;

function serviceOf(cluster: EtcdCluster, name: string, ports: readonly (keyof typeof PORTS)[], more = {}) {
  const labels = labelsOf(cluster);
  return {
    metadata: { name, labels },
    spec: {
      selector: labels,
      ports: ports.map((port) => ({ name: port, port: PORTS[port], protocol: 'TCP' as const })),
      // Members must find each other before they are ready. Also, an alarm makes all of them unready, and a client must
      // connect to clear it.
      publishNotReadyAddresses: true,
      ...more,
    },
  };
}

export function peerService(cluster: EtcdCluster): Manifest<Service> {
  return serviceOf(cluster, cluster.metadata.name, ['client', 'peer'], { clusterIP: 'None' });
}

export function clientService(cluster: EtcdCluster, onlyVoters: boolean): Manifest<Service> {
  const selector = { ...labelsOf(cluster), ...(onlyVoters && { [ROLE]: 'voter' }) };
  return serviceOf(cluster, clientServiceOf(cluster), ['client'], { selector });
}

/** `generateName` has no effect beside a name. It tells tools which part is random, as on a StatefulSet's Pods. */
function identity(cluster: EtcdCluster, name: string) {
  return { name, generateName: `${cluster.metadata.name}-`, labels: { ...labelsOf(cluster), etcd_node: name } };
}

export function claimOf(
  cluster: EtcdCluster,
  { template }: DesiredState,
  name: string,
): Manifest<PersistentVolumeClaim> {
  return {
    metadata: { ...identity(cluster, name), annotations: { [ANNOTATION.template]: template } },
    spec: cluster.spec.pod?.persistentVolumeClaimSpec,
  };
}

export function flagsOf(cluster: EtcdCluster, { security }: DesiredState, start: Start): Record<string, string> {
  const host = hostOf(cluster, start.name);
  const peerUrl = urlOf(host, 'peer', security.peer);
  const tls = (prefix: string, files: string) => ({
    [`${prefix}client-cert-auth`]: 'true',
    [`${prefix}trusted-ca-file`]: `${files}-ca.crt`,
    [`${prefix}cert-file`]: `${files}.crt`,
    [`${prefix}key-file`]: `${files}.key`,
  });
  return {
    name: start.name,
    'data-dir': `${DATA}/data`,
    'listen-peer-urls': urlOf('0.0.0.0', 'peer', security.peer),
    'listen-client-urls': urlOf('0.0.0.0', 'client', security.client),
    'listen-metrics-urls': urlOf('0.0.0.0', 'metrics', false),
    'initial-advertise-peer-urls': peerUrl,
    'advertise-client-urls': urlOf(host, 'client', security.client),
    'initial-cluster': [...start.peers, `${start.name}=${peerUrl}`].join(),
    'initial-cluster-token': cluster.metadata.uid,
    ...(start.isFirstMember ? {} : { 'initial-cluster-state': 'existing' }),
    ...(security.peer ? tls('peer-', `${PEER_TLS}/peer`) : {}),
    ...(security.client ? tls('', `${SERVER_TLS}/server`) : {}),
  };
}

/**
 * If the first member restarted on an empty volume with the state `new`, it would start a second cluster. A Pod's
 * command is immutable, so the state comes from an annotation, which the kubelet reads at each start.
 */
const STATE_FROM_ANNOTATION = {
  name: 'ETCD_INITIAL_CLUSTER_STATE',
  valueFrom: { fieldRef: { fieldPath: `metadata.annotations['${ANNOTATION.state}']` } },
};

function affinityOf(cluster: EtcdCluster): Frozen<Affinity> | undefined {
  const { affinity, antiAffinity } = cluster.spec.pod ?? {};
  if (!antiAffinity) return affinity;
  const own = affinity?.podAntiAffinity;
  const apart = { labelSelector: { matchLabels: labelsOf(cluster) }, topologyKey: 'kubernetes.io/hostname' };
  const required = [...(own?.requiredDuringSchedulingIgnoredDuringExecution ?? []), apart];
  return { ...affinity, podAntiAffinity: { ...own, requiredDuringSchedulingIgnoredDuringExecution: required } };
}

export function podOf(cluster: EtcdCluster, desired: DesiredState, start: Start): Manifest<Pod> {
  const { name, isFirstMember, hasClaim } = start;
  const { pod = {}, TLS } = cluster.spec;
  const { peerSecret, serverSecret } = TLS?.static?.member ?? {};
  const secrets = [
    { name: 'member-peer-tls', mountPath: PEER_TLS, secretName: peerSecret },
    { name: 'member-server-tls', mountPath: SERVER_TLS, secretName: serverSecret },
  ].filter(({ secretName }) => secretName !== undefined);
  const common = {
    resources: pod.resources,
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  } as const;
  const { labels, ...names } = identity(cluster, name);
  return {
    metadata: {
      ...names,
      labels: { ...pod.labels, ...labels, [ROLE]: start.peers.length > 0 ? 'learner' : 'voter' },
      annotations: {
        ...pod.annotations,
        [ANNOTATION.version]: desired.version,
        [ANNOTATION.image]: desired.image,
        [ANNOTATION.template]: desired.template,
        [ANNOTATION.state]: isFirstMember ? 'new' : 'existing',
      },
    },
    spec: {
      hostname: name,
      subdomain: cluster.metadata.name,
      restartPolicy: 'Always',
      automountServiceAccountToken: false,
      // A Service called etcd would set variables that etcd takes for flags.
      enableServiceLinks: false,
      nodeSelector: pod.nodeSelector,
      affinity: affinityOf(cluster),
      tolerations: pod.tolerations,
      securityContext: pod.securityContext,
      initContainers: [
        {
          ...common,
          name: 'check-dns',
          image: pod.busyboxImage || BUSYBOX,
          command: ['/bin/sh', '-c', AWAIT_DNS, 'check-dns', hostOf(cluster, name), `${pod.DNSTimeoutInSecond ?? 0}`],
        },
      ],
      containers: [
        {
          ...common,
          name: 'etcd',
          image: desired.image,
          command: [
            '/usr/local/bin/etcd',
            ...Object.entries(flagsOf(cluster, desired, start)).map(([flag, value]) => `--${flag}=${value}`),
          ],
          env: isFirstMember ? [...(pod.etcdEnv ?? []), STATE_FROM_ANNOTATION] : pod.etcdEnv,
          ports: Object.entries(PORTS).map(([port, containerPort]) => ({ name: port, containerPort })),
          readinessProbe: { httpGet: { path: '/health', port: PORTS.metrics }, periodSeconds: 5, timeoutSeconds: 5 },
          volumeMounts: [
            { name: 'etcd-data', mountPath: DATA },
            ...secrets.map((secret) => ({ name: secret.name, mountPath: secret.mountPath, readOnly: true })),
          ],
        },
      ],
      volumes: [
        { name: 'etcd-data', ...(hasClaim ? { persistentVolumeClaim: { claimName: name } } : { emptyDir: {} }) },
        ...secrets.map((secret) => ({ name: secret.name, secret: { secretName: secret.secretName } })),
      ],
    },
  };
}
