// Takes a step. After a crash at any point of one, the next run finds what is left of it.

import type { Context, Random } from 'evenkeel';
import { PersistentVolumeClaim, Pod } from 'evenkeel/kinds';
import type { EtcdCluster } from './kind.ts';
import { claimOf, podOf, type Start } from './manifests.ts';
import { hostOf, newMemberOf, NOTES, urlOf } from './names.ts';
import { type Parts, podFacts } from './parts.ts';
import type { Change, Step } from './plan.ts';
import type { Member } from './situation.ts';
import { attempt, type Dial } from './survey.ts';
import type { Wish } from './wish.ts';

export interface Scene {
  readonly cluster: EtcdCluster;
  readonly wish: Wish;
  readonly parts: Parts;
  readonly dial: Dial;
  readonly random: Random;
  readonly ctx: Context<EtcdCluster>;
}

/** A removed member has nothing to save. */
const GRACE_SECONDS = 5;
const FACTS = { select: podFacts };

async function launch(start: Omit<Start, 'hasClaim'>, { cluster, wish, parts, ctx }: Scene): Promise<void> {
  const isClaimed = parts.claims.some(({ name }) => name === start.name);
  const hasClaim = isClaimed || cluster.spec.pod?.persistentVolumeClaimSpec !== undefined;
  if (hasClaim && !isClaimed)
    await ctx.create(PersistentVolumeClaim, claimOf(cluster, wish, start.name), { select: () => null });
  await ctx.create(Pod, podOf(cluster, wish, { ...start, hasClaim }), FACTS);
}

async function join(name: string, members: readonly Member[], scene: Scene): Promise<void> {
  const peers = members.filter((other) => other.name !== name).map((other) => `${other.name}=${other.peerUrl}`);
  await launch({ name, isFounder: false, peers }, scene);
}

async function discard(name: string, { parts, ctx }: Scene): Promise<void> {
  const isThere = (part: Parts['claims'][number]) => part.name === name && !part.isDeleting;
  // The claim first, so that a founder is never made again on the data of another version.
  if (parts.claims.some(isThere)) await ctx.delete(PersistentVolumeClaim, name);
  if (parts.pods.some(isThere)) await ctx.delete(Pod, name, { gracePeriodSeconds: GRACE_SECONDS });
}

async function upgrade(name: string, { wish, ctx }: Scene): Promise<void> {
  await ctx.update(
    Pod,
    await ctx.need(Pod, name),
    ({ metadata, spec }) => {
      metadata.annotations = { ...metadata.annotations, [NOTES.version]: wish.version, [NOTES.image]: wish.image };
      for (const container of spec?.containers ?? []) if (container.name === 'etcd') container.image = wish.image;
    },
    FACTS,
  );
  ctx.event({ reason: 'MemberUpgraded', message: `${name} restarts with ${wish.version}` });
}

async function change(step: Change, scene: Scene): Promise<Error | void> {
  const { cluster, wish, dial, random, ctx } = scene;
  const { witness, members } = step.quorum;
  /** Goes on only once etcd has said yes. */
  const ask = async (call: Promise<unknown>, then: () => void | Promise<void>): Promise<Error | void> => {
    const result = await attempt(call, ctx.signal);
    return result instanceof Error ? result : then();
  };
  if (step.is === 'add') {
    const name = newMemberOf(cluster, random);
    const peerUrl = urlOf(hostOf(cluster, name), 'peer', wish.security.peer);
    return ask(dial(witness).addLearner(peerUrl), () => join(name, members, scene));
  }
  const { id, name, isDead } = step.member;
  switch (step.is) {
    case 'start':
      return join(name, members, scene);
    case 'upgrade':
      return upgrade(name, scene);
    case 'promote':
      return ask(dial(witness).promote(id), () => ctx.event({ reason: 'NewMemberAdded', message: `${name} votes` }));
    case 'lead':
      return ask(dial(witness).moveLeader(id), () =>
        ctx.event({ reason: 'LeadershipMoved', message: `${name} leads` }),
      );
    case 'remove':
      return ask(dial(witness).remove(id), () => {
        if (isDead)
          ctx.event({ type: 'Warning', reason: 'ReplacingDeadMember', message: `${name}: ${step.member.ailment}` });
        else ctx.event({ reason: 'MemberRemoved', message: `${name} has left` });
        return discard(name, scene);
      });
  }
}

/** Gives the error if etcd has not said yes, as it does not for some seconds after each change. */
export async function take(
  step: Exclude<Step, { is: 'rest' | 'refrain' | 'wait' }>,
  scene: Scene,
): Promise<Error | void> {
  const { parts, ctx } = scene;
  switch (step.is) {
    case 'found':
      await ctx.status({ phase: 'Creating' });
      return launch({ name: step.name, isFounder: true, peers: [] }, scene);
    case 'restart':
      await ctx.delete(Pod, step.name);
      return;
    case 'open':
      await ctx.patch(Pod, step.name, { metadata: { annotations: { [NOTES.state]: 'existing' } } }, FACTS);
      // From here on the cluster is never begun again. Clients get their Service only afterwards.
      await ctx.status({ phase: 'Running', size: 1 });
      return ctx.event({ reason: 'NewMemberAdded', message: `${step.name} has begun the cluster` });
    case 'discard':
      for (const name of step.names) await discard(name, scene);
      return;
    case 'revive':
      for (const name of step.names) {
        const hasEndedPod = parts.pods.some((pod) => pod.name === name);
        await (hasEndedPod ? ctx.delete(Pod, name) : launch({ name, isFounder: false, peers: [] }, scene));
      }
      return;
    default:
      return change(step, scene);
  }
}
