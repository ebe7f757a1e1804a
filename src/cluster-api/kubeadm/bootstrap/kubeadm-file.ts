// Converts a KubeadmConfig's spec to kubeadm's configuration file.

import type { CrdSchema, Frozen } from 'evenkeel';
import { type ClusterConfiguration, KubeadmConfig, type KubeadmConfigSpec } from '../../api/kubeadm-config.ts';
import { TAINT } from '../../api/names.ts';
import { parseVersion } from '../../api/version.ts';
import type { ConfigScope } from './scope.ts';
import { yamlText } from './yaml-text.ts';

type Section = 'clusterConfiguration' | 'initConfiguration' | 'joinConfiguration';
type Fields = Record<string, unknown>;

const SECTIONS = KubeadmConfig.crd.spec.versions[0]?.schema.openAPIV3Schema.properties?.spec?.properties;
const ONLY_V1BETA4 = new Set(['extraEnvs', 'imagePullSerial', 'encryptionAlgorithm', 'certificateValidityPeriodDays']);
/** The two timeouts that v1beta3 has, in other places. */
const MOVED = new Set([
  'initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds',
  'joinConfiguration.timeouts.tlsBootstrapSeconds',
]);

/** The API that the kubeadm of a Kubernetes version reads; `undefined` before 1.22, and for what is no version. */
export function kubeadmApiOf(version: string | undefined): 'v1beta3' | 'v1beta4' | undefined {
  const { major = 0, minor = 0 } = parseVersion(version) ?? {};
  if (major > 1 || (major === 1 && minor >= 31)) return 'v1beta4';
  return major === 1 && minor >= 22 ? 'v1beta3' : undefined;
}

function seconds(count: number | undefined): string | undefined {
  return count === undefined ? undefined : `${count}s`;
}

/** Converts the sections of one spec for one version of kubeadm, and notes what that has no place for. */
class Conversion {
  /** The fields of the spec that this version of kubeadm does not have. */
  readonly leftOut: string[] = [];
  readonly isOld: boolean;

  constructor(version: string) {
    this.isOld = kubeadmApiOf(version) === 'v1beta3';
  }

  document(section: Section, value: object | undefined): Fields {
    return {
      apiVersion: `kubeadm.k8s.io/${this.isOld ? 'v1beta3' : 'v1beta4'}`,
      kind: section.replace(/^./, (first) => first.toUpperCase()),
      ...(this.#value(value ?? {}, SECTIONS?.[section], section) as Fields),
    };
  }

  /** Copies only the fields in the schema, so that an unknown field that the server kept does not reach kubeadm. */
  #value(value: unknown, schema: Frozen<CrdSchema> | undefined, path: string): unknown {
    if (Array.isArray(value)) return value.map((item) => this.#value(item, schema?.items, path));
    if (!schema?.properties) return value;
    const fields = Object.entries(schema.properties).flatMap(([key, part]) => {
      const given = (value as Fields)[key];
      return given === undefined ? [] : this.#field(key, this.#value(given, part, `${path}.${key}`), `${path}.${key}`);
    });
    return Object.fromEntries(fields);
  }

  #field(key: string, value: unknown, path: string): [string, unknown][] {
    if (this.isOld) {
      // The authorities are made here, so their lifetime takes effect without kubeadm.
      if (key === 'timeouts' || key === 'caCertificateValidityPeriodDays' || MOVED.has(path)) return [];
      if (ONLY_V1BETA4.has(key) || path.includes('.timeouts.')) {
        this.leftOut.push(path);
        return [];
      }
      if (/extraArgs$/i.test(key))
        return [[key, Object.fromEntries((value as Fields[]).map((arg) => [String(arg.name), arg.value]))]];
    }
    if (key.endsWith('Seconds')) return [[key.replace(/Seconds$/, ''), seconds(Number(value))]];
    if (key.endsWith('Days')) return [[key.replace(/Days$/, ''), `${Number(value) * 24}h`]];
    return [[key, value]];
  }
}

/** A ClusterConfiguration in kubeadm's shape, with nothing filled in. */
export function kubeadmClusterConfiguration(configuration: ClusterConfiguration | undefined, version: string): Fields {
  return new Conversion(version).document('clusterConfiguration', configuration);
}

/** The command line that runs kubeadm with the file at `path`. */
export function kubeadmCommand({ verbosity }: KubeadmConfigSpec, verb: 'init' | 'join', path: string): string {
  return `kubeadm ${verb} --config ${path}${verbosity === undefined ? '' : ` --v ${verbosity}`}`;
}

/** The ClusterConfiguration that `kubeadm init` is given: the spec's, with what the Cluster says. */
export function initialConfiguration(
  configuration: ClusterConfiguration | undefined,
  version: string,
  cluster: ConfigScope['cluster'],
  conversion = new Conversion(version),
): Fields {
  const whole = conversion.document('clusterConfiguration', configuration);
  whole.clusterName = cluster.name;
  whole.kubernetesVersion = version;
  whole.controlPlaneEndpoint ??= cluster.endpoint;
  whole.networking = cluster.networking;
  return whole;
}

/** The file for `kubeadm init`. */
export function initFile(spec: KubeadmConfigSpec, version: string, cluster: ConfigScope['cluster']) {
  const conversion = new Conversion(version);
  const whole = initialConfiguration(spec.clusterConfiguration, version, cluster, conversion);
  const timeoutForControlPlane = seconds(spec.initConfiguration?.timeouts?.controlPlaneComponentHealthCheckSeconds);
  if (conversion.isOld && timeoutForControlPlane)
    whole.apiServer = { ...(whole.apiServer as Fields | undefined), timeoutForControlPlane };
  const documents = [whole, conversion.document('initConfiguration', spec.initConfiguration)];
  return { text: documents.map((document) => yamlText(document)).join('---\n'), leftOut: conversion.leftOut };
}

/** The file for `kubeadm join`. */
export function joinFile(spec: KubeadmConfigSpec, version: string, isControlPlane: boolean) {
  const { controlPlane = {}, nodeRegistration, discovery, timeouts } = spec.joinConfiguration ?? {};
  const { key, effect } = TAINT.uninitialized;
  const others = nodeRegistration?.taints?.filter((taint) => taint.key !== key || taint.effect !== effect) ?? [];
  const conversion = new Conversion(version);
  const join = conversion.document('joinConfiguration', {
    ...spec.joinConfiguration,
    ...(isControlPlane
      ? { controlPlane }
      : { nodeRegistration: { ...nodeRegistration, taints: [...others, { key, effect }] } }),
    discovery: { ...discovery, file: discovery?.file && { kubeConfigPath: discovery.file.kubeConfigPath } },
  });
  if (conversion.isOld)
    join.discovery = { ...(join.discovery as Fields), timeout: seconds(timeouts?.tlsBootstrapSeconds) };
  return { text: yamlText(join), leftOut: conversion.leftOut };
}
