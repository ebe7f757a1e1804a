// Generated from a Kubernetes API server's OpenAPI by "npm run generate:kinds". Do not edit.
import { type Kind, kind } from '../kind.ts';
import type * as admissionregistrationV1 from './admissionregistration-v1.generated.ts';
import type * as apiextensionsV1 from './apiextensions-v1.generated.ts';
import type * as apiregistrationV1 from './apiregistration-v1.generated.ts';
import type * as appsV1 from './apps-v1.generated.ts';
import type * as authenticationV1 from './authentication-v1.generated.ts';
import type * as authorizationV1 from './authorization-v1.generated.ts';
import type * as autoscalingV1 from './autoscaling-v1.generated.ts';
import type * as autoscalingV2 from './autoscaling-v2.generated.ts';
import type * as batchV1 from './batch-v1.generated.ts';
import type * as certificatesV1 from './certificates-v1.generated.ts';
import type * as coordinationV1 from './coordination-v1.generated.ts';
import type * as coreV1 from './core-v1.generated.ts';
import type * as discoveryV1 from './discovery-v1.generated.ts';
import type * as eventsV1 from './events-v1.generated.ts';
import type * as flowcontrolV1 from './flowcontrol-v1.generated.ts';
import type * as networkingV1 from './networking-v1.generated.ts';
import type * as nodeV1 from './node-v1.generated.ts';
import type * as policyV1 from './policy-v1.generated.ts';
import type * as rbacV1 from './rbac-v1.generated.ts';
import type * as resourceV1 from './resource-v1.generated.ts';
import type * as schedulingV1 from './scheduling-v1.generated.ts';
import type * as storageV1 from './storage-v1.generated.ts';

export type * from './admissionregistration-v1.generated.ts';
export type * from './apiextensions-v1.generated.ts';
export type * from './apiregistration-v1.generated.ts';
export type * from './apps-v1.generated.ts';
export type * from './authentication-v1.generated.ts';
export type * from './authorization-v1.generated.ts';
export type * from './autoscaling-v1.generated.ts';
export type * from './autoscaling-v2.generated.ts';
export type * from './batch-v1.generated.ts';
export type * from './certificates-v1.generated.ts';
export type * from './coordination-v1.generated.ts';
export type * from './core-v1.generated.ts';
export type * from './discovery-v1.generated.ts';
export type * from './events-v1.generated.ts';
export type * from './flowcontrol-v1.generated.ts';
export type * from './meta-v1.generated.ts';
export type * from './networking-v1.generated.ts';
export type * from './node-v1.generated.ts';
export type * from './policy-v1.generated.ts';
export type * from './rbac-v1.generated.ts';
export type * from './resource-v1.generated.ts';
export type * from './scheduling-v1.generated.ts';
export type * from './storage-v1.generated.ts';

export type MutatingWebhookConfiguration = admissionregistrationV1.MutatingWebhookConfiguration;
export const MutatingWebhookConfiguration: Kind<MutatingWebhookConfiguration> = kind(
  'admissionregistration.k8s.io/v1',
  'MutatingWebhookConfiguration',
);

export type ValidatingAdmissionPolicy = admissionregistrationV1.ValidatingAdmissionPolicy;
export const ValidatingAdmissionPolicy: Kind<ValidatingAdmissionPolicy> = kind(
  'admissionregistration.k8s.io/v1',
  'ValidatingAdmissionPolicy',
);

export type ValidatingAdmissionPolicyBinding = admissionregistrationV1.ValidatingAdmissionPolicyBinding;
export const ValidatingAdmissionPolicyBinding: Kind<ValidatingAdmissionPolicyBinding> = kind(
  'admissionregistration.k8s.io/v1',
  'ValidatingAdmissionPolicyBinding',
);

export type ValidatingWebhookConfiguration = admissionregistrationV1.ValidatingWebhookConfiguration;
export const ValidatingWebhookConfiguration: Kind<ValidatingWebhookConfiguration> = kind(
  'admissionregistration.k8s.io/v1',
  'ValidatingWebhookConfiguration',
);

export type ControllerRevision = appsV1.ControllerRevision;
export const ControllerRevision: Kind<ControllerRevision> = kind('apps/v1', 'ControllerRevision');

export type DaemonSet = appsV1.DaemonSet;
export const DaemonSet: Kind<DaemonSet> = kind('apps/v1', 'DaemonSet');

export type Deployment = appsV1.Deployment;
export const Deployment: Kind<Deployment> = kind('apps/v1', 'Deployment');

export type ReplicaSet = appsV1.ReplicaSet;
export const ReplicaSet: Kind<ReplicaSet> = kind('apps/v1', 'ReplicaSet');

export type StatefulSet = appsV1.StatefulSet;
export const StatefulSet: Kind<StatefulSet> = kind('apps/v1', 'StatefulSet');

export type SelfSubjectReview = authenticationV1.SelfSubjectReview;
export const SelfSubjectReview: Kind<SelfSubjectReview> = kind('authentication.k8s.io/v1', 'SelfSubjectReview');

export type TokenRequest = authenticationV1.TokenRequest;
export const TokenRequest: Kind<TokenRequest> = kind('authentication.k8s.io/v1', 'TokenRequest');

