// Hands a management cluster back to upstream's managers.

import { Cluster } from '../../api/cluster.ts';
import { TOPOLOGY } from '../../api/names.ts';
import { pendingHooksOf } from '../../topology/extensions/lifecycle.ts';
import { type ApiClient, DEPLOYMENT, type Progress, Refusal, titleOf } from '../api-client.ts';
import { carryOver, hasGate, type Scope } from './flags.ts';
import {
  deleteAll,
  deploymentTitle,
  kindOf,
  type Plan,
  savedState,
  scaleToZero,
  setConversion,
  type Step,
} from './plan.ts';
import { pendingAnswers, pendingSilence } from './probes.ts';
import { readInstalled } from './upstream.ts';

/** Without its Runtime SDK, upstream never calls the hook that ends an upgrade, and refuses a new version while it is owed. */
async function dropOwedHooks(client: ApiClient, { watchNamespace }: Scope): Promise<void> {
  const kind = await kindOf(client, Cluster);
  for (const cluster of await client.list<Cluster>(kind, { namespace: watchNamespace }))
    if (pendingHooksOf(cluster).includes('AfterClusterUpgrade'))
      await client.patch(kind, cluster.metadata, { metadata: { annotations: { [TOPOLOGY.pendingHooks]: null } } });
}

/** Throws a `Refusal` if there is no way back. */
export async function planUndo(client: ApiClient, progress: Progress): Promise<Plan> {
  const saved = savedState(client);
  const state = await saved.read();
  if (!state) throw new Refusal([`${client.server} has not been taken over, so there is nothing to undo`]);
  const { upstream, installed } = state;
  const now = await readInstalled(client);
  const existing = new Set([...now.deployments, ...now.webhooks].map(titleOf));
  const gone = upstream.deployments.map(deploymentTitle).filter((title) => !existing.has(title));
  if (gone.length > 0)
    throw new Refusal(gone.map((title) => `${title} has been deleted; create it again, with 0 replicas`));
  const { scope } = carryOver(now.deployments);
  const ours = now.ourDeployment ? [now.ourDeployment.metadata] : [];
  const webhooks = upstream.webhooks.filter((object) => !existing.has(titleOf(object)));

  const steps: Step[] = [
    {
      text: "Stop ours. From here to the last step, Cluster API's objects cannot be written",
      objects: ours.map(deploymentTitle),
      async run() {
        await scaleToZero(client, progress, ours);
        if (now.hasOurWebhooks && now.webhooks.length === 0) await progress.until(() => pendingSilence(client, scope));
      },
    },
    {
      text: `Restore upstream's webhook configurations, and the conversions of ${upstream.conversions.length} CRDs`,
      objects: webhooks.map(titleOf),
      async run() {
        for (const object of webhooks) await client.create(await kindOf(client, object), object);
        for (const conversion of upstream.conversions) await setConversion(client, conversion);
      },
    },
    { text: 'Delete ours', objects: installed.map(titleOf), run: () => deleteAll(client, installed) },
    {
      text: "Start upstream's managers, and wait until they answer",
      objects: upstream.deployments.map(deploymentTitle),
      async run() {
        for (const { replicas, ...name } of upstream.deployments)
          await client.patch(DEPLOYMENT, name, { spec: { replicas } });
        await progress.until(() => pendingAnswers(client, scope));
        if (!now.deployments.some((each) => hasGate(each, 'RuntimeSDK=true'))) await dropOwedHooks(client, scope);
        await saved.remove();
      },
    },
  ];
  return { steps, notes: [], scope };
}
