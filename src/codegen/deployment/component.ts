import type { ContainerPort, Volume, VolumeMount } from '../../kinds.ts';
import type { Manifest } from '../../model/manifest.ts';
import type { Grant } from './rbac.ts';

/** One installation of an operator. */
export interface Installation {
  /** The operator's, and its account's. */
  readonly name: string;
  readonly namespace: string;
  /** The only namespaces that it reconciles and guards. The default is all. */
  readonly watched?: readonly string[] | undefined;
  /** On all of its objects but the CRDs. They select its Pods. */
  readonly labels: Readonly<Record<string, string>>;
}

/** What one feature adds to an installation. */
export interface Component {
  readonly grants?: readonly Grant[];
  /** For `evenkeel run`. */
  readonly args?: readonly string[];
  readonly ports?: readonly ContainerPort[];
  readonly volumes?: readonly Manifest<Volume>[];
  readonly mounts?: readonly VolumeMount[];
  /** On the Pods, which are replaced when one changes. */
  readonly annotations?: Readonly<Record<string, string>>;
  /** Objects that a Pod reads as it starts. They are printed before the Deployment. */
  readonly prerequisites?: readonly object[];
  /** How long a Pod goes on serving after it has been told to go, while Services drop it. */
  readonly lingerSeconds?: number;
  /** They are printed after the Deployment. */
  readonly objects?: readonly object[];
}

/** A name that fits a Namespace and a Service. An operator's own may hold dots, begin with a digit, or leave no room. */
export function labelName(name: string, suffix: string): string {
  const stem = name.replaceAll('.', '-').replace(/^\d/, 'x$&');
  return `${stem.slice(0, 62 - suffix.length)}-${suffix}`;
}
