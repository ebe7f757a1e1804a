// Generated from a Kubernetes API server's OpenAPI by "npm run generate:kinds". Do not edit.
import { z } from 'zod';
import type * as kinds from '../model/builtin/index.generated.ts';
import { type ObjectSchema, objectSchema } from './object-schema.ts';
import { IntOrString, Quantity, templateMeta } from './primitives.ts';

const RollingUpdateDaemonSet = objectSchema<kinds.RollingUpdateDaemonSet>({
  maxSurge: IntOrString.optional(),
  maxUnavailable: IntOrString.optional(),
});

export type DaemonSetUpdateStrategy = kinds.DaemonSetUpdateStrategy;
export const DaemonSetUpdateStrategy: ObjectSchema<DaemonSetUpdateStrategy> =
  objectSchema<kinds.DaemonSetUpdateStrategy>({
    rollingUpdate: RollingUpdateDaemonSet.optional(),
    type: z.enum(['OnDelete', 'RollingUpdate']).optional(),
  });

const RollingUpdateDeployment = objectSchema<kinds.RollingUpdateDeployment>({
  maxSurge: IntOrString.optional(),
  maxUnavailable: IntOrString.optional(),
});

export type DeploymentStrategy = kinds.DeploymentStrategy;
export const DeploymentStrategy: ObjectSchema<DeploymentStrategy> = objectSchema<kinds.DeploymentStrategy>({
  rollingUpdate: RollingUpdateDeployment.optional(),
  type: z.enum(['Recreate', 'RollingUpdate']).optional(),
});

const RollingUpdateStatefulSetStrategy = objectSchema<kinds.RollingUpdateStatefulSetStrategy>({
  maxUnavailable: IntOrString.optional(),
  partition: z.int32().optional(),
});

export type StatefulSetUpdateStrategy = kinds.StatefulSetUpdateStrategy;
export const StatefulSetUpdateStrategy: ObjectSchema<StatefulSetUpdateStrategy> =
  objectSchema<kinds.StatefulSetUpdateStrategy>({
    rollingUpdate: RollingUpdateStatefulSetStrategy.optional(),
    type: z.enum(['OnDelete', 'RollingUpdate']).optional(),
  });

const PodFailurePolicyOnExitCodesRequirement = objectSchema<kinds.PodFailurePolicyOnExitCodesRequirement>({
  containerName: z.string().optional(),
  operator: z.enum(['In', 'NotIn']),
  values: z.array(z.int32()).meta({ 'x-kubernetes-list-type': 'set' }),
});

const PodFailurePolicyOnPodConditionsPattern = objectSchema<kinds.PodFailurePolicyOnPodConditionsPattern>({
  status: z.string(),
  type: z.string(),
});

const PodFailurePolicyRule = objectSchema<kinds.PodFailurePolicyRule>({
  action: z.enum(['Count', 'FailIndex', 'FailJob', 'Ignore']),
  onExitCodes: PodFailurePolicyOnExitCodesRequirement.optional(),
  onPodConditions: z
    .array(PodFailurePolicyOnPodConditionsPattern)
    .meta({ 'x-kubernetes-list-type': 'atomic' })
    .optional(),
});

const PodFailurePolicy = objectSchema<kinds.PodFailurePolicy>({
  rules: z.array(PodFailurePolicyRule).meta({ 'x-kubernetes-list-type': 'atomic' }),
});

const LabelSelectorRequirement = objectSchema<kinds.LabelSelectorRequirement>({
  key: z.string(),
  operator: z.string(),
  values: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
});

