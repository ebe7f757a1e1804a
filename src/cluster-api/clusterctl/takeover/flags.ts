// Carries the flags of upstream's managers over to ours. It does no I/O.

import type { Deployment } from 'evenkeel/kinds';
import { titleOf } from '../api-client.ts';

/** Which objects the managers handle. */
export interface Scope {
  readonly watchNamespace: string | undefined;
  readonly watchFilter: string | undefined;
}

/** The flags that are carried over, and those that concern the process and not what it does to clusters. */
const KNOWN =
  /^(?:namespace|watch-filter|feature-gates|v|vmodule|sync-period|health-addr)$|^(?:leader-elect|diagnostics-|insecure-diagnostics|profiler-|contention-|webhook-|tls-|kube-api-|clustercache-|log|skip-crd-migration)|-concurrency$/;

/** The feature gates that are off by default, and that we have no counterpart of. */
const UNSUPPORTED_GATES = ['InPlaceUpdates'];

function flagsOf({ spec }: Deployment): Map<string, string> {
  const { command = [], args = [] } = spec?.template.spec?.containers.find(({ name }) => name === 'manager') ?? {};
  const words = [...command, ...args];
  return new Map(
    words.flatMap((word, index) => {
      const [, name, value] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
      const next = words[index + 1] ?? '';
      return name ? [[name, value ?? (next.startsWith('-') ? '' : next)] as const] : [];
    }),
  );
}

/** The scope that ours is to have, the reasons to refuse, and what else the user should know. */
export function carryOver(deployments: readonly Deployment[]): { scope: Scope; problems: string[]; notes: string[] } {
  const [problems, notes]: [string[], string[]] = [[], []];
  const common = (flag: string): string | undefined => {
    const values = new Set(deployments.map((deployment) => flagsOf(deployment).get(flag) || undefined));
    if (values.size > 1)
      problems.push(`upstream's managers differ in --${flag}, and ours is one process; give them the same`);
    return [...values][0];
  };
  const scope = { watchNamespace: common('namespace'), watchFilter: common('watch-filter') };
  for (const deployment of deployments) {
    const { ownerReferences: [owner] = [], labels, annotations } = deployment.metadata;
    const [title, flags] = [titleOf(deployment), flagsOf(deployment)];
    if (owner)
      problems.push(
        `${owner.kind} ${owner.name} owns ${title}, and would start it again; delete that with --cascade=orphan`,
      );
    if (Object.keys({ ...labels, ...annotations }).some((key) => /(?:fluxcd\.io|argoproj\.io|helm\.sh)\//.test(key)))
      notes.push(`${title} is deployed by Flux, Argo CD or Helm. Make sure that this does not start it again`);
    const gates = flags.get('feature-gates')?.split(',') ?? [];
    const lost = [
      ...[...flags.keys()].flatMap((flag) => (KNOWN.test(flag) ? [] : `--${flag}`)),
      ...UNSUPPORTED_GATES.filter((gate) => gates.includes(`${gate}=true`)),
    ];
    if (lost.length > 0) notes.push(`${title} runs with ${lost.join(', ')}, which will have no effect`);
  }
  return { scope, problems, notes };
}
