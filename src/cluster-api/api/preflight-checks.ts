import { ANNOTATION } from './names.ts';

/** What is checked of the control plane before a MachineSet makes a Machine. */
export const PREFLIGHT_CHECKS = [
  'ControlPlaneIsStable',
  'KubernetesVersionSkew',
  'KubeadmVersionSkew',
  'ControlPlaneVersionSkew',
] as const;
export type PreflightCheck = (typeof PREFLIGHT_CHECKS)[number];

/** The checks that an object's annotation turns off. */
export function skippedChecks(annotations: Readonly<Record<string, string>> | undefined): string[] {
  const names = annotations?.[ANNOTATION.skipPreflight]?.split(',').map((name) => name.trim()) ?? [];
  return names.flatMap((name) => (name === 'All' ? PREFLIGHT_CHECKS : name || []));
}
