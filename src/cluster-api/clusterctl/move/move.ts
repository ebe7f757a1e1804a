// Moves the clusters of a namespace to another management cluster.
//
//   (none) ──▶ copying ──▶ deleting ──▶ (none)
//                 └──────▶ undoing ───▶ (none)
//
// The phase is stored in the source. While `copying`, the source is paused and whole, and the copies are paused and can
// be thrown away. From `deleting` on, the target is whole, and it is released only once the source is empty. So no
// Cluster is ever active in both, and each phase can be run again from its start.

import { isDeepStrictEqual } from 'node:util';
import { ApiError } from 'evenkeel';
import { z } from 'zod';
import { CLUSTERCTL } from '../../api/names.ts';
import { type ApiClient, groupOf, namespaceUid, type Progress, Refusal, titleOf } from '../api-client.ts';
import { SavedState } from '../saved-state.ts';
import { canBeShared, contentOf, findNamesakes, ownerProblems, providerProblems, sourceProblems } from './checks.ts';
import { createCopies, discard, findCopies } from './copies.ts';
import type { Node } from './graph.ts';
import { isCluster, isRootKind, movableKinds } from './kinds.ts';
import { COPY_LABEL, isPaused, isPausedByMove, pausePatch, STATE_NAME } from './marks.ts';
import { type Leftover, readLeftovers, readObjects, type Source } from './survey.ts';

const State = z.object({ phase: z.enum(['copying', 'deleting', 'undoing']), target: z.string(), server: z.string() });
type State = z.infer<typeof State>;

/** How often the copy is made again because the source has changed meanwhile. */
const MAX_COPIES = 3;

export interface MoveOptions {
  readonly source: ApiClient;
  readonly target: ApiClient;
  readonly namespace: string;
  readonly progress: Progress;
  /** The source's controllers do not run, so nothing waits for them to report the pause. */
  readonly controllersStopped?: boolean;
}

export interface MovePlan {
  readonly nodes: readonly Node[];
  readonly leftovers: readonly Leftover[];
}

export class Move {
  readonly #options: MoveOptions;
  readonly #source: Source;
  readonly #saved: SavedState<State>;
  readonly #id: string;
  readonly #targetUid: string;
  #phase: State['phase'] | undefined;

  private constructor(options: MoveOptions, source: Source, id: string, targetUid: string) {
    this.#options = options;
    this.#source = source;
    this.#saved = new SavedState(source.client, { namespace: source.namespace, name: STATE_NAME }, State);
    this.#id = id;
    this.#targetUid = targetUid;
  }

  /** Finds out how far an earlier command has come. It writes nothing. */
  static async open(options: MoveOptions): Promise<Move> {
    const { source: client, target, namespace } = options;
    const targetUid = await namespaceUid(target, 'kube-system');
    if (targetUid === (await namespaceUid(client, 'kube-system')))
      throw new Refusal(['the source and the target are the same cluster; name another target']);
    const source = { client, namespace, kinds: await movableKinds(client) };
    const move = new Move(options, source, await namespaceUid(client, namespace), targetUid);
    const state = await move.#saved.read();
    if (state && state.target !== targetUid)
      throw new Refusal([
        `a move of ${namespace} to ${state.server} has not ended; finish or undo it with that target`,
      ]);
    move.#phase = state?.phase;
    return move;
  }

  /** Undefined if no move is under way. */
  get phase(): State['phase'] | undefined {
    return this.#phase;
  }