export type LabelSelector = kinds.LabelSelector;
export const LabelSelector: ObjectSchema<LabelSelector> = objectSchema<kinds.LabelSelector>({
  matchExpressions: z.array(LabelSelectorRequirement).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  matchLabels: z.record(z.string(), z.string()).optional(),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

const SuccessPolicyRule = objectSchema<kinds.SuccessPolicyRule>({
  succeededCount: z.int32().optional(),
  succeededIndexes: z.string().optional(),
});

const SuccessPolicy = objectSchema<kinds.SuccessPolicy>({
  rules: z.array(SuccessPolicyRule).meta({ 'x-kubernetes-list-type': 'atomic' }),
});

const NodeSelectorRequirement = objectSchema<kinds.NodeSelectorRequirement>({
  key: z.string(),
  operator: z.enum(['DoesNotExist', 'Exists', 'Gt', 'In', 'Lt', 'NotIn']),
  values: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
});

const NodeSelectorTerm = objectSchema<kinds.NodeSelectorTerm>({
  matchExpressions: z.array(NodeSelectorRequirement).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  matchFields: z.array(NodeSelectorRequirement).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

const PreferredSchedulingTerm = objectSchema<kinds.PreferredSchedulingTerm>({
  preference: NodeSelectorTerm,
  weight: z.int32(),
});

export type NodeSelector = kinds.NodeSelector;
export const NodeSelector: ObjectSchema<NodeSelector> = objectSchema<kinds.NodeSelector>({
  nodeSelectorTerms: z.array(NodeSelectorTerm).meta({ 'x-kubernetes-list-type': 'atomic' }),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

const NodeAffinity = objectSchema<kinds.NodeAffinity>({
  preferredDuringSchedulingIgnoredDuringExecution: z
    .array(PreferredSchedulingTerm)
    .meta({ 'x-kubernetes-list-type': 'atomic' })
    .optional(),
  requiredDuringSchedulingIgnoredDuringExecution: NodeSelector.optional(),
});

const PodAffinityTerm = objectSchema<kinds.PodAffinityTerm>({
  labelSelector: LabelSelector.optional(),
  matchLabelKeys: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  mismatchLabelKeys: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  namespaceSelector: LabelSelector.optional(),
  namespaces: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  topologyKey: z.string(),
});

const WeightedPodAffinityTerm = objectSchema<kinds.WeightedPodAffinityTerm>({
  podAffinityTerm: PodAffinityTerm,
  weight: z.int32(),
});

const PodAffinity = objectSchema<kinds.PodAffinity>({
  preferredDuringSchedulingIgnoredDuringExecution: z
    .array(WeightedPodAffinityTerm)
    .meta({ 'x-kubernetes-list-type': 'atomic' })
    .optional(),
  requiredDuringSchedulingIgnoredDuringExecution: z
    .array(PodAffinityTerm)
    .meta({ 'x-kubernetes-list-type': 'atomic' })
    .optional(),
});

const PodAntiAffinity = objectSchema<kinds.PodAntiAffinity>({
  preferredDuringSchedulingIgnoredDuringExecution: z
    .array(WeightedPodAffinityTerm)
    .meta({ 'x-kubernetes-list-type': 'atomic' })
    .optional(),
  requiredDuringSchedulingIgnoredDuringExecution: z
    .array(PodAffinityTerm)
    .meta({ 'x-kubernetes-list-type': 'atomic' })
    .optional(),
});

export type Affinity = kinds.Affinity;
export const Affinity: ObjectSchema<Affinity> = objectSchema<kinds.Affinity>({
  nodeAffinity: NodeAffinity.optional(),
  podAffinity: PodAffinity.optional(),
  podAntiAffinity: PodAntiAffinity.optional(),
});

export type ConfigMapKeySelector = kinds.ConfigMapKeySelector;
export const ConfigMapKeySelector: ObjectSchema<ConfigMapKeySelector> = objectSchema<kinds.ConfigMapKeySelector>({
  key: z.string(),
  name: z.string().optional(),
  optional: z.boolean().optional(),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

const ObjectFieldSelector = objectSchema<kinds.ObjectFieldSelector>({
  apiVersion: z.string().optional(),
  fieldPath: z.string(),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

const FileKeySelector = objectSchema<kinds.FileKeySelector>({
  key: z.string(),
  optional: z.boolean().optional(),
  path: z.string(),
  volumeName: z.string(),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

const ResourceFieldSelector = objectSchema<kinds.ResourceFieldSelector>({
  containerName: z.string().optional(),
  divisor: Quantity.optional(),
  resource: z.string(),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

export type SecretKeySelector = kinds.SecretKeySelector;
export const SecretKeySelector: ObjectSchema<SecretKeySelector> = objectSchema<kinds.SecretKeySelector>({
  key: z.string(),
  name: z.string().optional(),
  optional: z.boolean().optional(),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

const EnvVarSource = objectSchema<kinds.EnvVarSource>({
  configMapKeyRef: ConfigMapKeySelector.optional(),
  fieldRef: ObjectFieldSelector.optional(),
  fileKeyRef: FileKeySelector.optional(),
  resourceFieldRef: ResourceFieldSelector.optional(),
  secretKeyRef: SecretKeySelector.optional(),
});

export type EnvVar = kinds.EnvVar;
export const EnvVar: ObjectSchema<EnvVar> = objectSchema<kinds.EnvVar>({
  name: z.string(),
  value: z.string().optional(),
  valueFrom: EnvVarSource.optional(),
});

const ConfigMapEnvSource = objectSchema<kinds.ConfigMapEnvSource>({
  name: z.string().optional(),
  optional: z.boolean().optional(),
});

const SecretEnvSource = objectSchema<kinds.SecretEnvSource>({
  name: z.string().optional(),
  optional: z.boolean().optional(),
});

export type EnvFromSource = kinds.EnvFromSource;
export const EnvFromSource: ObjectSchema<EnvFromSource> = objectSchema<kinds.EnvFromSource>({
  configMapRef: ConfigMapEnvSource.optional(),
  prefix: z.string().optional(),
  secretRef: SecretEnvSource.optional(),
});

const ExecAction = objectSchema<kinds.ExecAction>({
  command: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
});

const HTTPHeader = objectSchema<kinds.HTTPHeader>({
  name: z.string(),
  value: z.string(),
});

const HTTPGetAction = objectSchema<kinds.HTTPGetAction>({
  host: z.string().optional(),
  httpHeaders: z.array(HTTPHeader).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  path: z.string().optional(),
  port: IntOrString,
  scheme: z.enum(['HTTP', 'HTTPS']).optional(),
});

const SleepAction = objectSchema<kinds.SleepAction>({
  seconds: z.int(),
});

const TCPSocketAction = objectSchema<kinds.TCPSocketAction>({
  host: z.string().optional(),
  port: IntOrString,
});

const LifecycleHandler = objectSchema<kinds.LifecycleHandler>({
  exec: ExecAction.optional(),
  httpGet: HTTPGetAction.optional(),
  sleep: SleepAction.optional(),
  tcpSocket: TCPSocketAction.optional(),
});

export type Lifecycle = kinds.Lifecycle;
export const Lifecycle: ObjectSchema<Lifecycle> = objectSchema<kinds.Lifecycle>({
  postStart: LifecycleHandler.optional(),
  preStop: LifecycleHandler.optional(),
  stopSignal: z
    .enum([
      'SIGABRT',
      'SIGALRM',
      'SIGBUS',
      'SIGCHLD',
      'SIGCLD',
      'SIGCONT',
      'SIGFPE',
      'SIGHUP',
      'SIGILL',
      'SIGINT',
      'SIGIO',
      'SIGIOT',
      'SIGKILL',
      'SIGPIPE',
      'SIGPOLL',
      'SIGPROF',
      'SIGPWR',
      'SIGQUIT',
      'SIGRTMAX',
      'SIGRTMAX-1',
      'SIGRTMAX-10',
      'SIGRTMAX-11',
      'SIGRTMAX-12',
      'SIGRTMAX-13',
      'SIGRTMAX-14',
      'SIGRTMAX-2',
      'SIGRTMAX-3',
      'SIGRTMAX-4',
      'SIGRTMAX-5',
      'SIGRTMAX-6',
      'SIGRTMAX-7',
      'SIGRTMAX-8',
      'SIGRTMAX-9',
      'SIGRTMIN',
      'SIGRTMIN+1',
      'SIGRTMIN+10',
      'SIGRTMIN+11',
      'SIGRTMIN+12',
      'SIGRTMIN+13',
      'SIGRTMIN+14',
      'SIGRTMIN+15',
      'SIGRTMIN+2',
      'SIGRTMIN+3',
      'SIGRTMIN+4',
      'SIGRTMIN+5',
      'SIGRTMIN+6',
      'SIGRTMIN+7',
      'SIGRTMIN+8',
      'SIGRTMIN+9',
      'SIGSEGV',
      'SIGSTKFLT',
      'SIGSTOP',
      'SIGSYS',
      'SIGTERM',
      'SIGTRAP',
      'SIGTSTP',
      'SIGTTIN',
      'SIGTTOU',
      'SIGURG',
      'SIGUSR1',
      'SIGUSR2',
      'SIGVTALRM',
      'SIGWINCH',
      'SIGXCPU',
      'SIGXFSZ',
    ])
    .optional(),
});

const GRPCAction = objectSchema<kinds.GRPCAction>({
  port: z.int32(),
  service: z.string().optional(),
});

export type Probe = kinds.Probe;
export const Probe: ObjectSchema<Probe> = objectSchema<kinds.Probe>({
  exec: ExecAction.optional(),
  failureThreshold: z.int32().optional(),
  grpc: GRPCAction.optional(),
  httpGet: HTTPGetAction.optional(),
  initialDelaySeconds: z.int32().optional(),
  periodSeconds: z.int32().optional(),
  successThreshold: z.int32().optional(),
  tcpSocket: TCPSocketAction.optional(),
  terminationGracePeriodSeconds: z.int().optional(),
  timeoutSeconds: z.int32().optional(),
});

export type ContainerPort = kinds.ContainerPort;
export const ContainerPort: ObjectSchema<ContainerPort> = objectSchema<kinds.ContainerPort>({
  containerPort: z.int32(),
  hostIP: z.string().optional(),
  hostPort: z.int32().optional(),
  name: z.string().optional(),
  protocol: z.enum(['SCTP', 'TCP', 'UDP']).default('TCP'),
});

const ContainerResizePolicy = objectSchema<kinds.ContainerResizePolicy>({
  resourceName: z.string(),
  restartPolicy: z.string(),
});

const CoreV1ResourceClaim = objectSchema<kinds.CoreV1ResourceClaim>({
  name: z.string(),
  request: z.string().optional(),
});

export type ResourceRequirements = kinds.ResourceRequirements;
export const ResourceRequirements: ObjectSchema<ResourceRequirements> = objectSchema<kinds.ResourceRequirements>({
  claims: z
    .array(CoreV1ResourceClaim)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
    .optional(),
  limits: z.record(z.string(), Quantity).optional(),
  requests: z.record(z.string(), Quantity).optional(),
});

const ContainerRestartRuleOnExitCodes = objectSchema<kinds.ContainerRestartRuleOnExitCodes>({
  operator: z.string(),
  values: z.array(z.int32()).meta({ 'x-kubernetes-list-type': 'set' }).optional(),
});

const ContainerRestartRule = objectSchema<kinds.ContainerRestartRule>({
  action: z.string(),
  exitCodes: ContainerRestartRuleOnExitCodes.optional(),
});

const AppArmorProfile = objectSchema<kinds.AppArmorProfile>({
  localhostProfile: z.string().optional(),
  type: z.enum(['Localhost', 'RuntimeDefault', 'Unconfined']),
});

const Capabilities = objectSchema<kinds.Capabilities>({
  add: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  drop: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
});

const SELinuxOptions = objectSchema<kinds.SELinuxOptions>({
  level: z.string().optional(),
  role: z.string().optional(),
  type: z.string().optional(),
  user: z.string().optional(),
});

const SeccompProfile = objectSchema<kinds.SeccompProfile>({
  localhostProfile: z.string().optional(),
  type: z.enum(['Localhost', 'RuntimeDefault', 'Unconfined']),
});

const WindowsSecurityContextOptions = objectSchema<kinds.WindowsSecurityContextOptions>({
  gmsaCredentialSpec: z.string().optional(),
  gmsaCredentialSpecName: z.string().optional(),
  hostProcess: z.boolean().optional(),
  runAsUserName: z.string().optional(),
});

export type SecurityContext = kinds.SecurityContext;
export const SecurityContext: ObjectSchema<SecurityContext> = objectSchema<kinds.SecurityContext>({
  allowPrivilegeEscalation: z.boolean().optional(),
  appArmorProfile: AppArmorProfile.optional(),
  capabilities: Capabilities.optional(),
  privileged: z.boolean().optional(),
  procMount: z.enum(['Default', 'Unmasked']).optional(),
  readOnlyRootFilesystem: z.boolean().optional(),
  runAsGroup: z.int().optional(),
  runAsNonRoot: z.boolean().optional(),
  runAsUser: z.int().optional(),
  seLinuxOptions: SELinuxOptions.optional(),
  seccompProfile: SeccompProfile.optional(),
  windowsOptions: WindowsSecurityContextOptions.optional(),
});

const VolumeDevice = objectSchema<kinds.VolumeDevice>({
  devicePath: z.string(),
  name: z.string(),
});

export type VolumeMount = kinds.VolumeMount;
export const VolumeMount: ObjectSchema<VolumeMount> = objectSchema<kinds.VolumeMount>({
  mountPath: z.string(),
  mountPropagation: z.enum(['Bidirectional', 'HostToContainer', 'None']).optional(),
  name: z.string(),
  readOnly: z.boolean().optional(),
  recursiveReadOnly: z.string().optional(),
  subPath: z.string().optional(),
  subPathExpr: z.string().optional(),
});

export type Container = kinds.Container;
export const Container: ObjectSchema<Container> = objectSchema<kinds.Container>({
  args: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  command: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  env: z
    .array(EnvVar)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
    .optional(),
  envFrom: z.array(EnvFromSource).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  image: z.string().optional(),
  imagePullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).optional(),
  lifecycle: Lifecycle.optional(),
  livenessProbe: Probe.optional(),
  name: z.string(),
  ports: z
    .array(ContainerPort)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['containerPort', 'protocol'] })
    .optional(),
  readinessProbe: Probe.optional(),
  resizePolicy: z.array(ContainerResizePolicy).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  resources: ResourceRequirements.optional(),
  restartPolicy: z.string().optional(),
  restartPolicyRules: z.array(ContainerRestartRule).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  securityContext: SecurityContext.optional(),
  startupProbe: Probe.optional(),
  stdin: z.boolean().optional(),
  stdinOnce: z.boolean().optional(),
  terminationMessagePath: z.string().optional(),
  terminationMessagePolicy: z.enum(['FallbackToLogsOnError', 'File']).optional(),
  tty: z.boolean().optional(),
  volumeDevices: z
    .array(VolumeDevice)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['devicePath'] })
    .optional(),
  volumeMounts: z
    .array(VolumeMount)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['mountPath'] })
    .optional(),
  workingDir: z.string().optional(),
});

const PodDNSConfigOption = objectSchema<kinds.PodDNSConfigOption>({
  name: z.string().optional(),
  value: z.string().optional(),
});

export type PodDNSConfig = kinds.PodDNSConfig;
export const PodDNSConfig: ObjectSchema<PodDNSConfig> = objectSchema<kinds.PodDNSConfig>({
  nameservers: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  options: z.array(PodDNSConfigOption).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  searches: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
});

const EphemeralContainer = objectSchema<kinds.EphemeralContainer>({
  args: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  command: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  env: z
    .array(EnvVar)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
    .optional(),
  envFrom: z.array(EnvFromSource).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  image: z.string().optional(),
  imagePullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).optional(),
  lifecycle: Lifecycle.optional(),
  livenessProbe: Probe.optional(),
  name: z.string(),
  ports: z
    .array(ContainerPort)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['containerPort', 'protocol'] })
    .optional(),
  readinessProbe: Probe.optional(),
  resizePolicy: z.array(ContainerResizePolicy).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  resources: ResourceRequirements.optional(),
  restartPolicy: z.string().optional(),
  restartPolicyRules: z.array(ContainerRestartRule).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  securityContext: SecurityContext.optional(),
  startupProbe: Probe.optional(),
  stdin: z.boolean().optional(),
  stdinOnce: z.boolean().optional(),
  targetContainerName: z.string().optional(),
  terminationMessagePath: z.string().optional(),
  terminationMessagePolicy: z.enum(['FallbackToLogsOnError', 'File']).optional(),
  tty: z.boolean().optional(),
  volumeDevices: z
    .array(VolumeDevice)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['devicePath'] })
    .optional(),
  volumeMounts: z
    .array(VolumeMount)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['mountPath'] })
    .optional(),
  workingDir: z.string().optional(),
});

export type HostAlias = kinds.HostAlias;
export const HostAlias: ObjectSchema<HostAlias> = objectSchema<kinds.HostAlias>({
  hostnames: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  ip: z.string(),
});

export type LocalObjectReference = kinds.LocalObjectReference;
export const LocalObjectReference: ObjectSchema<LocalObjectReference> = objectSchema<kinds.LocalObjectReference>({
  name: z.string().default(''),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

const PodOS = objectSchema<kinds.PodOS>({
  name: z.string(),
});

const PodReadinessGate = objectSchema<kinds.PodReadinessGate>({
  conditionType: z.string(),
});

const PodResourceClaim = objectSchema<kinds.PodResourceClaim>({
  name: z.string(),
  resourceClaimName: z.string().optional(),
  resourceClaimTemplateName: z.string().optional(),
});

const PodSchedulingGate = objectSchema<kinds.PodSchedulingGate>({
  name: z.string(),
});

const Sysctl = objectSchema<kinds.Sysctl>({
  name: z.string(),
  value: z.string(),
});

export type PodSecurityContext = kinds.PodSecurityContext;
export const PodSecurityContext: ObjectSchema<PodSecurityContext> = objectSchema<kinds.PodSecurityContext>({
  appArmorProfile: AppArmorProfile.optional(),
  fsGroup: z.int().optional(),
  fsGroupChangePolicy: z.enum(['Always', 'OnRootMismatch']).optional(),
  runAsGroup: z.int().optional(),
  runAsNonRoot: z.boolean().optional(),
  runAsUser: z.int().optional(),
  seLinuxChangePolicy: z.string().optional(),
  seLinuxOptions: SELinuxOptions.optional(),
  seccompProfile: SeccompProfile.optional(),
  supplementalGroups: z.array(z.int()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  supplementalGroupsPolicy: z.enum(['Merge', 'Strict']).optional(),
  sysctls: z.array(Sysctl).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  windowsOptions: WindowsSecurityContextOptions.optional(),
});

export type Toleration = kinds.Toleration;
export const Toleration: ObjectSchema<Toleration> = objectSchema<kinds.Toleration>({
  effect: z.enum(['NoExecute', 'NoSchedule', 'PreferNoSchedule']).optional(),
  key: z.string().optional(),
  operator: z.enum(['Equal', 'Exists']).optional(),
  tolerationSeconds: z.int().optional(),
  value: z.string().optional(),
});

export type TopologySpreadConstraint = kinds.TopologySpreadConstraint;
export const TopologySpreadConstraint: ObjectSchema<TopologySpreadConstraint> =
  objectSchema<kinds.TopologySpreadConstraint>({
    labelSelector: LabelSelector.optional(),
    matchLabelKeys: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
    maxSkew: z.int32(),
    minDomains: z.int32().optional(),
    nodeAffinityPolicy: z.enum(['Honor', 'Ignore']).optional(),
    nodeTaintsPolicy: z.enum(['Honor', 'Ignore']).optional(),
    topologyKey: z.string(),
    whenUnsatisfiable: z.enum(['DoNotSchedule', 'ScheduleAnyway']),
  });

const AWSElasticBlockStoreVolumeSource = objectSchema<kinds.AWSElasticBlockStoreVolumeSource>({
  fsType: z.string().optional(),
  partition: z.int32().optional(),
  readOnly: z.boolean().optional(),
  volumeID: z.string(),
});

const AzureDiskVolumeSource = objectSchema<kinds.AzureDiskVolumeSource>({
  cachingMode: z.enum(['None', 'ReadOnly', 'ReadWrite']).optional(),
  diskName: z.string(),
  diskURI: z.string(),
  fsType: z.string().optional(),
  kind: z.enum(['Dedicated', 'Managed', 'Shared']).optional(),
  readOnly: z.boolean().optional(),
});

const AzureFileVolumeSource = objectSchema<kinds.AzureFileVolumeSource>({
  readOnly: z.boolean().optional(),
  secretName: z.string(),
  shareName: z.string(),
});

const CephFSVolumeSource = objectSchema<kinds.CephFSVolumeSource>({
  monitors: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }),
  path: z.string().optional(),
  readOnly: z.boolean().optional(),
  secretFile: z.string().optional(),
  secretRef: LocalObjectReference.optional(),
  user: z.string().optional(),
});

const CinderVolumeSource = objectSchema<kinds.CinderVolumeSource>({
  fsType: z.string().optional(),
  readOnly: z.boolean().optional(),
  secretRef: LocalObjectReference.optional(),
  volumeID: z.string(),
});

const KeyToPath = objectSchema<kinds.KeyToPath>({
  key: z.string(),
  mode: z.int32().optional(),
  path: z.string(),
});

const ConfigMapVolumeSource = objectSchema<kinds.ConfigMapVolumeSource>({
  defaultMode: z.int32().optional(),
  items: z.array(KeyToPath).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  name: z.string().optional(),
  optional: z.boolean().optional(),
});

const CSIVolumeSource = objectSchema<kinds.CSIVolumeSource>({
  driver: z.string(),
  fsType: z.string().optional(),
  nodePublishSecretRef: LocalObjectReference.optional(),
  readOnly: z.boolean().optional(),
  volumeAttributes: z.record(z.string(), z.string()).optional(),
});

const DownwardAPIVolumeFile = objectSchema<kinds.DownwardAPIVolumeFile>({
  fieldRef: ObjectFieldSelector.optional(),
  mode: z.int32().optional(),
  path: z.string(),
  resourceFieldRef: ResourceFieldSelector.optional(),
});

const DownwardAPIVolumeSource = objectSchema<kinds.DownwardAPIVolumeSource>({
  defaultMode: z.int32().optional(),
  items: z.array(DownwardAPIVolumeFile).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
});

const EmptyDirVolumeSource = objectSchema<kinds.EmptyDirVolumeSource>({
  medium: z.string().optional(),
  sizeLimit: Quantity.optional(),
});

export type TypedLocalObjectReference = kinds.TypedLocalObjectReference;
export const TypedLocalObjectReference: ObjectSchema<TypedLocalObjectReference> =
  objectSchema<kinds.TypedLocalObjectReference>({
    apiGroup: z.string().optional(),
    kind: z.string(),
    name: z.string(),
  }).meta({ 'x-kubernetes-map-type': 'atomic' });

const TypedObjectReference = objectSchema<kinds.TypedObjectReference>({
  apiGroup: z.string().optional(),
  kind: z.string(),
  name: z.string(),
  namespace: z.string().optional(),
});

export type VolumeResourceRequirements = kinds.VolumeResourceRequirements;
export const VolumeResourceRequirements: ObjectSchema<VolumeResourceRequirements> =
  objectSchema<kinds.VolumeResourceRequirements>({
    limits: z.record(z.string(), Quantity).optional(),
    requests: z.record(z.string(), Quantity).optional(),
  });

export type PersistentVolumeClaimSpec = kinds.PersistentVolumeClaimSpec;
export const PersistentVolumeClaimSpec: ObjectSchema<PersistentVolumeClaimSpec> =
  objectSchema<kinds.PersistentVolumeClaimSpec>({
    accessModes: z
      .array(z.enum(['ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOnce', 'ReadWriteOncePod']))
      .meta({ 'x-kubernetes-list-type': 'atomic' })
      .optional(),
    dataSource: TypedLocalObjectReference.optional(),
    dataSourceRef: TypedObjectReference.optional(),
    resources: VolumeResourceRequirements.optional(),
    selector: LabelSelector.optional(),
    storageClassName: z.string().optional(),
    volumeAttributesClassName: z.string().optional(),
    volumeMode: z.enum(['Block', 'Filesystem']).optional(),
    volumeName: z.string().optional(),
  });

export type PersistentVolumeClaimTemplate = kinds.PersistentVolumeClaimTemplate;
export const PersistentVolumeClaimTemplate: ObjectSchema<PersistentVolumeClaimTemplate> =
  objectSchema<kinds.PersistentVolumeClaimTemplate>({
    metadata: templateMeta.optional(),
    spec: PersistentVolumeClaimSpec,
  });

const EphemeralVolumeSource = objectSchema<kinds.EphemeralVolumeSource>({
  volumeClaimTemplate: PersistentVolumeClaimTemplate.optional(),
});

const FCVolumeSource = objectSchema<kinds.FCVolumeSource>({
  fsType: z.string().optional(),
  lun: z.int32().optional(),
  readOnly: z.boolean().optional(),
  targetWWNs: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  wwids: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
});

const FlexVolumeSource = objectSchema<kinds.FlexVolumeSource>({
  driver: z.string(),
  fsType: z.string().optional(),
  options: z.record(z.string(), z.string()).optional(),
  readOnly: z.boolean().optional(),
  secretRef: LocalObjectReference.optional(),
});

const FlockerVolumeSource = objectSchema<kinds.FlockerVolumeSource>({
  datasetName: z.string().optional(),
  datasetUUID: z.string().optional(),
});

const GCEPersistentDiskVolumeSource = objectSchema<kinds.GCEPersistentDiskVolumeSource>({
  fsType: z.string().optional(),
  partition: z.int32().optional(),
  pdName: z.string(),
  readOnly: z.boolean().optional(),
});

const GitRepoVolumeSource = objectSchema<kinds.GitRepoVolumeSource>({
  directory: z.string().optional(),
  repository: z.string(),
  revision: z.string().optional(),
});

const GlusterfsVolumeSource = objectSchema<kinds.GlusterfsVolumeSource>({
  endpoints: z.string(),
  path: z.string(),
  readOnly: z.boolean().optional(),
});

const HostPathVolumeSource = objectSchema<kinds.HostPathVolumeSource>({
  path: z.string(),
  type: z
    .enum(['', 'BlockDevice', 'CharDevice', 'Directory', 'DirectoryOrCreate', 'File', 'FileOrCreate', 'Socket'])
    .optional(),
});

const ImageVolumeSource = objectSchema<kinds.ImageVolumeSource>({
  pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).optional(),
  reference: z.string().optional(),
});

const ISCSIVolumeSource = objectSchema<kinds.ISCSIVolumeSource>({
  chapAuthDiscovery: z.boolean().optional(),
  chapAuthSession: z.boolean().optional(),
  fsType: z.string().optional(),
  initiatorName: z.string().optional(),
  iqn: z.string(),
  iscsiInterface: z.string().optional(),
  lun: z.int32(),
  portals: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  readOnly: z.boolean().optional(),
  secretRef: LocalObjectReference.optional(),
  targetPortal: z.string(),
});

const NFSVolumeSource = objectSchema<kinds.NFSVolumeSource>({
  path: z.string(),
  readOnly: z.boolean().optional(),
  server: z.string(),
});

const PersistentVolumeClaimVolumeSource = objectSchema<kinds.PersistentVolumeClaimVolumeSource>({
  claimName: z.string(),
  readOnly: z.boolean().optional(),
});

const PhotonPersistentDiskVolumeSource = objectSchema<kinds.PhotonPersistentDiskVolumeSource>({
  fsType: z.string().optional(),
  pdID: z.string(),
});

const PortworxVolumeSource = objectSchema<kinds.PortworxVolumeSource>({
  fsType: z.string().optional(),
  readOnly: z.boolean().optional(),
  volumeID: z.string(),
});

const ClusterTrustBundleProjection = objectSchema<kinds.ClusterTrustBundleProjection>({
  labelSelector: LabelSelector.optional(),
  name: z.string().optional(),
  optional: z.boolean().optional(),
  path: z.string(),
  signerName: z.string().optional(),
});

const ConfigMapProjection = objectSchema<kinds.ConfigMapProjection>({
  items: z.array(KeyToPath).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  name: z.string().optional(),
  optional: z.boolean().optional(),
});

const DownwardAPIProjection = objectSchema<kinds.DownwardAPIProjection>({
  items: z.array(DownwardAPIVolumeFile).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
});

const PodCertificateProjection = objectSchema<kinds.PodCertificateProjection>({
  certificateChainPath: z.string().optional(),
  credentialBundlePath: z.string().optional(),
  keyPath: z.string().optional(),
  keyType: z.string(),
  maxExpirationSeconds: z.int32().optional(),
  signerName: z.string(),
});

const SecretProjection = objectSchema<kinds.SecretProjection>({
  items: z.array(KeyToPath).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  name: z.string().optional(),
  optional: z.boolean().optional(),
});

const ServiceAccountTokenProjection = objectSchema<kinds.ServiceAccountTokenProjection>({
  audience: z.string().optional(),
  expirationSeconds: z.int().optional(),
  path: z.string(),
});

const VolumeProjection = objectSchema<kinds.VolumeProjection>({
  clusterTrustBundle: ClusterTrustBundleProjection.optional(),
  configMap: ConfigMapProjection.optional(),
  downwardAPI: DownwardAPIProjection.optional(),
  podCertificate: PodCertificateProjection.optional(),
  secret: SecretProjection.optional(),
  serviceAccountToken: ServiceAccountTokenProjection.optional(),
});

const ProjectedVolumeSource = objectSchema<kinds.ProjectedVolumeSource>({
  defaultMode: z.int32().optional(),
  sources: z.array(VolumeProjection).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
});

const QuobyteVolumeSource = objectSchema<kinds.QuobyteVolumeSource>({
  group: z.string().optional(),
  readOnly: z.boolean().optional(),
  registry: z.string(),
  tenant: z.string().optional(),
  user: z.string().optional(),
  volume: z.string(),
});

const RBDVolumeSource = objectSchema<kinds.RBDVolumeSource>({
  fsType: z.string().optional(),
  image: z.string(),
  keyring: z.string().optional(),
  monitors: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }),
  pool: z.string().optional(),
  readOnly: z.boolean().optional(),
  secretRef: LocalObjectReference.optional(),
  user: z.string().optional(),
});

