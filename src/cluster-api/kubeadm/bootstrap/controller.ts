import { type Context, type Controller, defineController, TerminalError, Waiting } from 'evenkeel';
import type { Cryptography } from '../../core/pki/certificates.ts';
import { kubeadmConfigProblems } from '../webhooks/kubeadm-config.ts';
import { unless } from '../../api/validation.ts';
import { KubeadmConfig } from '../../api/kubeadm-config.ts';
import {
  conditionOf,
  conditionFalse,
  setConditions,
  type ConditionState,
  conditionTrue,
} from '../../core/common/conditions.ts';
import { isPaused } from '../../core/common/holding.ts';
import type { Settings } from '../../core/common/settings.ts';
import { writeData } from './data.ts';
import { findOwner, hasData, type Situation, viewCluster } from './situation.ts';
import { tendToken } from './tokens.ts';

export function kubeadmConfigController({ labels, cryptography }: Settings): Controller {
  return defineController({
    name: 'kubeadmconfig',
    for: KubeadmConfig,
    labels,
    reconcile: (config, ctx) => reconcile(config, ctx, cryptography),
  });
}

async function reconcile(
  config: KubeadmConfig,
  ctx: Context<KubeadmConfig>,
  cryptography: Cryptography,
): Promise<void> {
  const owner = await findOwner(ctx, config);
  const cluster = owner && (await viewCluster(ctx, owner.clusterName));
  if (!owner || !cluster || isPaused(ctx, config, cluster) || owner.deleting || cluster.deleting) return;

  const situation = { config, owner, cluster };
  const existing = existingData(situation);
  if (existing) {
    const stored = conditionOf(config, 'DataSecretAvailable');
    reportData(ctx, existing, stored?.status === 'True' ? stored.message : '');
  }
  // A pool's hosts come at any time, so its data is kept up to date. A Machine's is made once.
  const isDue = owner.role === 'pool' ? !existing || cluster.initialized : !existing;
  let latest = config;
  if (isDue) latest = await produce(ctx, situation, cryptography);
  else if (owner.role !== 'pool' && !owner.hasNode && (await tendToken(ctx, situation)) === 'gone') {
    const message = `the bootstrap token is gone from the workload cluster, so ${owner.title} cannot join; replace it`;
    ctx.event({ type: 'Warning', reason: 'TokenGone', message });
    throw new TerminalError(message);
  }
  ctx.report({ observedGeneration: latest.metadata.generation });
}

/** The Secret that has been made already. After a move, only the owner knows of it. */
function existingData({ config, owner }: Situation): string | undefined {
  if (hasData(config)) return config.status?.dataSecretName;
  // A pool that has been given a new config still names the Secret of the old one.
  return owner.role === 'pool' && owner.dataSecretName !== config.metadata.name ? undefined : owner.dataSecretName;
}

async function produce(
  ctx: Context<KubeadmConfig>,
  situation: Situation,
  cryptography: Cryptography,
): Promise<KubeadmConfig> {
  const { config, owner, cluster } = situation;
  const { spec, metadata } = config;
  const problems = [
    ...kubeadmConfigProblems('spec', spec),
    ...unless(
      owner.role === 'control-plane' || !spec.joinConfiguration?.controlPlane,
      `spec.joinConfiguration.controlPlane is set, but ${owner.title} is a worker; remove it`,
    ),
  ];
  if (problems.length > 0) {
    reportAvailability(ctx, conditionFalse('NotAvailable', problems.join('; ')));
    throw new TerminalError(problems.join('; '));
  }
  // A pool that has data keeps it during an outage, so its conditions stay true.
  const explain = (error: Error) =>
    error instanceof Waiting && (!existingData(situation) || error.on === 'reconciler') ? {} : undefined;
  const showAs = (condition: string, reason: string) => ({ condition, reason, successReason: false, explain }) as const;
  return ctx.step(showAs('Ready', 'NotReady'), () =>
    ctx.step(showAs('DataSecretAvailable', 'NotAvailable'), async () => {
      if (!cluster.provisioned && !existingData(situation))
        ctx.wait("waiting for the cluster's infrastructure", { retry: false });
      // A cache that lags must not have a Machine's data made twice.
      if (owner.role !== 'pool') await ctx.confirm({ kinds: [KubeadmConfig] });
      const written = await writeData(ctx, situation, cryptography);
      const fields = written.leftOut.map((path) => `spec.${path}`).join(', ');
      const message = fields && `left out, since kubeadm ${owner.version} or cloud-init has no such setting: ${fields}`;
      if (message && !hasData(config)) ctx.event({ type: 'Warning', reason: 'FieldsLeftOut', message });
      reportData(ctx, metadata.name, message);
      return written.config;
    }),
  );
}

function reportData(ctx: Context<KubeadmConfig>, dataSecretName: string, message: string): void {
  ctx.report({ dataSecretName, initialization: { dataSecretCreated: true } });
  setConditions(ctx, { CertificatesAvailable: conditionTrue('Available') });
  reportAvailability(ctx, conditionTrue('Available', message));
}

/** There is no data without the certificates, so this one verdict settles the summary too. */
function reportAvailability(ctx: Context, verdict: ConditionState): void {
  const summary = verdict.status === 'True' ? conditionTrue('Ready') : conditionFalse('NotReady', verdict.message);
  setConditions(ctx, { DataSecretAvailable: verdict, Ready: summary });
}
