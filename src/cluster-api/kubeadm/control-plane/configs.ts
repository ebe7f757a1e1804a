// Builds the KubeadmConfig of a control-plane Machine, and compares an existing one with the spec.

import { isDeepStrictEqual } from 'node:util';
import type { Draft } from 'evenkeel';
import type { KubeadmConfigSpec } from '../../api/kubeadm-config.ts';
import { minorsAhead } from '../../api/version.ts';

export type Form = 'init' | 'join';

function copyOf(spec: KubeadmConfigSpec, version: string): Draft<KubeadmConfigSpec> {
  const copy = structuredClone(spec) as Draft<KubeadmConfigSpec>;
  // Otherwise a new kubelet could talk to an older API server.
  if (minorsAhead(version, 'v1.31.0') >= 0 && minorsAhead(version, 'v1.35.0') <= 0)
    ((copy.clusterConfiguration ??= {}).featureGates ??= {}).ControlPlaneKubeletLocalMode ??= true;
  return copy;
}

export function configFor(form: Form, spec: KubeadmConfigSpec, version: string): KubeadmConfigSpec {
  const config = copyOf(spec, version);
  delete config[form === 'init' ? 'joinConfiguration' : 'initConfiguration'];
  if (form === 'join') (config.joinConfiguration ??= {}).controlPlane ??= {};
  // Upstream's schema takes no empty spec.
  return Object.keys(config).length > 0 ? config : { format: 'cloud-config' };
}

export function formOf({ joinConfiguration, initConfiguration }: KubeadmConfigSpec): Form {
  return joinConfiguration && !initConfiguration ? 'join' : 'init';
}

/** Removes empty lists and objects. An empty list of taints is kept, because it turns off kubeadm's default taint. */
function pruned(value: unknown, key = ''): unknown {
  if (Array.isArray(value)) return value.length > 0 || key === 'taints' ? value.map((item) => pruned(item)) : undefined;
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([name, item]) => [name, pruned(item, name)] as const);
  const kept = entries.filter(([, item]) => item !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** Returns the fields of a config whose change requires replacing the Machine. */
function rolloutFields(spec: KubeadmConfigSpec, version: string): Record<string, unknown> {
  const config = copyOf(spec, version);
  if (config.format === 'cloud-config') delete config.format;
  delete config.clusterConfiguration?.controlPlaneEndpoint;
  delete config.clusterConfiguration?.dns;
  delete config.joinConfiguration?.discovery;
  for (const part of [config.initConfiguration, config.joinConfiguration]) {
    delete part?.timeouts?.controlPlaneComponentHealthCheckSeconds;
    if (part?.nodeRegistration?.imagePullPolicy === 'IfNotPresent') delete part.nodeRegistration.imagePullPolicy;
  }
  return { ...(pruned(config) as object | undefined) };
}

function asJoin({ initConfiguration = {}, ...rest }: KubeadmConfigSpec): KubeadmConfigSpec {
  const { nodeRegistration, patches, skipPhases, timeouts, localAPIEndpoint } = initConfiguration;
  const joinConfiguration = { nodeRegistration, patches, skipPhases, timeouts, controlPlane: { localAPIEndpoint } };
  return { ...rest, joinConfiguration };
}

/** The fields in which a Machine's config is not the one that it would get now. */
export function configChanges(actual: KubeadmConfigSpec, wanted: KubeadmConfigSpec, version: string): string[] {
  const between = (config: KubeadmConfigSpec, form: Form): string[] => {
    const [is, ought] = [rolloutFields(config, version), rolloutFields(configFor(form, wanted, version), version)];
    return Object.keys({ ...is, ...ought }).filter((field) => !isDeepStrictEqual(is[field], ought[field]));
  };
  if (formOf(actual) === 'join') return between(actual, 'join').sort();
  if (between(asJoin(actual), 'join').length === 0) return [];
  return between({ ...actual, joinConfiguration: undefined }, 'init').sort();
}