const ScaleIOVolumeSource = objectSchema<kinds.ScaleIOVolumeSource>({
  fsType: z.string().optional(),
  gateway: z.string(),
  protectionDomain: z.string().optional(),
  readOnly: z.boolean().optional(),
  secretRef: LocalObjectReference,
  sslEnabled: z.boolean().optional(),
  storageMode: z.string().optional(),
  storagePool: z.string().optional(),
  system: z.string(),
  volumeName: z.string().optional(),
});

const SecretVolumeSource = objectSchema<kinds.SecretVolumeSource>({
  defaultMode: z.int32().optional(),
  items: z.array(KeyToPath).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  optional: z.boolean().optional(),
  secretName: z.string().optional(),
});

const StorageOSVolumeSource = objectSchema<kinds.StorageOSVolumeSource>({
  fsType: z.string().optional(),
  readOnly: z.boolean().optional(),
  secretRef: LocalObjectReference.optional(),
  volumeName: z.string().optional(),
  volumeNamespace: z.string().optional(),
});

const VsphereVirtualDiskVolumeSource = objectSchema<kinds.VsphereVirtualDiskVolumeSource>({
  fsType: z.string().optional(),
  storagePolicyID: z.string().optional(),
  storagePolicyName: z.string().optional(),
  volumePath: z.string(),
});

