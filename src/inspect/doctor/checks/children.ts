import type { WireObject } from '../../../client/wire-object.ts';
import { member } from '../../../model/json.ts';
import { groupKind } from '../../../model/kind.ts';
import type { Family } from '../observe/activity.ts';
import { LEASE, resourceOf } from '../observe/kinds.ts';
import { WINDOW } from '../observe/rate.ts';
import { type ObjectRecord, titleOf } from '../observe/record.ts';
import { formatRate, some } from '../words.ts';
import { joined, type Round, type Suspicion } from './check.ts';

const LEAST_TURNS = 4;
const LEAST_COPIES = 15;
/** Deletions a second. Objects with no owner and generated names may be requests, which go once they are served. */
const REQUEST_RATE = 0.4;
/** Creations or deletions a second, for objects that come in batches. A queue or a list of inputs rarely gives more. */
const BATCH_RATE = 5;
/** People and pipelines submit these in batches. As owners, they have many brief children, and an end. */
const SUBMITTED = /^(?:Pod|Job|CertificateSigningRequest|Workflow|\w+Run)$/;
/** Where an owner says how many children it wants. */
const SIZES = [
  ['spec', 'replicas'],
  ['status', 'desiredNumberScheduled'],
];

/** Children that are made and deleted in turn, or made without limit. */
export async function checkChildren(round: Round): Promise<Suspicion[]> {
  const { inventory, now, loopSpan } = round;
  const suspicions: Suspicion[] = [];
  const growing: Family[] = [];
  for (const family of inventory.activity.families.values()) {
    const { example, copies, shortLived, lastDeletedAt } = family;
    const isStep = example.kind.kind === 'Pod' && SUBMITTED.test(example.owners[0]?.kind ?? '');
    if (isStep || groupKind(example.kind) === LEASE || !inventory.isExamined(example)) continue;
    const rate = Math.max(shortLived.sustained(now, loopSpan), shortLived.sustained(now, 0.9 * WINDOW));
    const ownerlessRate = SUBMITTED.test(example.kind.kind) ? BATCH_RATE : REQUEST_RATE;
    const leastRate = family.isGenerated && example.owners.length === 0 ? ownerlessRate : 0;
    if (rate > leastRate && shortLived.count(now) >= LEAST_TURNS) suspicions.push(inTurn(round, family));
    else if (copies.count(now) >= LEAST_COPIES && copies.sustained(now, loopSpan) > 0 && lastDeletedAt < now - loopSpan)
      growing.push(family);
  }
  const owners = growing.flatMap(({ example }) => ownerOf(round, example) ?? []);
  const sizes = await round.evidence.many('size', owners, sizeOf);
  for (const family of growing) {
    const owner = owners.find(({ uid }) => uid === family.example.owners[0]?.uid);
    const size = owner ? sizes.get(owner) : 'none';
    if (size !== undefined && family.copies.count(now) > mostCopies(family, size))
      suspicions.push(withoutLimit(round, family));
  }
  return joined(suspicions);
}

function sizeOf(owner: WireObject): number | 'none' {
  const sizes = SIZES.map((path) => path.reduce<unknown>(member, owner)).filter((size) => typeof size === 'number');
  return sizes.length > 0 ? Math.max(...sizes) : 'none';
}

/** How many creations in a minute can be ordinary work. */
function mostCopies({ example, isGenerated }: Family, size: number | 'none'): number {
  // A rollout may surge to twice the size.
  if (size !== 'none') return 2 * size;
  // A controller that chooses the names most likely makes one child for each of its inputs.
  return SUBMITTED.test(example.kind.kind) || !isGenerated ? (BATCH_RATE * WINDOW) / 1000 : 0;
}

function ownerOf({ inventory }: Round, { owners: [owner] }: ObjectRecord): ObjectRecord | undefined {
  return owner && inventory.current(groupKind(owner))?.get(owner.uid);
}

/** The finding is about the owner, since the children come and go. */
function subjectOf(round: Round, { example }: Family, pattern: string) {
  const { kind, namespace, owners, writers } = example;
  const subject = ownerOf(round, example) ?? example;
  const makers = writers.ofOwners ? [writers.ofOwners] : writers.all;
  return {
    maker: some(makers) || 'somebody',
    children: `${resourceOf(kind)}${subject === example ? (namespace ? ` in ${namespace}` : '') : ' for it'}`,
    common: {
      finding: 'spin',
      cause: `children ${pattern} ${groupKind(kind)} ${owners[0]?.kind} ${makers.join()}`,
      kind: subject.kind.kind,
      objects: [titleOf(subject)],
      isDue: true,
    } as const,
  };
}

function inTurn(round: Round, family: Family): Suspicion {
  const { maker, children, common } = subjectOf(round, family, 'in turn');
  const { example, shortLived } = family;
  const often = formatRate(shortLived.perSecond(round.now));
  const [owner] = example.owners;
  const isOrphan = owner && round.inventory.current(groupKind(owner))?.has(owner.uid) === false;
  return {
    ...common,
    since: shortLived.since,
    message: `${maker} creates ${children}, such as ${example.name}, and each is deleted within seconds, ${often}`,
    remedy: isOrphan
      ? `The garbage collector deletes them, since their owner ${owner.kind} ${owner.name} does not exist with that UID in their namespace. Mend the owner reference`
      : "Find the deleter in the audit log. If it is the same controller, mend its test of whether a child is up to date, which may trip over the server's defaults",
  };
}

function withoutLimit(round: Round, family: Family): Suspicion {
  const { maker, children, common } = subjectOf(round, family, 'without limit');
  const { example, copies } = family;
  return {
    ...common,
    since: copies.since,
    message: `${maker} creates ${children}, such as ${example.name}, ${formatRate(copies.perSecond(round.now))}, and none is deleted`,
    remedy: 'Stop it before etcd is full. Give the child a fixed name, or make the controller find those it has made',
  };
}