export type TokenReview = authenticationV1.TokenReview;
export const TokenReview: Kind<TokenReview> = kind('authentication.k8s.io/v1', 'TokenReview');

export type LocalSubjectAccessReview = authorizationV1.LocalSubjectAccessReview;
export const LocalSubjectAccessReview: Kind<LocalSubjectAccessReview> = kind(
  'authorization.k8s.io/v1',
  'LocalSubjectAccessReview',
);

export type SelfSubjectAccessReview = authorizationV1.SelfSubjectAccessReview;
export const SelfSubjectAccessReview: Kind<SelfSubjectAccessReview> = kind(
  'authorization.k8s.io/v1',
  'SelfSubjectAccessReview',
);

export type SelfSubjectRulesReview = authorizationV1.SelfSubjectRulesReview;
export const SelfSubjectRulesReview: Kind<SelfSubjectRulesReview> = kind(
  'authorization.k8s.io/v1',
  'SelfSubjectRulesReview',
);

export type SubjectAccessReview = authorizationV1.SubjectAccessReview;
export const SubjectAccessReview: Kind<SubjectAccessReview> = kind('authorization.k8s.io/v1', 'SubjectAccessReview');

export type AutoscalingV1HorizontalPodAutoscaler = autoscalingV1.AutoscalingV1HorizontalPodAutoscaler;
export const AutoscalingV1HorizontalPodAutoscaler: Kind<AutoscalingV1HorizontalPodAutoscaler> = kind(
  'autoscaling/v1',
  'HorizontalPodAutoscaler',
);

export type Scale = autoscalingV1.Scale;
export const Scale: Kind<Scale> = kind('autoscaling/v1', 'Scale');

export type HorizontalPodAutoscaler = autoscalingV2.HorizontalPodAutoscaler;
export const HorizontalPodAutoscaler: Kind<HorizontalPodAutoscaler> = kind('autoscaling/v2', 'HorizontalPodAutoscaler');

export type CronJob = batchV1.CronJob;
export const CronJob: Kind<CronJob> = kind('batch/v1', 'CronJob');

export type Job = batchV1.Job;
export const Job: Kind<Job> = kind('batch/v1', 'Job');

export type CertificateSigningRequest = certificatesV1.CertificateSigningRequest;
export const CertificateSigningRequest: Kind<CertificateSigningRequest> = kind(
  'certificates.k8s.io/v1',
  'CertificateSigningRequest',
);

export type Lease = coordinationV1.Lease;
export const Lease: Kind<Lease> = kind('coordination.k8s.io/v1', 'Lease');

export type Binding = coreV1.Binding;
export const Binding: Kind<Binding> = kind('v1', 'Binding');

export type ComponentStatus = coreV1.ComponentStatus;
export const ComponentStatus: Kind<ComponentStatus> = kind('v1', 'ComponentStatus');

export type ConfigMap = coreV1.ConfigMap;
export const ConfigMap: Kind<ConfigMap> = kind('v1', 'ConfigMap');

export type Endpoints = coreV1.Endpoints;
export const Endpoints: Kind<Endpoints> = kind('v1', 'Endpoints');

export type Event = coreV1.Event;
export const Event: Kind<Event> = kind('v1', 'Event');

export type LimitRange = coreV1.LimitRange;
export const LimitRange: Kind<LimitRange> = kind('v1', 'LimitRange');

export type Namespace = coreV1.Namespace;
export const Namespace: Kind<Namespace> = kind('v1', 'Namespace');

export type Node = coreV1.Node;
export const Node: Kind<Node> = kind('v1', 'Node');

export type PersistentVolume = coreV1.PersistentVolume;
export const PersistentVolume: Kind<PersistentVolume> = kind('v1', 'PersistentVolume');

export type PersistentVolumeClaim = coreV1.PersistentVolumeClaim;
export const PersistentVolumeClaim: Kind<PersistentVolumeClaim> = kind('v1', 'PersistentVolumeClaim');

export type Pod = coreV1.Pod;
export const Pod: Kind<Pod> = kind('v1', 'Pod');

export type PodTemplate = coreV1.PodTemplate;
export const PodTemplate: Kind<PodTemplate> = kind('v1', 'PodTemplate');

export type ReplicationController = coreV1.ReplicationController;
export const ReplicationController: Kind<ReplicationController> = kind('v1', 'ReplicationController');

export type ResourceQuota = coreV1.ResourceQuota;
export const ResourceQuota: Kind<ResourceQuota> = kind('v1', 'ResourceQuota');

export type Secret = coreV1.Secret;
export const Secret: Kind<Secret> = kind('v1', 'Secret');

export type Service = coreV1.Service;
export const Service: Kind<Service> = kind('v1', 'Service');

export type ServiceAccount = coreV1.ServiceAccount;
export const ServiceAccount: Kind<ServiceAccount> = kind('v1', 'ServiceAccount');

export type EndpointSlice = discoveryV1.EndpointSlice;
export const EndpointSlice: Kind<EndpointSlice> = kind('discovery.k8s.io/v1', 'EndpointSlice');

