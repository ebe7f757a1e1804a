import { conditionsOf, formatCondition, isBad } from './status.ts';
import { some } from './words.ts';

export interface NamespaceObstacles {
  /** In words, such as `secrets (2), with the finalizer example.com/keep`. Empty if its status names none. */
  readonly text: string;
  /** Whether an API that cannot be discovered is all that holds it. */
  readonly isDiscovery: boolean;
}

/** What the namespace controller says of a terminating namespace. Only names and counts are taken from its messages. */
export function obstaclesOf(namespace: unknown): NamespaceObstacles {
  const bad = conditionsOf(namespace).filter(isBad);
  const found = (type: string, pattern: RegExp): RegExpExecArray[] => [
    ...(bad.find((condition) => condition.type === type)?.message.matchAll(pattern) ?? []),
  ];
  const content = found('NamespaceContentRemaining', /([a-z][a-z\d.-]*?)\.? has (\d+) resource instances/g);
  const finalizers = found('NamespaceFinalizersRemaining', /([\w./-]+) in \d+ resource instances/g);
  const apis = found('NamespaceDeletionDiscoveryFailure', /([a-z\d.-]+\/v\w+): /g);
  const others = bad.filter(({ type }) => !type.endsWith('Remaining') && !(apis[0] && type.includes('Discovery')));
  const held = finalizers.length > 0 ? `, with the finalizer ${some(finalizers.map(([, name = '']) => name))}` : '';
  const parts = [
    ...(content.length > 0 ? [some(content.map(([, resource, count]) => `${resource} (${count})`)) + held] : []),
    ...(apis.length > 0 ? [`the API ${some(apis.map(([, name = '']) => name))}, which cannot be discovered`] : []),
    ...others.map(formatCondition),
  ];
  return { text: parts.join('; '), isDiscovery: apis.length > 0 && parts.length === 1 };
}