  /** What the move would do. Throws a `Refusal` with every reason not to begin it. It writes nothing. */
  async plan(): Promise<MovePlan> {
    const nodes = await readObjects(this.#source);
    if (this.#phase !== 'deleting') await this.#check(nodes);
    return { nodes, leftovers: await readLeftovers(this.#source, nodes) };
  }

  /** Moves, or goes on with a move. If a server refuses something before the source is touched, it is undone. */
  async run(): Promise<void> {
    if (this.#phase === 'undoing') await this.undo();
    if (this.#phase !== 'deleting') {
      await this.#enter('copying');
      try {
        await this.#copy();
      } catch (error) {
        if (error instanceof Refusal || (error instanceof ApiError && error.code < 500)) await this.undo();
        throw error;
      }
      await this.#enter('deleting');
    }
    await this.#emptySource();
    await this.#releaseTarget();
    await this.#enter(undefined);
  }

  /** Removes the copies, and lets the source go on. */
  async undo(): Promise<void> {
    const { source, progress } = this.#options;
    if (this.#phase === 'deleting')
      throw new Refusal(['the target has all objects, and the source no longer does; finish the move, and move back']);
    await this.#enter('undoing');
    progress.step('Undo: remove the copies, and unpause the source');
    await this.#discardCopies();
    const paused = (await readObjects(this.#source)).filter(isPausedByMove);
    await this.#saved.confirm();
    for (const node of paused) await source.patch(node.kind, node.object.metadata, pausePatch(node, false));
    await this.#enter(undefined);
  }

  async #enter(phase: State['phase'] | undefined): Promise<void> {
    const { server } = this.#options.target;
    await (phase ? this.#saved.write({ phase, target: this.#targetUid, server }) : this.#saved.remove());
    this.#phase = phase;
  }

  /** Returns the target's objects that need no copy. */
  async #check(nodes: readonly Node[]): Promise<ReadonlyMap<string, string>> {
    const { source, target, namespace } = this.#options;
    if (!nodes.some(({ isShared }) => !isShared))
      throw new Refusal([`the namespace ${namespace} has nothing to move; name another with -n`]);
    const lacking = await providerProblems(source, target, nodes);
    const namesakes = lacking.length === 0 ? await findNamesakes(target, nodes, this.#id) : undefined;
    const arriving = nodes.find(({ object }) => COPY_LABEL in (object.metadata.labels ?? {}));
    const problems = [
      ...(arriving ? [`${titleOf(arriving.object)} is still being moved here; finish or undo that move first`] : []),
      ...sourceProblems(nodes),
      ...ownerProblems(nodes),
      ...lacking,
      ...(namesakes?.problems ?? []),
    ];
    if (!namesakes || problems.length > 0) throw new Refusal(problems);
    return namesakes.reused;
  }

  async #copy(): Promise<void> {
    const { target, progress } = this.#options;
    progress.step('Pause the source, and wait for its controllers');
    for (let round = 1; ; round++) {
      const nodes = await this.#pause();
      const reused = await this.#check(nodes);
      progress.step(`Copy ${nodes.length - reused.size} objects`);
      await this.#discardCopies();
      await createCopies(target, nodes, this.#id, reused);
      const changed = firstDifference(nodes, await readObjects(this.#source));
      if (!changed) return;
      if (round === MAX_COPIES) throw new Refusal([`${changed} keeps changing; stop whatever writes to it`]);
    }
  }

  async #discardCopies(): Promise<void> {
    const { target } = this.#options;
    const copies = await findCopies(target, this.#id);
    // They might be the copies of a command that has taken over, and is deleting the originals.
    await this.#saved.confirm();
    await discard(target, copies);
  }

  /** Pauses the source, and returns its objects once they are at rest. */
  async #pause(): Promise<Node[]> {
    const { source, progress, controllersStopped } = this.#options;
    let nodes: Node[] = [];
    await progress.until(async () => {
      nodes = await readObjects(this.#source);
      const active = nodes.filter((node) => isRootKind(node) && !node.isShared && !isPaused(node));
      for (const node of active) await source.patch(node.kind, node.object.metadata, pausePatch(node, true));
      if (active.length > 0) nodes = await readObjects(this.#source);
      return controllersStopped ? [] : nodes.flatMap(whyBusy);
    });
    return nodes;
  }

  async #emptySource(): Promise<void> {
    const { source, progress } = this.#options;
    progress.step('Delete the originals');
    await progress.until(async () => {
      const nodes = await readObjects(this.#source);
      const moving = nodes.filter(({ isShared }) => !isShared);
      if (moving.length === 0) return [];
      await this.#guardDeletion(moving);
      // The garbage collector would delete what loses its last owner.
      for (const { kind, object, movingOwners } of await readLeftovers(this.#source, nodes)) {
        const { resourceVersion, ownerReferences: owners = [] } = object.metadata;
        const ownerReferences = owners.filter(({ uid }) => !movingOwners.includes(uid));
        if (movingOwners.length > 0)
          await source.patch(kind, object.metadata, { metadata: { resourceVersion, ownerReferences } });
      }
      await discard(source, moving.toReversed());
      return (await readObjects(this.#source)).flatMap(({ object, isShared }) =>
        isShared ? [] : `${titleOf(object)} to be gone`,
      );
    });
  }

  /** Time may have passed since the copy was made, in which somebody has unpaused the source or added to it. */
  async #guardDeletion(moving: readonly Node[]): Promise<void> {
    const { source, target } = this.#options;
    for (const node of moving.filter((each) => isCluster(each) && !isPaused(each)))
      await source.patch(node.kind, node.object.metadata, pausePatch(node, true));
    const problems: string[] = [];
    for (const node of moving) {
      const there = await target.get(node.kind, node.object.metadata);
      if (there && (canBeShared(node) || there.metadata.labels?.[COPY_LABEL] === this.#id)) continue;
      problems.push(
        `${titleOf(node.object)} has no copy in the target; create it there with the label ${COPY_LABEL}=${this.#id}, or remove it from the source`,
      );
    }
    if (problems.length > 0) throw new Refusal(problems);
  }

  async #releaseTarget(): Promise<void> {
    const { target, progress } = this.#options;
    progress.step('Unpause the target');
    const copies = await findCopies(target, this.#id);
    for (const copy of [...copies.filter((each) => !isCluster(each)), ...copies.filter(isCluster)]) {
      const patch = isPausedByMove(copy) ? pausePatch(copy, false) : { metadata: {} };
      const metadata = { ...patch.metadata, labels: { [COPY_LABEL]: null } };
      await target.patch(copy.kind, copy.object.metadata, { ...patch, metadata });
    }
  }
}

/** What an object's controller has yet to do before the object is at rest. */
function whyBusy({ kind, object, isOfCluster }: Node): string[] {
  if (CLUSTERCTL.blockMove in (object.metadata.annotations ?? {}))
    return [`${titleOf(object)} to lose the annotation ${CLUSTERCTL.blockMove}`];
  // These controllers create objects. Not every provider updates its condition when a Cluster is paused.
  const isCore = groupOf(kind) === 'cluster.x-k8s.io' || kind.kind === 'KubeadmControlPlane';
  const isActive = object.status?.conditions?.some(({ type, status }) => type === 'Paused' && status !== 'True');
  return isCore && isOfCluster && isActive ? [`${titleOf(object)} to report that it is paused`] : [];
}

/** The title of an object that has come, gone or changed in what is copied. */
function firstDifference(before: readonly Node[], after: readonly Node[]): string | undefined {
  const index = (nodes: readonly Node[]) =>
    new Map(
      nodes.map(({ object }) => {
        const { uid, labels, annotations, ownerReferences, finalizers, deletionTimestamp } = object.metadata;
        return [uid, [contentOf(object), labels, annotations, ownerReferences, finalizers, deletionTimestamp]];
      }),
    );
  const [was, is] = [index(before), index(after)];
  const changed = [...before, ...after].find(
    ({ object: { metadata } }) => !isDeepStrictEqual(was.get(metadata.uid), is.get(metadata.uid)),
  );
  return changed && titleOf(changed.object);
}