export type Volume = kinds.Volume;
export const Volume: ObjectSchema<Volume> = objectSchema<kinds.Volume>({
  awsElasticBlockStore: AWSElasticBlockStoreVolumeSource.optional(),
  azureDisk: AzureDiskVolumeSource.optional(),
  azureFile: AzureFileVolumeSource.optional(),
  cephfs: CephFSVolumeSource.optional(),
  cinder: CinderVolumeSource.optional(),
  configMap: ConfigMapVolumeSource.optional(),
  csi: CSIVolumeSource.optional(),
  downwardAPI: DownwardAPIVolumeSource.optional(),
  emptyDir: EmptyDirVolumeSource.optional(),
  ephemeral: EphemeralVolumeSource.optional(),
  fc: FCVolumeSource.optional(),
  flexVolume: FlexVolumeSource.optional(),
  flocker: FlockerVolumeSource.optional(),
  gcePersistentDisk: GCEPersistentDiskVolumeSource.optional(),
  gitRepo: GitRepoVolumeSource.optional(),
  glusterfs: GlusterfsVolumeSource.optional(),
  hostPath: HostPathVolumeSource.optional(),
  image: ImageVolumeSource.optional(),
  iscsi: ISCSIVolumeSource.optional(),
  name: z.string(),
  nfs: NFSVolumeSource.optional(),
  persistentVolumeClaim: PersistentVolumeClaimVolumeSource.optional(),
  photonPersistentDisk: PhotonPersistentDiskVolumeSource.optional(),
  portworxVolume: PortworxVolumeSource.optional(),
  projected: ProjectedVolumeSource.optional(),
  quobyte: QuobyteVolumeSource.optional(),
  rbd: RBDVolumeSource.optional(),
  scaleIO: ScaleIOVolumeSource.optional(),
  secret: SecretVolumeSource.optional(),
  storageos: StorageOSVolumeSource.optional(),
  vsphereVolume: VsphereVirtualDiskVolumeSource.optional(),
});

