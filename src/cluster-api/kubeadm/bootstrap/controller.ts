import { type Context, type Controller, defineController, TerminalError, Waiting } from 'evenkeel';
import { Cluster } from '../../api/cluster.ts';
import { KubeadmConfig } from '../../api/kubeadm-config.ts';
import { unless } from '../../api/validation.ts';
import {
  conditionFalse,
  conditionOf,
  type ConditionState,
  conditionTrue,
  setConditions,
} from '../../core/common/conditions.ts';
import { isPaused } from '../../core/common/preconditions.ts';
import type { Settings } from '../../core/common/settings.ts';
import { deprecatedConfigStatus } from '../../core/deprecated/status.ts';
import type { Cryptography } from '../../core/pki/certificates.ts';
import { kubeadmConfigProblems } from '../webhooks/kubeadm-config.ts';
import { adoptData, writeData } from './data.ts';
import { refreshToken } from './discovery.ts';
import { clusterViewOf, type ConfigScope, findOwner, hasData } from './scope.ts';

export function kubeadmConfigController({ labels, cryptography }: Settings): Controller {
  return defineController({
    name: 'kubeadmconfig',
    for: KubeadmConfig,
    deriveStatus: deprecatedConfigStatus,
    labels,
    reconcile: (config, ctx) => reconcile(config, ctx, cryptography),
  });
}

async function reconcile(config: KubeadmConfig, ctx: Context<KubeadmConfig>, cryptography: Cryptography) {
  const owner = await findOwner(ctx, config);
  const cluster = owner && (await ctx.get(Cluster, owner.clusterName, { select: clusterViewOf }));
  if (!owner || !cluster || isPaused(ctx, config, cluster) || owner.deleting || cluster.deleting) return;

  const scope = { config, owner, cluster, cryptography };
  const existing = existingData(scope);
  if (existing) {
    const stored = conditionOf(config, 'DataSecretAvailable');
    reportData(ctx, existing, stored?.status === 'True' ? stored.message : '');
  }
  if (existing === config.metadata.name) await adoptData(ctx, scope);
  // A pool's hosts come at any time, so its data is kept up to date. A Machine's is made once.
  const isDue = owner.role === 'pool' ? !existing || cluster.initialized : !existing;
  let latest = config;
  if (isDue) latest = await produce(ctx, scope);
  else if (owner.role !== 'pool' && !owner.hasNode && (await refreshToken(ctx, scope)) === 'missing') {
    const message = `the bootstrap token is gone from the workload cluster, so ${owner.title} cannot join; replace it`;
    ctx.event({ type: 'Warning', reason: 'TokenGone', message });
    throw new TerminalError(message);
  }
  ctx.report({ observedGeneration: latest.metadata.generation });
}

/**
 * Returns the name of the data Secret, if it exists already. After a move the config has no status, so the owner's spec
 * is checked too.
 */
function existingData({ config, owner }: ConfigScope): string | undefined {
  if (hasData(config)) return config.status?.dataSecretName;
  // A pool that has been given a new config still names the Secret of the old one.
  return owner.role === 'pool' && owner.dataSecretName !== config.metadata.name ? undefined : owner.dataSecretName;
}

async function produce(ctx: Context<KubeadmConfig>, scope: ConfigScope): Promise<KubeadmConfig> {
  const { config, owner, cluster } = scope;
  const { spec = {}, metadata } = config;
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
    error instanceof Waiting && (!existingData(scope) || error.on === 'reconciler') ? {} : undefined;
  const showAs = (condition: string, reason: string) => ({ condition, reason, successReason: false, explain }) as const;
  return ctx.step(showAs('Ready', 'NotReady'), () =>
    ctx.step(showAs('DataSecretAvailable', 'NotAvailable'), async () => {
      if (!cluster.provisioned && !existingData(scope))
        ctx.wait("waiting for the cluster's infrastructure", { retry: false });
      // A stale cache must not cause a Machine's data to be generated twice.
      if (owner.role !== 'pool') await ctx.confirm({ kinds: [KubeadmConfig] });
      const { config: saved, leftOut: message } = await writeData(ctx, scope);
      if (message && !hasData(config)) ctx.event({ type: 'Warning', reason: 'FieldsLeftOut', message });
      reportData(ctx, metadata.name, message);
      return saved;
    }),
  );
}

function reportData(ctx: Context<KubeadmConfig>, dataSecretName: string, message: string): void {
  ctx.report({ dataSecretName, initialization: { dataSecretCreated: true } });
  setConditions(ctx, { CertificatesAvailable: conditionTrue('Available') });
  reportAvailability(ctx, conditionTrue('Available', message));
}

/** Sets DataSecretAvailable and Ready. Ready needs no other input, because data implies that the certificates exist. */
function reportAvailability(ctx: Context, condition: ConditionState): void {
  const summary = condition.status === 'True' ? conditionTrue('Ready') : conditionFalse('NotReady', condition.message);
  setConditions(ctx, { DataSecretAvailable: condition, Ready: summary });
}
