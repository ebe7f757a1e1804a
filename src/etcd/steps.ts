// Performs the step that plan.ts has chosen. If the process crashes in the middle, the next run completes the step.

import { type Context, type Random, selectNothing } from 'evenkeel';
import { PersistentVolumeClaim, Pod } from 'evenkeel/kinds';
import { type Children, podFacts } from './children.ts';
import type { Member } from './cluster-state.ts';
import type { DesiredState } from './desired-state.ts';
import { attempt, type Dial } from './inspect-etcd.ts';
import type { EtcdCluster } from './kind.ts';
import { claimOf, podOf, type Start } from './manifests.ts';
import { ANNOTATION, hostOf, newMemberOf, urlOf } from './names.ts';
import type { Change, Step } from './plan.ts';

export interface Scope {
  readonly cluster: EtcdCluster;
  readonly desired: DesiredState;
  readonly children: Children;
  readonly dial: Dial;
  readonly random: Random;
  readonly ctx: Context<EtcdCluster>;
}

/** A removed member has nothing to save. */
const GRACE_SECONDS = 5;
const FACTS = { select: podFacts };

async function launch(start: Omit<Start, 'hasClaim'>, { cluster, desired, children, ctx }: Scope): Promise<void> {
  const isClaimed = children.claims.some(({ name }) => name === start.name);
  const hasClaim = isClaimed || cluster.spec.pod?.persistentVolumeClaimSpec !== undefined;
  if (hasClaim && !isClaimed)
    await ctx.create(PersistentVolumeClaim, claimOf(cluster, desired, start.name), { select: selectNothing });
  await ctx.create(Pod, podOf(cluster, desired, { ...start, hasClaim }), FACTS);
}

async function join(name: string, members: readonly Member[], scope: Scope): Promise<void> {
  const peers = members.filter((other) => other.name !== name).map((other) => `${other.name}=${other.peerUrl}`);
  await launch({ name, isFirstMember: false, peers }, scope);
}

async function discard(name: string, { children, ctx }: Scope): Promise<void> {
  const isThere = (part: Children['claims'][number]) => part.name === name && !part.isDeleting;
  // Delete the claim first, so that the first member is never recreated on data from another version.
  if (children.claims.some(isThere)) await ctx.delete(PersistentVolumeClaim, name);
  if (children.pods.some(isThere)) await ctx.delete(Pod, name, { gracePeriodSeconds: GRACE_SECONDS });
}

async function upgrade(name: string, { desired, ctx }: Scope): Promise<void> {
  const setImage = ({ metadata, spec }: Pod): void => {
    const annotations = { [ANNOTATION.version]: desired.version, [ANNOTATION.image]: desired.image };
    metadata.annotations = { ...metadata.annotations, ...annotations };
    for (const container of spec?.containers ?? []) if (container.name === 'etcd') container.image = desired.image;
  };
  await ctx.update(Pod, await ctx.need(Pod, name), setImage, FACTS);
  ctx.event({ reason: 'MemberUpgraded', message: `${name} restarts with ${desired.version}` });
}

async function change(step: Change, scope: Scope): Promise<Error | void> {
  const { cluster, desired, dial, random, ctx } = scope;
  const { askedPod, members } = step.quorum;
  /** Calls `then` if etcd accepts the call, and otherwise returns the error. */
  const ask = async (call: Promise<unknown>, then: () => void | Promise<void>): Promise<Error | void> => {
    const result = await attempt(call, ctx.signal);
    return result instanceof Error ? result : then();
  };
  if (step.is === 'add') {
    const name = newMemberOf(cluster, random);
    const peerUrl = urlOf(hostOf(cluster, name), 'peer', desired.security.peer);
    return ask(dial(askedPod).addLearner(peerUrl), () => join(name, members, scope));
  }
  const { id, name, isDead } = step.member;
  switch (step.is) {
    case 'start':
      return join(name, members, scope);
    case 'upgrade':
      return upgrade(name, scope);
    case 'promote':
      return ask(dial(askedPod).promote(id), () => ctx.event({ reason: 'NewMemberAdded', message: `${name} votes` }));
    case 'lead':
      return ask(dial(askedPod).moveLeader(id), () =>
        ctx.event({ reason: 'LeadershipMoved', message: `${name} leads` }),
      );
    case 'remove':
      return ask(dial(askedPod).remove(id), () => {
        if (isDead)
          ctx.event({ type: 'Warning', reason: 'ReplacingDeadMember', message: `${name}: ${step.member.problem}` });
        else ctx.event({ reason: 'MemberRemoved', message: `${name} has left` });
        return discard(name, scope);
      });
  }
}

/**
 * Performs a step. Returns the error if etcd rejects it, which is normal for some seconds after a membership change.
 */
export async function performStep(
  step: Exclude<Step, { is: 'none' | 'blocked' | 'wait' }>,
  scope: Scope,
): Promise<Error | void> {
  const { children, ctx } = scope;
  switch (step.is) {
    case 'bootstrap':
      await ctx.status({ phase: 'Creating' });
      return launch({ name: step.name, isFirstMember: true, peers: [] }, scope);
    case 'restart':
      await ctx.delete(Pod, step.name);
      return;
    case 'open':
      await ctx.patch(Pod, step.name, { metadata: { annotations: { [ANNOTATION.state]: 'existing' } } }, FACTS);
      // Once the phase is Running, the cluster is never bootstrapped again. The client Service is created only after
      // that.
      await ctx.status({ phase: 'Running', size: 1 });
      return ctx.event({ reason: 'NewMemberAdded', message: `${step.name} has begun the cluster` });
    case 'discard':
      for (const name of step.names) await discard(name, scope);
      return;
    case 'revive':
      for (const name of step.names) {
        const hasEndedPod = children.pods.some((pod) => pod.name === name);
        await (hasEndedPod ? ctx.delete(Pod, name) : launch({ name, isFirstMember: false, peers: [] }, scope));
      }
      return;
    default:
      return change(step, scope);
  }
}