export type PodSpec = kinds.PodSpec;
export const PodSpec: ObjectSchema<PodSpec> = objectSchema<kinds.PodSpec>({
  activeDeadlineSeconds: z.int().optional(),
  affinity: Affinity.optional(),
  automountServiceAccountToken: z.boolean().optional(),
  containers: z.array(Container).meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] }),
  dnsConfig: PodDNSConfig.optional(),
  dnsPolicy: z.enum(['ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None']).optional(),
  enableServiceLinks: z.boolean().optional(),
  ephemeralContainers: z
    .array(EphemeralContainer)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
    .optional(),
  hostAliases: z
    .array(HostAlias)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['ip'] })
    .optional(),
  hostIPC: z.boolean().optional(),
  hostNetwork: z.boolean().optional(),
  hostPID: z.boolean().optional(),
  hostUsers: z.boolean().optional(),
  hostname: z.string().optional(),
  hostnameOverride: z.string().optional(),
  imagePullSecrets: z
    .array(LocalObjectReference)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
    .optional(),
  initContainers: z
    .array(Container)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
    .optional(),
  nodeName: z.string().optional(),
  nodeSelector: z.record(z.string(), z.string()).meta({ 'x-kubernetes-map-type': 'atomic' }).optional(),
  os: PodOS.optional(),
  overhead: z.record(z.string(), Quantity).optional(),
  preemptionPolicy: z.enum(['Never', 'PreemptLowerPriority']).optional(),
  priority: z.int32().optional(),
  priorityClassName: z.string().optional(),
  readinessGates: z.array(PodReadinessGate).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  resourceClaims: z
    .array(PodResourceClaim)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
    .optional(),
  resources: ResourceRequirements.optional(),
  restartPolicy: z.enum(['Always', 'Never', 'OnFailure']).optional(),
  runtimeClassName: z.string().optional(),
  schedulerName: z.string().optional(),
  schedulingGates: z
    .array(PodSchedulingGate)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
    .optional(),
  securityContext: PodSecurityContext.optional(),
  serviceAccount: z.string().optional(),
  serviceAccountName: z.string().optional(),
  setHostnameAsFQDN: z.boolean().optional(),
  shareProcessNamespace: z.boolean().optional(),
  subdomain: z.string().optional(),
  terminationGracePeriodSeconds: z.int().optional(),
  tolerations: z.array(Toleration).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  topologySpreadConstraints: z
    .array(TopologySpreadConstraint)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['topologyKey', 'whenUnsatisfiable'] })
    .optional(),
  volumes: z
    .array(Volume)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
    .optional(),
});