export type EventsV1Event = eventsV1.EventsV1Event;
export const EventsV1Event: Kind<EventsV1Event> = kind('events.k8s.io/v1', 'Event');

export type FlowSchema = flowcontrolV1.FlowSchema;
export const FlowSchema: Kind<FlowSchema> = kind('flowcontrol.apiserver.k8s.io/v1', 'FlowSchema');

export type PriorityLevelConfiguration = flowcontrolV1.PriorityLevelConfiguration;
export const PriorityLevelConfiguration: Kind<PriorityLevelConfiguration> = kind(
  'flowcontrol.apiserver.k8s.io/v1',
  'PriorityLevelConfiguration',
);

export type IPAddress = networkingV1.IPAddress;
export const IPAddress: Kind<IPAddress> = kind('networking.k8s.io/v1', 'IPAddress');

export type Ingress = networkingV1.Ingress;
export const Ingress: Kind<Ingress> = kind('networking.k8s.io/v1', 'Ingress');

export type IngressClass = networkingV1.IngressClass;
export const IngressClass: Kind<IngressClass> = kind('networking.k8s.io/v1', 'IngressClass');

export type NetworkPolicy = networkingV1.NetworkPolicy;
export const NetworkPolicy: Kind<NetworkPolicy> = kind('networking.k8s.io/v1', 'NetworkPolicy');

export type ServiceCIDR = networkingV1.ServiceCIDR;
export const ServiceCIDR: Kind<ServiceCIDR> = kind('networking.k8s.io/v1', 'ServiceCIDR');

export type RuntimeClass = nodeV1.RuntimeClass;
export const RuntimeClass: Kind<RuntimeClass> = kind('node.k8s.io/v1', 'RuntimeClass');

export type Eviction = policyV1.Eviction;
export const Eviction: Kind<Eviction> = kind('policy/v1', 'Eviction');

export type PodDisruptionBudget = policyV1.PodDisruptionBudget;
export const PodDisruptionBudget: Kind<PodDisruptionBudget> = kind('policy/v1', 'PodDisruptionBudget');

export type ClusterRole = rbacV1.ClusterRole;
export const ClusterRole: Kind<ClusterRole> = kind('rbac.authorization.k8s.io/v1', 'ClusterRole');

export type ClusterRoleBinding = rbacV1.ClusterRoleBinding;
export const ClusterRoleBinding: Kind<ClusterRoleBinding> = kind('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding');

export type Role = rbacV1.Role;
export const Role: Kind<Role> = kind('rbac.authorization.k8s.io/v1', 'Role');

export type RoleBinding = rbacV1.RoleBinding;
export const RoleBinding: Kind<RoleBinding> = kind('rbac.authorization.k8s.io/v1', 'RoleBinding');

export type DeviceClass = resourceV1.DeviceClass;
export const DeviceClass: Kind<DeviceClass> = kind('resource.k8s.io/v1', 'DeviceClass');

export type ResourceClaim = resourceV1.ResourceClaim;
export const ResourceClaim: Kind<ResourceClaim> = kind('resource.k8s.io/v1', 'ResourceClaim');

export type ResourceClaimTemplate = resourceV1.ResourceClaimTemplate;
export const ResourceClaimTemplate: Kind<ResourceClaimTemplate> = kind('resource.k8s.io/v1', 'ResourceClaimTemplate');

export type ResourceSlice = resourceV1.ResourceSlice;
export const ResourceSlice: Kind<ResourceSlice> = kind('resource.k8s.io/v1', 'ResourceSlice');

export type PriorityClass = schedulingV1.PriorityClass;
export const PriorityClass: Kind<PriorityClass> = kind('scheduling.k8s.io/v1', 'PriorityClass');

export type CSIDriver = storageV1.CSIDriver;
export const CSIDriver: Kind<CSIDriver> = kind('storage.k8s.io/v1', 'CSIDriver');

export type CSINode = storageV1.CSINode;
export const CSINode: Kind<CSINode> = kind('storage.k8s.io/v1', 'CSINode');

export type CSIStorageCapacity = storageV1.CSIStorageCapacity;
export const CSIStorageCapacity: Kind<CSIStorageCapacity> = kind('storage.k8s.io/v1', 'CSIStorageCapacity');

export type StorageClass = storageV1.StorageClass;
export const StorageClass: Kind<StorageClass> = kind('storage.k8s.io/v1', 'StorageClass');

export type VolumeAttachment = storageV1.VolumeAttachment;
export const VolumeAttachment: Kind<VolumeAttachment> = kind('storage.k8s.io/v1', 'VolumeAttachment');

export type VolumeAttributesClass = storageV1.VolumeAttributesClass;
export const VolumeAttributesClass: Kind<VolumeAttributesClass> = kind('storage.k8s.io/v1', 'VolumeAttributesClass');

export type CustomResourceDefinition = apiextensionsV1.CustomResourceDefinition;
export const CustomResourceDefinition: Kind<CustomResourceDefinition> = kind(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
);

export type APIService = apiregistrationV1.APIService;
export const APIService: Kind<APIService> = kind('apiregistration.k8s.io/v1', 'APIService');
