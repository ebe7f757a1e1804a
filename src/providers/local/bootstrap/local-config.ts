import { join } from 'node:path';
import { invalidData } from '../host-error.ts';
import { API_PORT, etcdUrls, isLoopback } from '../host/address.ts';
import type { Release } from '../host/programs.ts';
import type { Component } from '../names.ts';
import { confined, under } from './confine.ts';
import {
  type ClusterConfiguration,
  type ComponentConfiguration,
  documentOf,
  type Instructions,
} from './instructions.ts';

/** kubeadm refuses to advertise a loopback address. It is given this one, which is replaced before anything starts. */
export const PLACEHOLDER = '203.0.113.1';

/** The location of a member's host on this machine. */
export interface HostLocation {
  readonly folder: string;
  readonly address: string;
  readonly release: Release;
}

/**
 * The folder that stands in for the host's `/`. The provider's own files are outside it, so bootstrap data cannot
 * overwrite them.
 */
export function rootOf(folder: string): string {
  return join(folder, 'root');
}

export function pkiOf(folder: string, { certificatesDir }: ClusterConfiguration): string {
  return under(rootOf(folder), certificatesDir || '/etc/kubernetes/pki');
}

export function kubeadmConfigs(instructions: Instructions, given: ClusterConfiguration, location: HostLocation) {
  const { folder, address, release } = location;
  const { controlPlaneEndpoint = '', apiServer = {}, controllerManager = {}, scheduler = {}, etcd = {} } = given;
  if (!isLoopback(controlPlaneEndpoint.replace(/:\d+$/, '')))
    throw invalidData(
      `controlPlaneEndpoint is "${controlPlaneEndpoint}", which is not in 127.0.0.0/8; leave it to the LocalCluster`,
    );
  if (etcd.external)
    throw invalidData('etcd.external is not supported here; leave it out, and each Machine runs a member');

  const [root, pki, urls] = [rootOf(folder), pkiOf(folder, given), etcdUrls(address)];
  // Without these flags, the controller manager and the scheduler use self-signed certificates that our probes cannot
  // verify.
  const serving = {
    'bind-address': address,
    'tls-cert-file': join(pki, 'apiserver.crt'),
    'tls-private-key-file': join(pki, 'apiserver.key'),
  };
  const ourFlags: Record<Component, Record<string, string>> = {
    etcd: { 'listen-client-urls': urls.client, 'listen-metrics-urls': urls.metrics, 'pre-vote': 'true' },
    // The Service "kubernetes" may not have a loopback endpoint.
    'kube-apiserver': { 'bind-address': address, 'etcd-servers': urls.client, 'endpoint-reconciler-type': 'none' },
    'kube-controller-manager': {
      ...serving,
      'flex-volume-plugin-dir': join(folder, 'volume-plugins'),
      // We send no Node heartbeats, so the controller manager must never mark a Node as unreachable.
      'node-monitor-grace-period': '87600h',
    },
    'kube-scheduler': serving,
  };
  const confine = (name: Component, theirs: ComponentConfiguration) => confined(name, theirs, ourFlags[name], root);
  const parts = {
    etcd: confine('etcd', etcd.local ?? {}),
    apiServer: confine('kube-apiserver', apiServer),
    controllerManager: confine('kube-controller-manager', controllerManager),
    scheduler: confine('kube-scheduler', scheduler),
  };
  const { RootlessControlPlane: makesUsers, ...featureGates } = given.featureGates ?? {};
  const withAddress = (names: readonly string[] = []): string[] => [...names, address];
  // Any other kubernetesVersion, such as "stable", would be looked up online.
  const shared = { ...given, kubernetesVersion: release.version };
  const local = {
    ...shared,
    featureGates,
    certificatesDir: pki,
    apiServer: { ...parts.apiServer.configuration, certSANs: withAddress(apiServer.certSANs) },
    controllerManager: parts.controllerManager.configuration,
    scheduler: parts.scheduler.configuration,
    etcd: {
      local: {
        ...parts.etcd.configuration,
        // kubeadm chooses etcd's flags by this.
        imageTag: release.etcdVersion,
        dataDir: under(root, etcd.local?.dataDir || '/var/lib/etcd'),
        serverCertSANs: withAddress(etcd.local?.serverCertSANs),
        peerCertSANs: withAddress(etcd.local?.peerCertSANs),
      },
    },
  };
  const init = documentOf('InitConfiguration', {
    bootstrapTokens: instructions.bootstrapTokens,
    localAPIEndpoint: { advertiseAddress: PLACEHOLDER, bindPort: instructions.port ?? API_PORT },
    // Without a socket, kubeadm would dial the usual ones to find a container runtime.
    nodeRegistration: { name: instructions.node.name, criSocket: 'unix:///dev/null' },
  });
  return {
    /** The config that generates this member's certificates and commands. */
    local: init + documentOf('ClusterConfiguration', local),
    /** The config with the user's unchanged ClusterConfiguration, to upload to the cluster. */
    shared: init + documentOf('ClusterConfiguration', shared),
    skipped: [
      ...Object.values(parts).flatMap(({ skipped }) => skipped),
      ...(etcd.local?.imageTag ? ['etcd.local.imageTag'] : []),
      ...(makesUsers ? ['the feature gate RootlessControlPlane'] : []),
    ],
  };
}
