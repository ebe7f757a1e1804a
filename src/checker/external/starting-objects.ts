import type { Installable } from '../../manager/installing.ts';
import { definedBy, isFoundation, isSetup, withSetup } from '../clusters/install.ts';
import { kubeconfigSecret } from '../clusters/kubeconfig.ts';
import { HOME } from '../problem.ts';
import type { ProgramScenario } from './program-scenario.ts';

/** What one cluster gets, and when. */
export interface StartingObjects {
  /** Before the trial. It is the same in every trial with the same late CRD. */
  readonly setup: readonly Installable[];
  /** As the trial starts: kubeconfigs and webhook configurations, and then the user's objects. */
  readonly objects: readonly Installable[];
  /** The CRD that a `late-crd` fault delays, and its objects. */
  readonly withheld: readonly Installable[];
}

/** `kubeconfigs` has the kubeconfig of each cluster. Without `hasObjects`, the user's objects are left out. */
export function startingObjects(
  scenario: ProgramScenario,
  name: string,
  {
    lateCrd,
    kubeconfigs,
    hasObjects,
  }: { lateCrd: string | undefined; kubeconfigs: ReadonlyMap<string, string>; hasObjects: boolean },
): StartingObjects {
  const secrets = Object.entries(scenario.options.clusters ?? {}).map(([other, cluster]) =>
    kubeconfigSecret(other, cluster, kubeconfigs.get(other)),
  );
  const all = withSetup(scenario.objects.get(name) ?? [], name === HOME ? secrets : [], 'default');
  const withheld = name === HOME ? definedBy(lateCrd, all) : [];
  const early = all.filter((one) => !withheld.includes(one));
  const rest = early.filter((one) => !isFoundation(one));
  const users = hasObjects ? rest.filter((one) => !isSetup(one)) : [];
  return { setup: early.filter(isFoundation), objects: [...rest.filter(isSetup), ...users], withheld };
}
