// Carries the flags of upstream's managers over to ours. It does no I/O.

import type { Deployment } from 'evenkeel/kinds';
import { z } from 'zod';
import { isDeployedByTool, titleOf } from '../api-client.ts';

/** Which objects the managers handle. */
export const Scope = z.object({ watchNamespace: z.string().optional(), watchFilter: z.string().optional() });
export type Scope = z.infer<typeof Scope>;

/** The flags that are carried over, and those that concern the process and not what it does to clusters. */
const KNOWN =
  /^(?:namespace|watch-filter|feature-gates|v|vmodule|sync-period|health-addr)$|^(?:leader-elect|diagnostics-|insecure-diagnostics|profiler-|contention-|webhook-|tls-|kube-api-|clustercache-|log|skip-crd-migration)|-concurrency$/;

/** The settings of feature gates that change what happens to clusters, and that we have no counterpart of. */
const UNSUPPORTED_GATES = ['InPlaceUpdates=true', 'MachinePool=false', 'MachineSetPreflightChecks=false'];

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

/** `setting` is such as `RuntimeSDK=true`. */
export function hasGate(deployment: Deployment, setting: string): boolean {
  return flagsOf(deployment).get('feature-gates')?.split(',').includes(setting) ?? false;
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
    const { ownerReferences: [owner] = [] } = deployment.metadata;
    const [title, flags] = [titleOf(deployment), flagsOf(deployment)];
    if (owner)
      problems.push(
        `${owner.kind} ${owner.name} owns ${title}, and would start it again; delete that with --cascade=orphan`,
      );
    if (isDeployedByTool(deployment.metadata))
      notes.push(`${title} is deployed by Flux, Argo CD or Helm. Make sure that this does not start it again`);
    const lost = [
      ...[...flags.keys()].flatMap((flag) => (KNOWN.test(flag) ? [] : `--${flag}`)),
      ...UNSUPPORTED_GATES.filter((gate) => hasGate(deployment, gate)),
    ];
    if (lost.length > 0) notes.push(`${title} runs with ${lost.join(', ')}, which will have no effect`);
  }
  return { scope, problems, notes };
}