export type PodTemplateSpec = kinds.PodTemplateSpec;
export const PodTemplateSpec: ObjectSchema<PodTemplateSpec> = objectSchema<kinds.PodTemplateSpec>({
  metadata: templateMeta.optional(),
  spec: PodSpec.optional(),
});

export type JobSpec = kinds.JobSpec;
export const JobSpec: ObjectSchema<JobSpec> = objectSchema<kinds.JobSpec>({
  activeDeadlineSeconds: z.int().optional(),
  backoffLimit: z.int32().optional(),
  backoffLimitPerIndex: z.int32().optional(),
  completionMode: z.enum(['Indexed', 'NonIndexed']).optional(),
  completions: z.int32().optional(),
  managedBy: z.string().optional(),
  manualSelector: z.boolean().optional(),
  maxFailedIndexes: z.int32().optional(),
  parallelism: z.int32().optional(),
  podFailurePolicy: PodFailurePolicy.optional(),
  podReplacementPolicy: z.enum(['Failed', 'TerminatingOrFailed']).optional(),
  selector: LabelSelector.optional(),
  successPolicy: SuccessPolicy.optional(),
  suspend: z.boolean().optional(),
  template: PodTemplateSpec,
  ttlSecondsAfterFinished: z.int32().optional(),
});

export type JobTemplateSpec = kinds.JobTemplateSpec;
export const JobTemplateSpec: ObjectSchema<JobTemplateSpec> = objectSchema<kinds.JobTemplateSpec>({
  metadata: templateMeta.optional(),
  spec: JobSpec.optional(),
});

