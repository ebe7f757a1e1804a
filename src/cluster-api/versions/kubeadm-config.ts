import { always, ARGS, DROPPED, evenIfEmpty, FLAG, UNLESS_ZERO } from './codecs.ts';
import { DURATION } from './duration.ts';
import { valueAt, withValue } from './json.ts';
import type { Differences } from './older-version.ts';
import { CONDITIONS, FAILURE } from './shared-moves.ts';
import { type Codec, listOf, type Moves, SAME, table } from './table.ts';

const TYPE: Moves = { apiVersion: DROPPED, kind: DROPPED };
const PROGRAM: Moves = { extraArgs: ARGS };
const COMPONENT = table({ ...PROGRAM, extraVolumes: listOf(table({ readOnly: UNLESS_ZERO })) });
const ENDPOINT: Moves = { localAPIEndpoint: table({ bindPort: UNLESS_ZERO }) };
// `taints: []` asks for no taints, where the default is the control plane's.
const NODE: Moves = { ...TYPE, nodeRegistration: table({ kubeletExtraArgs: ARGS, taints: evenIfEmpty(SAME) }) };
const HEALTH_CHECK_TIMEOUT = 'timeouts.controlPlaneComponentHealthCheckSeconds';

const SPEC = table({
  'clusterConfiguration.apiServer.timeoutForControlPlane': [`initConfiguration.${HEALTH_CHECK_TIMEOUT}`, DURATION],
  clusterConfiguration: table({
    ...TYPE,
    apiServer: COMPONENT,
    controllerManager: COMPONENT,
    scheduler: COMPONENT,
    'etcd.local': table(PROGRAM),
    certificateValidityPeriodDays: UNLESS_ZERO,
    caCertificateValidityPeriodDays: UNLESS_ZERO,
    clusterName: DROPPED,
    kubernetesVersion: DROPPED,
    networking: DROPPED,
  }),
  initConfiguration: table(
    { ...NODE, ...ENDPOINT, bootstrapTokens: listOf(table({ ttl: ['ttlSeconds', DURATION] })) },
    ['timeouts'],
  ),
  joinConfiguration: table(
    {
      ...NODE,
      // Its presence makes the node a part of the control plane.
      controlPlane: evenIfEmpty(table(ENDPOINT)),
      'discovery.timeout': ['timeouts.tlsBootstrapSeconds', DURATION],
      'discovery.bootstrapToken': table({ unsafeSkipCAVerification: UNLESS_ZERO }),
      'discovery.file.kubeConfig.cluster': table({ insecureSkipTLSVerify: UNLESS_ZERO }),
      'discovery.file.kubeConfig.user.exec': table({ provideClusterInfo: UNLESS_ZERO }),
    },
    ['timeouts'],
  ),
  files: listOf(table({ append: UNLESS_ZERO })),
  'diskSetup.partitions': listOf(table({ layout: always(false) })),
  ignition: table({ containerLinuxConfig: table({ strict: UNLESS_ZERO }) }),
  useExperimentalRetryJoin: DROPPED,
});

/** The one timeout for the control plane of v1beta1 holds for both init and join. */
export const KUBEADM_CONFIG_SPEC: Codec = {
  ...SPEC,
  up(value, field) {
    const spec = SPEC.up(value, field);
    const path = HEALTH_CHECK_TIMEOUT.split('.');
    const seconds = valueAt(spec, ['initConfiguration', ...path]);
    return seconds === undefined ? spec : withValue(spec, ['joinConfiguration', ...path], seconds);
  },
};

export const KUBEADM_DROPPED =
  "useExperimentalRetryJoin, and clusterConfiguration's clusterName, kubernetesVersion and networking";

export const KUBEADM_CONFIG: Differences = {
  spec: KUBEADM_CONFIG_SPEC,
  status: table({ ...CONDITIONS, ...FAILURE, ready: ['initialization.dataSecretCreated', FLAG] }),
  columns: [{ name: 'Cluster', jsonPath: String.raw`.metadata.labels.cluster\.x-k8s\.io/cluster-name` }],
  dropped: KUBEADM_DROPPED,
};

export const KUBEADM_CONFIG_TEMPLATE: Differences = {
  spec: table({ template: always({}, table({ spec: KUBEADM_CONFIG_SPEC })) }),
  dropped: KUBEADM_DROPPED,
};
