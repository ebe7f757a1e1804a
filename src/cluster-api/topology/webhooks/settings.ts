// What can be wrong with the settings that a class and a topology share.

import type { DeploymentEntry } from '../../api/topology.ts';
import { ANNOTATION } from '../../api/names.ts';
import { checkProblems, metadataProblems, rolloutProblems } from '../../core/webhooks/problems.ts';
import { taintProblems } from '../../core/webhooks/taints.ts';
import type { Metadata } from '../objects.ts';

type Settings = Partial<Pick<DeploymentEntry, 'metadata' | 'taints' | 'rollout' | 'healthCheck'>>;

export function settingsProblems(path: string, settings: Settings, role: 'worker' | 'control-plane'): string[] {
  const { metadata, rollout, healthCheck = {} } = settings;
  return [
    ...metadataProblems(`${path}.metadata`, metadata),
    ...taintProblems(path, settings, role),
    ...rolloutProblems(path, rollout, [
      `${path}.healthCheck.remediation.maxInFlight`,
      healthCheck.remediation?.maxInFlight,
    ]),
    ...checkProblems(`${path}.healthCheck`, healthCheck),
  ];
}

export function isAutoscaled({ metadata }: { readonly metadata?: Metadata | undefined }): boolean {
  return [ANNOTATION.autoscalerMin, ANNOTATION.autoscalerMax].some((key) => key in (metadata?.annotations ?? {}));
}