export type ObjectReference = kinds.ObjectReference;
export const ObjectReference: ObjectSchema<ObjectReference> = objectSchema<kinds.ObjectReference>({
  apiVersion: z.string().optional(),
  fieldPath: z.string().optional(),
  kind: z.string().optional(),
  name: z.string().optional(),
  namespace: z.string().optional(),
  resourceVersion: z.string().optional(),
  uid: z.string().optional(),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

export type SecretReference = kinds.SecretReference;
export const SecretReference: ObjectSchema<SecretReference> = objectSchema<kinds.SecretReference>({
  name: z.string().optional(),
  namespace: z.string().optional(),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

export type ServicePort = kinds.ServicePort;
export const ServicePort: ObjectSchema<ServicePort> = objectSchema<kinds.ServicePort>({
  appProtocol: z.string().optional(),
  name: z.string().optional(),
  nodePort: z.int32().optional(),
  port: z.int32(),
  protocol: z.enum(['SCTP', 'TCP', 'UDP']).default('TCP'),
  targetPort: IntOrString.optional(),
});

const ClientIPConfig = objectSchema<kinds.ClientIPConfig>({
  timeoutSeconds: z.int32().optional(),
});

const SessionAffinityConfig = objectSchema<kinds.SessionAffinityConfig>({
  clientIP: ClientIPConfig.optional(),
});

export type ServiceSpec = kinds.ServiceSpec;
export const ServiceSpec: ObjectSchema<ServiceSpec> = objectSchema<kinds.ServiceSpec>({
  allocateLoadBalancerNodePorts: z.boolean().optional(),
  clusterIP: z.string().optional(),
  clusterIPs: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  externalIPs: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  externalName: z.string().optional(),
  externalTrafficPolicy: z.enum(['Cluster', 'Local']).optional(),
  healthCheckNodePort: z.int32().optional(),
  internalTrafficPolicy: z.enum(['Cluster', 'Local']).optional(),
  ipFamilies: z
    .array(z.enum(['', 'IPv4', 'IPv6']))
    .meta({ 'x-kubernetes-list-type': 'atomic' })
    .optional(),
  ipFamilyPolicy: z.enum(['PreferDualStack', 'RequireDualStack', 'SingleStack']).optional(),
  loadBalancerClass: z.string().optional(),
  loadBalancerIP: z.string().optional(),
  loadBalancerSourceRanges: z.array(z.string()).meta({ 'x-kubernetes-list-type': 'atomic' }).optional(),
  ports: z
    .array(ServicePort)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['port', 'protocol'] })
    .optional(),
  publishNotReadyAddresses: z.boolean().optional(),
  selector: z.record(z.string(), z.string()).meta({ 'x-kubernetes-map-type': 'atomic' }).optional(),
  sessionAffinity: z.enum(['ClientIP', 'None']).optional(),
  sessionAffinityConfig: SessionAffinityConfig.optional(),
  trafficDistribution: z.string().optional(),
  type: z.enum(['ClusterIP', 'ExternalName', 'LoadBalancer', 'NodePort']).optional(),
});

export type PodDisruptionBudgetSpec = kinds.PodDisruptionBudgetSpec;
export const PodDisruptionBudgetSpec: ObjectSchema<PodDisruptionBudgetSpec> =
  objectSchema<kinds.PodDisruptionBudgetSpec>({
    maxUnavailable: IntOrString.optional(),
    minAvailable: IntOrString.optional(),
    selector: LabelSelector.optional(),
    unhealthyPodEvictionPolicy: z.enum(['AlwaysAllow', 'IfHealthyBudget']).optional(),
  });
