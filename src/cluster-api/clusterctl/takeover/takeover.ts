// Hands a management cluster from upstream's managers to ours.

import type { CustomResourceDefinition } from 'evenkeel/kinds';
import { CLUSTERCTL, LABEL } from '../../api/names.ts';
import { type ApiClient, CRD, DEPLOYMENT, type Progress, Refusal, titleOf } from '../api-client.ts';
import { checkObjects, type Rules } from './checks.ts';
import { carryOver, type Scope } from './flags.ts';
import {
  deleteAll,
  deploymentTitle,
  kindOf,
  type Plan,
  Reference,
  savedState,
  scaleToZero,
  setConversion,
  STATE_NAME,
  type Step,
} from './plan.ts';
import { pendingAnswers, pendingSilence } from './probes.ts';
import { OURS, readInstalled, readUpstream } from './upstream.ts';

/** An object of our installation. */
export type Manifest = Reference & { readonly metadata: { readonly labels?: object } };

/** Our operator. */
export interface Replacement extends Rules {
  /** Its objects, with its CRDs. They include a Deployment unless the user runs it. */
  manifests(namespace: string, scope: Scope): Promise<readonly Manifest[]>;
}

/** With these, `clusterctl upgrade` and `delete` stop ours as they would have stopped upstream's. */
const LABELS = { [CLUSTERCTL.installed]: '', [LABEL.provider]: OURS };

/** Throws a `Refusal` with every reason not to take over. */
export async function planTakeover(client: ApiClient, ours: Replacement, progress: Progress): Promise<Plan> {
  const saved = savedState(client);
  const earlier = await saved.read();
  const now = await readInstalled(client);
  if (!earlier && now.deployments.length + now.webhooks.length === 0)
    throw new Refusal([`${client.server} has none of upstream's managers; install ours with "evenkeel manifests"`]);
  const { scope: flagged, problems, notes } = carryOver(now.deployments);
  const scope = earlier && now.deployments.length === 0 ? earlier.scope : flagged;
  // Once our webhooks are there, the cluster may no longer show upstream's installation whole.
  const resumed = now.hasOurWebhooks ? earlier : undefined;
  const checked = resumed ? undefined : await checkObjects(client, ours, scope);
  problems.push(...(checked?.problems ?? []));
  notes.push(...(checked?.notes ?? []));
  if (problems.length > 0) throw new Refusal(problems);

  // A second installation of ours would have another Lease, and run beside the first.
  const home = now.ourDeployment ?? now.deployments.find(({ metadata }) => metadata.labels?.[LABEL.provider] === OURS);
  const manifests = await ours.manifests(home?.metadata.namespace ?? STATE_NAME.namespace, scope);
  const crds = manifests.filter(({ kind }) => kind === CRD.kind);
  const objects = manifests.filter(({ kind }) => kind !== CRD.kind);
  const isDeployed = (some: readonly Reference[]) => some.some(({ kind }) => kind === DEPLOYMENT.kind);
  if (resumed && isDeployed(resumed.installed) !== isDeployed(objects))
    throw new Refusal([
      `it was taken over with ${isDeployed(objects) ? '--webhook-url' : '--image'}, and two of ours would run; go back with --undo first`,
    ]);
  const conversions = new Map(
    (crds as CustomResourceDefinition[]).flatMap(({ metadata, spec: { conversion } }) =>
      conversion?.webhook ? [[metadata.name, conversion]] : [],
    ),
  );
  const upstream = resumed?.upstream ?? (await readUpstream(client, now, [...conversions.keys()], earlier?.upstream));
  const installed = new Map(
    [...(earlier?.installed ?? []), ...objects].map((object) => [titleOf(object), Reference.parse(object)]),
  );
  const present = new Set((await client.list(CRD, { metadataOnly: true })).map(({ metadata }) => metadata.name));
  const isWebhooks = ({ kind }: Manifest) => kind.endsWith('WebhookConfiguration');
  const toApply = [
    ...objects.filter(isWebhooks),
    ...crds.filter(({ metadata }) => !present.has(metadata.name)),
    ...objects.filter((object) => !isWebhooks(object)),
  ];

  const steps: Step[] = [
    {
      text: 'Save what is needed to go back',
      objects: [titleOf({ kind: 'ConfigMap', metadata: STATE_NAME })],
      run: () => saved.write({ upstream, scope, installed: [...installed.values()] }),
    },
    {
      text: "Stop upstream's managers. From here to the last step, Cluster API's objects cannot be written",
      objects: upstream.deployments.map(deploymentTitle),
      async run() {
        await scaleToZero(client, progress, upstream.deployments);
        if (now.webhooks.length > 0 && !now.hasOurWebhooks) await progress.until(() => pendingSilence(client, scope));
      },
    },
    {
      text: 'Install ours',
      objects: toApply.map(titleOf),
      async run() {
        for (const object of toApply) {
          const metadata = { ...object.metadata, labels: { ...object.metadata.labels, ...LABELS } };
          await client.apply(await kindOf(client, object), { ...object, metadata });
        }
      },
    },
    {
      text: `Send the conversions of ${upstream.conversions.length} CRDs to ours. Their schemas stay upstream's`,
      objects: [],
      async run() {
        for (const { name } of upstream.conversions)
          await setConversion(client, { name, conversion: conversions.get(name) });
      },
    },
    {
      text: "Delete upstream's webhook configurations",
      objects: now.webhooks.map(titleOf),
      run: () => deleteAll(client, now.webhooks),
    },
    { text: 'Wait until ours answers', objects: [], run: () => progress.until(() => pendingAnswers(client, scope)) },
  ];
  return { steps, notes, scope };
}
